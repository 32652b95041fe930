/* SPDX-License-Identifier: BSD-3-Clause */
/* Its error handler throws, and its later calls lie deeper in the stack than the one that failed.
 */
#define OMPI_SKIP_MPICXX
#include <mpi.h>

static void raise_error(MPI_Comm *, int *error, ...)
{
	throw *error;
}

static __attribute__((noinline)) int meet()
{
	volatile char room[4096] = { 0 };

	return MPI_Barrier(MPI_COMM_WORLD) + room[0];
}

int main(int argc, char **argv)
{
	MPI_Errhandler handler;
	int caught = 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_create_errhandler(raise_error, &handler);
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
	for (int i = 0; i < 3; i++) {
		try {
			MPI_Send(&argc, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
		} catch (int) {
			caught++;
		}
		meet();
	}
	return MPI_Finalize() || caught != 3;
}
