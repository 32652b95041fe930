/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/verdict/roofs.h"
#include "post/model/scaling.h"

/*
 * Fills in the runs, the base, the largest, the advised one and the warnings. The models need only
 * their totals. Returns false if there are not two finished native runs of different shapes.
 */
bool scaling_arrange(struct scaling *scaling, struct model *const *models, size_t count,
		     const struct roof_request *roofs, struct arena *arena);

/* Fills in the routines and the findings, from the whole reports of the base and the largest. */
void scaling_diagnose(struct scaling *scaling, const struct report *base,
		      const struct report *largest, struct arena *arena);
