/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * batch_job [MILLISECONDS [FILE]]: waits, on two OpenMP threads if it is built so, for that
 * long. Built with -DUSE_MPI, it is an MPI program. Once under way, rank 0 creates FILE.
 */
#include <stdio.h>
#include <stdlib.h>
#ifdef USE_MPI
#include <mpi.h>
#endif

#include "tests/programs/pause.h"

int main(int argc, char **argv)
{
	int rank = 0;

#ifdef USE_MPI
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
#pragma omp parallel num_threads(2)
	pause_ms(1);
#ifdef USE_MPI
	MPI_Barrier(MPI_COMM_WORLD);
#endif
	if (rank == 0 && argc > 2)
		fclose(fopen(argv[2], "w"));
#pragma omp parallel num_threads(2)
	pause_ms(argc > 1 ? atoi(argv[1]) : 50);
#ifdef USE_MPI
	MPI_Finalize();
#endif
	if (rank == 0)
		puts("done");
	return 0;
}
