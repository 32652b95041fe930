/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/api/gaps.h"

#include <stdatomic.h>

#define MPI_GAPS                                                                      \
	(1U << GAP_MPI_IN_PROGRAM | 1U << GAP_MPI_NOT_HOOKED | 1U << GAP_SECOND_MPI | \
	 1U << GAP_MPI_CALL_ABANDONED)

static atomic_uint gaps;

void gap_report(enum gap gap)
{
	if (!(gaps & 1U << gap))
		gaps |= 1U << gap;
}

static const char *wording(enum gap gap)
{
	switch (gap) {
	case GAP_MPI_IN_PROGRAM:
		return "MPI is linked into the program itself, so its calls were not recorded. Link it as a shared library.";
	case GAP_MPI_NOT_HOOKED:
		return "Some MPI calls may not have been recorded: their library is in a namespace of its own (dlmopen), or its tables could not be changed. Load it with dlopen, or link it.";
	case GAP_SECOND_MPI:
		return "The process started two MPI libraries, and the calls of the second were not recorded. Link all its parts to the same MPI.";
	case GAP_MPI_CALL_ABANDONED:
		return "An MPI call was left by longjmp, so its time is unknown and later calls may not have been counted. Jump out of MPI only from an error handler.";
	case GAP_OPENMP_NOT_HOOKED:
		return "Some OpenMP regions and waits may not have been recorded: their runtime is in a namespace of its own (dlmopen), or its tables could not be changed. Load it with dlopen, or link it.";
	case GAP_OPENMP_HIDDEN_HELPERS:
		return "The OpenMP runtime ran 'target nowait' on hidden helper threads, whose work was not recorded as any team's. Set LIBOMP_USE_HIDDEN_HELPER_TASK=0.";
	default:
		return "The program has more OpenMP task constructs than can be followed, so the work of some was not recorded. LLVM's libomp has no such limit.";
	}
}

void gaps_describe(struct totals *totals)
{
	unsigned int found = gaps;

	totals->process->mpi_unrecorded = (found & MPI_GAPS) != 0;
	totals->process->openmp_unrecorded |= (found & ~MPI_GAPS) != 0;
	for (int gap = 0; gap < GAP_COUNT; gap++)
		if (found & 1U << gap)
			totals->add_note(totals,
					 MPI_GAPS & 1U << gap ? "mpi_unrecorded"
							      : "openmp_unrecorded",
					 wording(gap));
}
