/* SPDX-License-Identifier: BSD-3-Clause */
/* One rank or thread computes for MILLISECONDS of CPU time, while the other waits for it. */
#include <time.h>

#ifndef MILLISECONDS
#define MILLISECONDS 800
#endif

#ifndef _OPENMP
#include <mpi.h>
#endif

static __attribute__((noinline)) void compute(void)
{
	struct timespec used;

	do {
		for (volatile int i = 0; i < 1000000; i++)
			continue;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	} while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < MILLISECONDS);
}

int main(void)
{
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
#pragma omp master
	compute();
#else
	int rank;

	MPI_Init(NULL, NULL);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (rank == 0)
		compute();
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Finalize();
#endif
	return 0;
}
