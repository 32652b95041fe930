/* SPDX-License-Identifier: BSD-3-Clause */
/* Asks, as mpi4py does, which functions its MPI has. It may find MPI initialised already. */
#include <mpi.h>
#include <stdio.h>

int MPI_Buffer_flush(void);
#pragma weak MPI_Buffer_flush
#pragma weak MPI_Barrier

int main(int argc, char **argv)
{
	int was_initialised;

	MPI_Initialized(&was_initialised);
	if (!was_initialised)
		MPI_Init(&argc, &argv);
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
	printf("MPI_Barrier %d, MPI_Buffer_flush %d\n", !!MPI_Barrier, !!MPI_Buffer_flush);
	return was_initialised ? MPI_Finalize() : 0;
}
