/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An MPI of one rank, as a library, for those that are not installed. With WORLD it has a PMPI
 * layer that calls itself VERSION and dies of any handle but WORLD and DOUBLE; without, it is a
 * serial stub. With PROGRAM, this is instead a program that uses it, and aborts if it has an
 * argument. Both call getppid() at the edge of MPI_Finalize, as a mark for strace.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Finalize(void);
int MPI_Abort(uintptr_t comm, int code);
int MPI_Send(const void *buffer, int count, uintptr_t type, int to, int tag, uintptr_t comm);

#ifdef PROGRAM
int main(int argc, char **argv)
{
	MPI_Init(NULL, NULL);
	for (int i = 0; i < 3; i++)
		printf("%d\n", MPI_Send(NULL, 10, DOUBLE, 0, 0, 0));
	if (argc > 1)
		MPI_Abort(0, 1);
	getppid();
	return MPI_Finalize();
}
#else
int MPI_Init(int *argc, char ***argv)
{
	return 0;
}

int MPI_Finalize(void)
{
	getppid();
	if (getenv("FINALIZE_HANGS"))
		pause();
	return 0;
}

int MPI_Abort(uintptr_t comm, int code)
{
	return 0;
}

int MPI_Send(const void *buffer, int count, uintptr_t type, int to, int tag, uintptr_t comm)
{
	return 0;
}
#endif

#ifdef WORLD
#ifndef TOUCHABLE
#define TOUCHABLE 1
#endif
#define ANSWERS(name, handle, type, answer)          \
	int name(uintptr_t given, type *result)      \
	{                                            \
		if (given != (handle) || !TOUCHABLE) \
			abort();                     \
		*result = (answer);                  \
		return 0;                            \
	}
ANSWERS(PMPI_Comm_rank, WORLD, int, 0)
ANSWERS(PMPI_Comm_size, WORLD, int, 1)
ANSWERS(PMPI_Comm_remote_size, WORLD, int, 0)
ANSWERS(PMPI_Comm_test_inter, WORLD, int, 0)
ANSWERS(PMPI_Type_size_x, DOUBLE, int64_t, 8)
ANSWERS(PMPI_Topo_test, WORLD, int, 0)
ANSWERS(PMPI_Cartdim_get, WORLD, int, 0)
ANSWERS(PMPI_Cart_shift, WORLD, int, 0)
ANSWERS(PMPI_Graph_neighbors_count, WORLD, int, 0)
ANSWERS(PMPI_Dist_graph_neighbors_count, WORLD, int, 0)

int PMPI_Get_library_version(char *version, int *length)
{
	*length = sprintf(version, "%s", VERSION);
	return 0;
}
#endif
