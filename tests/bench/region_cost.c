/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * region_cost BYTES: takes so much of the heap, and prints the nanoseconds of an empty OpenMP
 * region of 2 threads, or else of a marked region's edge.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "preload/base/clock.h"
#include "preload/regions/dramtally.h"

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

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
	void *volatile padding = malloc(argc > 1 ? strtoul(argv[1], NULL, 10) : 1);
	double ns[BATCHES];

	/* The first call starts the recording, which is not a region's cost. */
	call();
	usleep(20000);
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
	free(padding);
	return 0;
}
