/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * rebuilt [ROUNDS | FILE [OUTPUT]]: a program to be edited. The number of rounds may also be in
 * ./rounds.in, or come from standard input. With -DEDITED its lines move, so that the first region
 * stands where the second did, and its copying is gone. -DSWAPPED exchanges the two regions.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SIZE 2048

static double field[SIZE], spare[SIZE];

/* NOLINTBEGIN(bugprone-macro-parentheses): they are statements. */
#define LONG_LOOP                               \
	for (int i = 0; i < SIZE; i++)          \
		for (int k = 0; k < 10000; k++) \
	field[i] = field[i] * 0.999 + 1
#define SHORT_LOOP                     \
	for (int i = 0; i < SIZE; i++) \
	field[i] = field[i] / (1 + field[i]) + spare[i] * spare[i]
/* NOLINTEND(bugprone-macro-parentheses) */

void relax(void);
void keep_copy(void);

__attribute__((noinline)) void relax(void)
{
#ifdef EDITED
#line 103
#else
#line 100
#endif
#ifdef SWAPPED
#pragma omp parallel for
	SHORT_LOOP;
#pragma omp parallel for
	LONG_LOOP;
#else
#pragma omp parallel for
	LONG_LOOP;

	/* As many lines lie between the two regions as the edit adds. */

#pragma omp parallel for
	SHORT_LOOP;
#endif
}

__attribute__((noinline)) void keep_copy(void)
{
#ifndef EDITED
	for (int i = 0; i < 300000; i++) {
		memcpy(spare, field, sizeof(spare) - (size_t)(i & 1));
		__asm__ volatile("" : : "r"(spare) : "memory");
	}
#endif
}

static long read_rounds(const char *argument)
{
	FILE *file = fopen(argument ?: "rounds.in", "r");
	char line[32] = "";

	if (file) {
		argument = fgets(line, sizeof(line), file);
		fclose(file);
	} else if (getenv("ROUNDS_FROM_INPUT")) {
		argument = fgets(line, sizeof(line), stdin);
	}
	return argument ? strtol(argument, NULL, 10) : 4;
}

int main(int argc, char **argv)
{
	long rounds = read_rounds(argc > 1 ? argv[1] : NULL);
	FILE *output;

	for (long i = 0; i < rounds; i++) {
		relax();
		keep_copy();
	}
	output = argc > 2 ? fopen(argv[2], "w") : NULL;
	if (output) {
		fprintf(output, "%f after %ld ticks\n", field[0], (long)clock());
		fclose(output);
	}
	return 0;
}
