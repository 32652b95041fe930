/* SPDX-License-Identifier: BSD-3-Clause */
/* Another PMPI tool, as a library. Like a real one, it communicates at the end. */
#include <mpi.h>
#include <stdio.h>

static int sends;

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm)
{
	sends++;
	return PMPI_Send(buffer, count, type, to, tag, comm);
}

int MPI_Finalize(void)
{
	int total = -1;

	PMPI_Reduce(&sends, &total, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
	if (total >= 0)
		printf("the tool saw %d sends\n", total);
	return PMPI_Finalize();
}
