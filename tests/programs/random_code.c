/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * random_code ROUNDS [interrupted]: runs the functions of random_code.py, and prints for each a
 * hash of the registers, the flags and the memory that it has left. The last line is their FLOPs.
 */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>

#define DATA 0x10000000
#define DATA_BYTES (80 << 10)
#define FLOPS_WORD 14
#define FUNCTIONS_MAX 4096
#define SHARED_WITH_THE_CODE __attribute__((used, visibility("hidden"), aligned(64)))

/* The general registers, the flags, and from byte 128 on the vector registers. */
SHARED_WITH_THE_CODE uint64_t state[16 + 32 * 8];
SHARED_WITH_THE_CODE uint64_t statics[520];
extern void (*functions[])(void);

static uint64_t hash_words(uint64_t hash, const uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		hash = ((hash << 5 | hash >> 59) ^ words[i]) * 0x9e3779b97f4a7c15;
	return hash;
}

static void fill(uint64_t *words, size_t count, uint64_t seed)
{
	for (size_t i = 0; i < count; i++)
		words[i] = seed = hash_words(seed, &i, 1) + 1;
}

static void ignore(int number)
{
}

int run(int argc, char **argv);

int run(int argc, char **argv)
{
	static uint64_t hashes[FUNCTIONS_MAX];
	uint64_t flops = 0, *data = mmap((void *)DATA, DATA_BYTES, PROT_READ | PROT_WRITE,
					 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	if (argc > 2) {
		signal(SIGALRM, ignore);
		setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 100 }, { 0, 100 } }, NULL);
	}
	fill(data, DATA_BYTES / 8, 1);
	for (int i = 0; functions[i]; i++) {
		for (long round = atol(argv[1]); round > 0; round--) {
			fill(state, 16 + 8 * (round % 32), hashes[i]);
			state[FLOPS_WORD] = 0;
			functions[i]();
			flops += state[FLOPS_WORD];
			hashes[i] =
				hash_words(hashes[i], state, round % 16 ? 16 : sizeof(state) / 8);
		}
		hashes[i] = hash_words(hash_words(hashes[i], data, DATA_BYTES / 8), statics, 520);
	}
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	for (int i = 0; functions[i]; i++)
		printf("function%d %016lx\n", i, hashes[i]);
	printf("%lu\n", flops);
	return 0;
}

/* As a library, the code lies near the code cache. As a program, its data is out of that's reach.
 */
#ifndef LIBRARY
int main(int argc, char **argv)
{
	return run(argc, argv);
}
#endif
