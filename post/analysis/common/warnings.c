/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/common/warnings.h"

#include <stdarg.h>

#include "post/util/map.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

#define SHOWN_FOR_EACH_CODE 3

struct code_count {
	size_t count;
	size_t last_shown; /* its index in the model */
};

struct model_warning *warnings_add(struct warnings *warnings, struct arena *arena, const char *code,
				   const char *format, ...)
{
	struct model_warning *warning = APPEND(arena, warnings->items, warnings->count);
	va_list arguments;

	va_start(arguments, format);
	*warning = model_warning_of(arena, code, format, arguments);
	va_end(arguments);
	return warning;
}

static struct model_warning copy_of(const struct model_warning *warning, struct arena *arena)
{
	struct model_warning copy = *warning;

	copy.code = FORMAT(arena, "%s", warning->code);
	copy.message = FORMAT(arena, "%s", warning->message);
	return copy;
}

void warnings_publish(struct model *model, const struct warnings *warnings)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct map codes = { 0 }, seen = { 0 };

	FOR_EACH(warning, warnings->items, warnings->count) {
		uint64_t code = hash_text(HASH_START, warning->code);
		bool *said = MAP_GET(&seen, hash_text(code, warning->message), bool, &scratch);
		struct code_count *code_count = MAP_GET(&codes, code, struct code_count, &scratch);

		if (!*said && code_count->count++ < SHOWN_FOR_EACH_CODE) {
			code_count->last_shown = model->warning_count;
			*APPEND(&model->arena, model->warnings, model->warning_count) =
				copy_of(warning, &model->arena);
		}
		*said = true;
	}
	MAP_FOR_EACH(const struct code_count, code_count, &codes) {
		struct model_warning *last = &model->warnings[code_count->last_shown];

		if (code_count->count > SHOWN_FOR_EACH_CODE)
			last->message =
				FORMAT(&model->arena, "%s (And %zu more like this.)", last->message,
				       code_count->count - SHOWN_FOR_EACH_CODE);
	}
}

void warnings_join(struct warnings *warnings, const struct warnings *more, struct arena *arena)
{
	FOR_EACH(warning, more->items, more->count)
		*APPEND(arena, warnings->items, warnings->count) = copy_of(warning, arena);
}
