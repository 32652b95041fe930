/* SPDX-License-Identifier: BSD-3-Clause */
#include "mpi/calls.h"

const struct mpi_call mpi_calls[CALL_COUNT] = {
#define ENTRY(path, ...) MPI_CALL_ROW(__VA_ARGS__),
#include "mpi/calls.def"
};
