/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/common/warnings.h"

#include <stdarg.h>

#include "preload/common/base/text.h"

#define SHOWN_FOR_EACH_CODE 3

struct tale {
	size_t count;
	size_t last_shown; /* its index in the model */
};

static struct model_warning make_warning(struct arena *arena, const char *code, const char *format,
					 va_list arguments)
{
	AUTO_FREE char *message = NULL;

	if (vasprintf(&message, format, arguments) < 0)
		message = NULL;
	text_make_printable(must_have(message));
	return (struct model_warning){ FORMAT(arena, "%s", code), FORMAT(arena, "%s", message) };
}

void warnings_add(struct warnings *warnings, struct arena *arena, const char *code,
		  const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	*APPEND(arena, warnings->items, warnings->count) =
		make_warning(arena, code, format, arguments);
	va_end(arguments);
}

void model_warn(struct model *model, const char *code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	*APPEND(&model->arena, model->warnings, model->warning_count) =
		make_warning(&model->arena, code, format, arguments);
	va_end(arguments);
}

void warnings_publish(struct model *model, const struct warnings *warnings)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct map codes = { 0 }, seen = { 0 };

	FOR_EACH(warning, warnings->items, warnings->count) {
		uint64_t code = hash_text(HASH_START, warning->code);
		bool *said = MAP_GET(&seen, hash_text(code, warning->message), bool, &scratch);
		struct tale *tale = MAP_GET(&codes, code, struct tale, &scratch);

		if (!*said && tale->count++ < SHOWN_FOR_EACH_CODE) {
			tale->last_shown = model->warning_count;
			model_warn(model, warning->code, "%s", warning->message);
		}
		*said = true;
	}
	MAP_FOR_EACH(const struct tale, tale, &codes) {
		struct model_warning *last = &model->warnings[tale->last_shown];

		if (tale->count > SHOWN_FOR_EACH_CODE)
			last->message = FORMAT(&model->arena, "%s (And %zu more like this.)",
					       last->message, tale->count - SHOWN_FOR_EACH_CODE);
	}
}

void warnings_join(struct warnings *warnings, const struct warnings *more, struct arena *arena)
{
	FOR_EACH(warning, more->items, more->count)
		warnings_add(warnings, arena, warning->code, "%s", warning->message);
}
