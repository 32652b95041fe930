/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/cli/command.h"
#include "preload/common/cache/share.h"

/* The size of the cache that "simulate" and "run --estimate" model. */

/* For an option's row. It checks the range. */
#define OPTION_CACHE(where) OPTION_OF(uint64_t *, option_parse_cache, where)
int option_parse_cache(const struct command_option *option, const char *text);

/* Whether any calibration has found a cache to be smaller than reported. It saves each rank from
 * running the probe to no end. */
bool cache_size_may_be_measured(struct arena *arena);

/* What "dramtally calibrate" has found of this node's last level. Zeroed if it has not been run. */
struct measured_cache cache_size_measured(const struct plan *plan, struct arena *arena);
