/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/model.h"

/* Makes the model from its hosts, of which there is at least one. */
void job_analyse(struct model *model);

/*
 * Names the regions and functions, which takes the program's files, and publishes the warnings.
 * Call it after any pairing.
 */
void job_finish(struct model *model, bool with_code);

/* Accepts NULL. */
void model_free(struct model *model);

static inline void cleanup_model(struct model **model)
{
	model_free(*model);
}

#define AUTO_MODEL __attribute__((cleanup(cleanup_model)))
