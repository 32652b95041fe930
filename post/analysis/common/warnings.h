/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/model.h"

/* Warnings on their way to the model. A zeroed struct is empty. */
struct warnings {
	struct model_warning *items;
	size_t count;
};

/* Returns the warning, which stays in place until the next is added. */
struct model_warning *warnings_add(struct warnings *warnings, struct arena *arena, const char *code,
				   const char *format, ...) PRINTF_LIKE(4);
void warnings_join(struct warnings *warnings, const struct warnings *more, struct arena *arena);

/* Adds them to the model, but only the first few of each code: 800 nodes may say the same. */
void warnings_publish(struct model *model, const struct warnings *warnings);
