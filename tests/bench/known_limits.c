/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * known_limits KIND [PERCENT]: programs with a known cause, for "compare" and "scale".
 *
 *	thirds		three functions with a third each; second() does PERCENT more work
 *	serial		assemble() has a third of the work, and runs on one thread of one rank
 *	repeated	it runs on every rank
 *	imbalance	the work of an element of skewed() grows with its index
 *	memory		triad() streams through 768 MB
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ELEMENTS 1000
#define STREAMED (32L << 20)
#define ROUTINE __attribute__((noinline)) static void

static int rank, ranks;
static volatile double sink;

/* Bound by the latency of its arithmetic, and so by nothing that cores share. */
#define SPIN(steps, factor)                        \
	do {                                       \
		double x = sink;                   \
		for (long k = 0; k < (steps); k++) \
			x = x * (factor) + 1;      \
		if (x < 0)                         \
			sink = x;                  \
	} while (0)

ROUTINE first(long steps)
{
	SPIN(steps, 0.1);
}

ROUTINE second(long steps)
{
	SPIN(steps, 0.2);
}

ROUTINE third(long steps)
{
	SPIN(steps, 0.3);
}

ROUTINE assemble(void)
{
	SPIN(ELEMENTS * 5000L, 0.4);
}

ROUTINE even(void)
{
#pragma omp parallel for
	for (int i = ELEMENTS * rank / ranks; i < ELEMENTS * (rank + 1) / ranks; i++)
		SPIN(10000, 0.5);
}

ROUTINE skewed(void)
{
#pragma omp parallel for
	for (int i = ELEMENTS * rank / ranks; i < ELEMENTS * (rank + 1) / ranks; i++)
		SPIN(30L * i, 0.6);
}

ROUTINE triad(double *a, long n)
{
#pragma omp parallel for simd
	for (long i = 0; i < n; i++)
		a[i] = a[n + i] + 0.5 * a[2 * n + i];
}

static double *new_arrays(long n)
{
	double *arrays = malloc(n * sizeof(double));

	if (!arrays)
		abort();
#pragma omp parallel for
	for (long i = 0; i < n; i++)
		arrays[i] = 1;
	return arrays;
}

static void step(const char *kind, long percent)
{
	static double *arrays;

	if (!strcmp(kind, "thirds")) {
		first(10000000);
		second(100000 * (100 + percent));
		third(10000000);
	} else if (!strcmp(kind, "imbalance")) {
		skewed();
	} else if (!strcmp(kind, "memory")) {
		arrays = arrays ?: new_arrays(3 * STREAMED / ranks);
		triad(arrays, STREAMED / ranks);
	} else {
		even();
		if (rank == 0 || !strcmp(kind, "repeated"))
			assemble();
	}
}

int main(int argc, char **argv)
{
	int provided;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	for (int i = 0; i < 100 && argc > 1; i++) {
		step(argv[1], argc > 2 ? strtol(argv[2], NULL, 10) : 0);
		MPI_Barrier(MPI_COMM_WORLD);
	}
	MPI_Finalize();
	return 0;
}
