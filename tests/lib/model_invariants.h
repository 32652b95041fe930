/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/model.h"

/*
 * Checks what must hold for any model, whatever its dumps. Returns NULL, or the name of a figure
 * that breaks a rule.
 */
const char *model_find_flaw(const struct model *model);

/* A hash of all its figures and rows, and of none of its warnings. */
uint64_t model_digest(const struct model *model);
