/* SPDX-License-Identifier: BSD-3-Clause */
/* The same calls as mpi_bindings.F90 and tests/apps/mpi_bindings.py, on two ranks. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	double out[100] = { 1 }, in[100];
	int numbers[25] = { 0 }, rank;
	MPI_Request requests[2];
	MPI_Status statuses[2];
	MPI_File file;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int i = 0; i < 10; i++) {
		if (rank == 0)
			MPI_Send(out, 100, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
		else
			MPI_Recv(in, 100, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	}
	for (int i = 0; i < 3; i++) {
		MPI_Irecv(in, 50, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
		MPI_Isend(out, 50, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
		MPI_Waitall(2, requests, statuses);
	}
	MPI_Bcast(numbers, 25, MPI_INT, 0, MPI_COMM_WORLD);
	MPI_Allreduce(MPI_IN_PLACE, out, 7, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
		      &file);
	MPI_File_write_at_all(file, 100 * rank, numbers, 25, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_close(&file);
	if (rank == 0)
		printf("sum %d\n", (int)out[0]);
	return MPI_Finalize();
}
