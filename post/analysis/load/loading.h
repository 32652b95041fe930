/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/load/gather.h"

/* A job while it is being loaded: what load.c shares with the search for its matching run. */
struct loading {
	struct load_options options;
	struct catalogue_search search;
	struct catalogue catalogue;
	struct model *model;

	unsigned int trials;
	const char *mismatch; /* why the nearest run was not paired */
	const char *paired_job;
};

static inline int loading_gather(const struct loading *loading, const struct catalogue *catalogue,
				 bool simulated, struct model **model)
{
	return gather_run(catalogue, simulated, &loading->options, model, loading->search.failure);
}

/* Takes the other run over. The model is then the native one of the two. */
void loading_pair(struct loading *loading, struct model *other, bool forced);

/* In the job itself, then among the other dumps that were given, then in DIR if there is one. */
void loading_search_for_pair(struct loading *loading, const char *dir);
