/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * region_cost [OFFSET]: prints the nanoseconds of an empty OpenMP region of 2 threads, or else of a
 * marked region's edge. The heap goes on at that offset in a cache line.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "preload/common/base/clock.h"
#include "preload/lib/regions/dramtally.h"

#define BATCHES 15
#define CALLS 400

static void call(void)
{
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
	__asm__ volatile("");
#else
	dramtally_begin("empty");
	dramtally_end("empty");
#endif
}

/* That is not a region's cost. */
static void start_recording(void)
{
	dramtally_begin("empty");
	dramtally_end("empty");
#pragma omp barrier
	usleep(20000);
}

static uintptr_t use_up(size_t size)
{
	static void *volatile block;

	block = malloc(size);
	return (uintptr_t)block;
}

/*
 * libgomp's speed varies by a seventh with where malloc() puts its pool of threads, and a mere
 * pthread_create() moves that. So the heap's holes are filled before the first team.
 */
static void level_heap(uintptr_t offset)
{
	for (size_t size = 1024; size > 0; size -= 16)
		for (int i = 0; i < (size > 16 ? 16 : 4096); i++)
			use_up(size);
	for (int i = 0; i < 4 && use_up(40) % 64 != offset; i++)
		continue;
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
	double ns[BATCHES];

	start_recording();
	level_heap(argc > 1 ? strtoul(argv[1], NULL, 10) : 0);
	for (int batch = 0; batch < BATCHES; batch++) {
		uint64_t began = clock_now();

		for (int i = 0; i < CALLS; i++)
			call();
		ns[batch] = (double)(clock_now() - began) / CALLS;
	}
	qsort(ns, BATCHES, sizeof(ns[0]), compare);
#ifdef _OPENMP
	printf("%f\n", ns[BATCHES / 2]);
#else
	printf("%f\n", ns[BATCHES / 2] / 2);
#endif
	return 0;
}
