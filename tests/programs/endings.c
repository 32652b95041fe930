/* SPDX-License-Identifier: BSD-3-Clause */
/* An MPI job whose last rank ends badly, once the file "go" appears. */

#include <mpi.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/programs/habit.h"

int main(int argc, char **argv)
{
	const struct rlimit no_core = { 0, 0 };
	int rank, size;

	setrlimit(RLIMIT_CORE, &no_core);
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	MPI_Barrier(MPI_COMM_WORLD);
	while (access("go", F_OK) != 0)
		usleep(10000);
	if (rank == size - 1) {
		if (strcmp(argv[1], "abort") == 0)
			MPI_Abort(MPI_COMM_WORLD, 11);
		if (strcmp(argv[1], "exit") == 0)
			exit(12);
		if (strcmp(argv[1], "crash") == 0)
			raise(SIGSEGV);
		if (strcmp(argv[1], "kill") == 0)
			raise(SIGKILL);
	}
	MPI_Barrier(MPI_COMM_WORLD);
	if (rank == 0)
		puts("finished");
	MPI_Finalize();
	return 0;
}
