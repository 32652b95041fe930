/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints mpi/calls.def: name, arguments, and the positions of the count, rank, comm and op. */
#include <stdio.h>

#include "mpi/calls.c" /* NOLINT(bugprone-suspicious-include) */

int main(void)
{
	for (const struct mpi_call *call = mpi_calls; call < mpi_calls + CALL_COUNT; call++)
		printf("%s %d %d %d %d %d %s\n", call->profiling_name + 1, call->argument_count,
		       call->count_at, call->rank_at, call->comm_at, call->op_at,
		       call->flags & CALL_LARGE ? "MPI_Count" : "int");
	return 0;
}
