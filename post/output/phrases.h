/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/finding.h"
#include "preload/common/support/units.h"

/* What more than one output says about a job, so that all say it alike. */

/* "4 ranks, 8 threads, 2 nodes", "3 of 4 ranks, ...". */
const char *phrase_size(const struct model *model, struct arena *arena);
/* "rank 3"; "step 1 rank 3" in a job of several steps. */
const char *phrase_rank(const struct model *model, const struct model_rank *rank,
			struct arena *arena);
/* The time by which the slowest ranks are ranked: work, plus waits for the rank's own threads. */
double seconds_outside_mpi(const struct model_rank *rank);
/* "node7 socket 1". */
const char *phrase_socket(const struct model_socket *socket, struct arena *arena);
/* "453 ms in MPI_Init and 65.1 ms in MPI_Finalize"; NULL without MPI. */
const char *phrase_mpi_ends(const struct model *model, struct arena *arena);
/* "run 4712, with a cache of 8.39 MB for each rank". */
const char *phrase_simulation(const struct model_simulation *simulation, struct arena *arena);

/* A fix marks its commands with backticks. This is for plain text, where they get single quotes. */
const char *phrase_quoted(const char *fix, struct arena *arena);

/* Figures that are missing, weak or partial for one and the same cause. */
struct gap {
	const char *subjects; /* "bytes, FLOPs" */
	const struct figure *figure;
};

/* Finds the gaps in the headline figures, and on request in the lesser ones. Returns how many. */
size_t find_gaps(const struct model *model, bool lesser_too, struct gap **gaps,
		 struct arena *arena);

/* A figure in words. */

/*
 * "12.3 GB/s", ">=12.3 GB/s" for a lower bound, "<=0.125 FLOP/byte" for an upper; or "unavailable".
 */
struct quantity figure_text(const struct figure *figure, enum unit unit);

/* "measured, memory controllers (uncore_imc)". */
const char *figure_origin(const struct figure *figure, struct arena *arena);

/* "scaled, covers 87%", "estimated, lower bound". */
const char *figure_quality(const struct figure *figure, struct arena *arena);

/* The cause as a sentence, with its code: "This machine has no counters (no_pmu)." NULL if none. */
const char *figure_cause(const struct figure *figure, struct arena *arena);

/* NULL for an empty text, which tables and JSON then show as missing. */
const char *text_or_missing(const char *text);

/* "Save 38%: needless_copies in observe (probes.cpp:33)" */
const char *phrase_finding(const struct finding *finding, struct arena *arena);
