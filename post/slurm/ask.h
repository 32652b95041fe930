/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdio.h>

#include "post/util/feedback.h"

/*
 * Runs one of Slurm's commands, with times in UTC and printed as seconds since the epoch. Returns
 * all that it printed, for the caller to close; or NULL if it is absent, fails or takes too long.
 */
FILE *slurm_ask(const char *const *command, unsigned int patience_seconds, struct failure *failure);

/* For a question that Slurm answers from its memory. */
#define SLURM_QUICK_SECONDS 20
