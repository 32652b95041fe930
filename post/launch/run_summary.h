/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "preload/common/settings/settings.h"

/*
 * Prints, to stderr, the summary of the dumps that bear this id of a "dramtally run", which began
 * at that time since the epoch. False if there are none.
 */
bool summarise_launch(const struct settings *settings, const char *run_id, uint64_t began_ns,
		      struct arena *arena);
