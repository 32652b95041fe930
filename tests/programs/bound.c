/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * bound KIND: a program that is bound by that. With -DUSE_MPI, the kinds that take two ranks.
 * "bound memory|compute FILE" leaves its own rates in the file, in GB/s and GFLOP/s.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/programs/timers.h"

#ifdef USE_MPI
#include <mpi.h>

/* For 0.6 s by the first rank's clock. Its message tells the other when to stop. */
static void pass_messages(void)
{
	static char message[1 << 20];
	double end = now_seconds() + 0.6;

	do {
		message[0] = (char)(now_seconds() < end);
		MPI_Bcast(message, sizeof(message), MPI_BYTE, 0, MPI_COMM_WORLD);
	} while (message[0]);
}

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (strcmp(argv[1], "communication") == 0)
		pass_messages();
	else if (rank > 0)
		pause_ms(600);
	MPI_Barrier(MPI_COMM_WORLD);
	return MPI_Finalize();
}

#else
#include <omp.h>

typedef double vector __attribute__((vector_size(16)));

enum {
	BYTES = 128 << 20,
	COUNT = BYTES / sizeof(vector),
	SWEEPS = 12,
	CHAINS = 12,
	STEPS = 20000000
};

static int stream(void)
{
	vector *values = aligned_alloc(2 << 20, BYTES);
	int status;

	madvise(values, BYTES, MADV_HUGEPAGE);
	memset(values, 0, BYTES);
	for (int sweep = 0; sweep < SWEEPS; sweep++)
		for (size_t i = 0; i < COUNT; i++)
			values[i] += 1;
	status = values[COUNT / 2][0] != SWEEPS;
	free(values);
	return status;
}

static int compute(double x)
{
	vector sums[CHAINS], total = { 0 };

	for (int chain = 0; chain < CHAINS; chain++)
		sums[chain] = total + x * chain;
	for (long i = 0; i < STEPS; i++)
#pragma GCC unroll 12
		for (int chain = 0; chain < CHAINS; chain++)
			sums[chain] = sums[chain] * 0.5 + x;
	for (int chain = 0; chain < CHAINS; chain++)
		total += sums[chain];
	return total[0] + total[1] < x;
}

/* The pause makes the program's start and exit, which it cannot time, a small part of its time. */
static int leave_rates(const char *path, double began, double bytes, double flops)
{
	FILE *file = fopen(path, "w");
	double nanoseconds;

	if (!file)
		return 1;
	pause_ms(500);
	nanoseconds = (now_seconds() - began) * 1e9;
	fprintf(file, "%f %f\n", bytes / nanoseconds, flops / nanoseconds);
	return fclose(file) != 0;
}

int main(int argc, char **argv)
{
	long serial_ms = strcmp(argv[1], "serial") == 0 ? 600 : 0;
	double began = now_seconds();

	if (strcmp(argv[1], "memory") == 0)
		return stream() || (argv[2] && leave_rates(argv[2], began, 2.0 * SWEEPS * BYTES,
							   2.0 * SWEEPS * COUNT));
	if (strcmp(argv[1], "compute") == 0)
		return compute(argc) ||
		       (argv[2] && leave_rates(argv[2], began, 0, 4.0 * CHAINS * STEPS));
#pragma omp parallel num_threads(4)
	pause_ms(serial_ms || omp_get_thread_num() ? 50 : 600);
	pause_ms(serial_ms);
	return 0;
}
#endif
