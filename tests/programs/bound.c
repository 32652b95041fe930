/* SPDX-License-Identifier: BSD-3-Clause */
/* bound KIND: a program that is bound by that. With -DUSE_MPI, the kinds that take two ranks. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/programs/pause.h"

#ifdef USE_MPI
#include <mpi.h>

int main(int argc, char **argv)
{
	static char message[1 << 20];
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (strcmp(argv[1], "communication") == 0)
		for (int i = 0; i < 200; i++)
			MPI_Bcast(message, sizeof(message), MPI_BYTE, i % 2, MPI_COMM_WORLD);
	else
		pause_ms(rank ? 600 : 20);
	MPI_Barrier(MPI_COMM_WORLD);
	return MPI_Finalize();
}

#else
#include <omp.h>

typedef double vector __attribute__((vector_size(16)));

static int stream(void)
{
	enum {
		BYTES = 128 << 20,
		COUNT = BYTES / sizeof(vector)
	};
	vector *values = aligned_alloc(2 << 20, BYTES);
	int status;

	madvise(values, BYTES, MADV_HUGEPAGE);
	memset(values, 0, BYTES);
	for (int sweep = 0; sweep < 12; sweep++)
		for (size_t i = 0; i < COUNT; i++)
			values[i] += 1;
	status = values[COUNT / 2][0] != 12;
	free(values);
	return status;
}

static int compute(double x)
{
	enum {
		CHAINS = 12
	};
	vector sums[CHAINS], total = { 0 };

	for (int chain = 0; chain < CHAINS; chain++)
		sums[chain] = total + x * chain;
	for (long i = 0; i < 20000000; i++)
#pragma GCC unroll 12
		for (int chain = 0; chain < CHAINS; chain++)
			sums[chain] = sums[chain] * 0.5 + x;
	for (int chain = 0; chain < CHAINS; chain++)
		total += sums[chain];
	return total[0] + total[1] < x;
}

int main(int argc, char **argv)
{
	long serial_ms = strcmp(argv[1], "serial") == 0 ? 600 : 0;

	if (strcmp(argv[1], "memory") == 0)
		return stream();
	if (strcmp(argv[1], "compute") == 0)
		return compute(argc);
#pragma omp parallel num_threads(4)
	pause_ms(serial_ms || omp_get_thread_num() ? 50 : 600);
	pause_ms(serial_ms);
	return 0;
}
#endif
