/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/api/source.h"

/* Calls that we know to have gone unrecorded, or not in full. The report warns of each kind. */
enum gap {
	GAP_MPI_IN_PROGRAM,
	GAP_MPI_NOT_HOOKED,
	GAP_SECOND_MPI,
	GAP_MPI_CALL_ABANDONED,
	GAP_OPENMP_NOT_HOOKED,
	GAP_OPENMP_HIDDEN_HELPERS,
	GAP_OPENMP_TASKS,
	GAP_COUNT,
};

/* Safe in any thread and at any time, before the recording too. */
void gap_report(enum gap gap);

void gaps_describe(struct totals *totals);
