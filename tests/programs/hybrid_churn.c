/* SPDX-License-Identifier: BSD-3-Clause */
/* Two threads of each rank use every kind of wrapper, while the sampler reads their records. */

#include <mpi.h>
#include <unistd.h>

#include "preload/lib/regions/dramtally.h"

int main(int argc, char **argv)
{
	int provided;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
	for (int round = 0; round < 200; round++) {
#pragma omp parallel num_threads(2)
		{
			double payload = 0;

			dramtally_begin("exchange");
			MPI_Send(&payload, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
			usleep(1000);
			dramtally_end("exchange");
#pragma omp barrier
			usleep(500);
		}
		MPI_Barrier(MPI_COMM_WORLD);
	}
	MPI_Finalize();
	return 0;
}
