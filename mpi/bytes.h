/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "mpi/abi.h"
#include "mpi/recorder.h"

/*
 * The bytes that a call took from this rank's send buffer. Ask only once the call has succeeded,
 * which proves its handles valid. Arguments that MPI ignores on this rank are ignored here too.
 * "began" is what datatypes_now() gave before the call.
 */
uint64_t mpi_bytes_sent(struct mpi_thread *thread, const struct mpi_call *call,
			const word *arguments, uint64_t began);
