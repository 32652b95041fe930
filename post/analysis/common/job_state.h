/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/host_state.h"
#include "post/analysis/job/efficiency.h"

/* The second half of the analysis: the hosts together. Instants are on the job's time. */

struct step {
	struct model_step *model;
	struct part **parts;
	size_t part_count;
	struct model_rank **ranks; /* the MPI ranks, or else all; any others follow */
	size_t process_count;
	struct spans windows;
	struct activity activity;
	struct signature signature;
	struct mix mix;
	double cpu_seconds;
	bool placed;
	const struct step *twin; /* of the simulated run */
	unsigned int takers;	 /* of a simulated step: how many have it as their twin */
};

/* What lies behind a model. */
struct merged {
	struct host **hosts; /* as model.nodes */
	size_t host_count;
	struct step **steps; /* as model.steps */
	size_t step_count;
	struct step *busiest; /* by CPU time */
	struct spans windows;
	struct series series;
	struct map regions; /* of struct region_total */
	struct profile_sums entries;
	struct warnings warnings; /* on their way to the model */
	bool has_other_kind;	  /* simulated records beside native ones, or the reverse */

	struct arena *arenas; /* the hosts' */
	size_t arena_count;
	struct model *twin; /* the simulated run, which the model's figures may point into */
	/* The same if each of its steps stands for one, since regions and functions are sums over
	 * all. */
	const struct model *code_twin;
};

/* Makes the model from its hosts, of which there is at least one. */
void job_analyse(struct model *model);

/* Adds what needs the program's files, and the warnings. After any pairing. */
void job_finish(struct model *model, bool with_code);

static inline uint32_t add_capped(uint32_t count, uint64_t more)
{
	return (uint32_t)MIN(count + more, UINT32_MAX);
}
