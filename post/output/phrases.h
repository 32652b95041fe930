/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/model.h"
#include "post/output/table.h"

/* What more than one output says about a job, so that all say it alike. */

/* "completed" or "incomplete". */
const char *state_name(bool complete);

/* "4 ranks, 8 threads, 2 nodes", "3 of 4 ranks, ...". */
const char *phrase_size(const struct model *model, struct arena *arena);
/* "rank 3"; "step 1 rank 3" in a job of several steps. */
const char *phrase_rank(const struct model *model, const struct model_rank *rank,
			struct arena *arena);
/* What makes a rank slow: its work, and its waits for its own threads. */
double seconds_outside_mpi(const struct model_rank *rank);
/* "node7 socket 1". */
const char *phrase_socket(const struct model_socket *socket, struct arena *arena);
/* "453 ms in MPI_Init and 65.1 ms in MPI_Finalize"; NULL without MPI. */
const char *phrase_mpi_ends(const struct model *model, struct arena *arena);
/* "run 4712, with a cache of 8.39 MB for each rank". */
const char *phrase_simulation(const struct model_simulation *simulation, struct arena *arena);

/* A fix marks its commands with backticks. This is for plain text, where they get single quotes. */
const char *phrase_quoted(const char *fix, struct arena *arena);

struct table table_of_warnings(const struct model_warning *warnings, size_t count);

/* Figures that are missing, weak or partial for one and the same cause. */
struct gap {
	const char *subjects; /* "bytes, FLOPs" */
	const struct figure *figure;
};

/* Those in the headline figures, or in the lesser ones too. Returns how many. */
size_t find_gaps(const struct model *model, bool lesser_too, struct gap **gaps,
		 struct arena *arena);
