/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/model.h"

/*
 * What holds of any model, whatever its dumps. NULL, or else the name of a figure that breaks it.
 */
const char *model_find_flaw(const struct model *model);

/* A hash of all its figures and rows, and of none of its warnings. */
uint64_t model_digest(const struct model *model);
