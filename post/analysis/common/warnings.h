/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/host_state.h"

void warnings_add(struct warnings *warnings, struct arena *arena, const char *code,
		  const char *format, ...) PRINTF_LIKE(4);

void warnings_join(struct warnings *warnings, const struct warnings *more, struct arena *arena);

/* Adds them to the model, but only the first few of each code: 800 nodes may say the same. */
void warnings_publish(struct model *model, const struct warnings *warnings);
