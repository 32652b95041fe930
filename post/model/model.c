/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/model/model.h"

#include <stdio.h>
#include <string.h>

#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

const char *state_name(bool complete)
{
	return complete ? "completed" : "incomplete";
}

struct model_warning model_warning_of(struct arena *arena, const char *code, const char *format,
				      va_list arguments)
{
	AUTO_FREE char *message = NULL;

	if (vasprintf(&message, format, arguments) < 0)
		message = NULL;
	text_make_printable(must_have(message));
	return (struct model_warning){ FORMAT(arena, "%s", code), FORMAT(arena, "%s", message) };
}

void model_warn(struct model *model, const char *code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	*APPEND(&model->arena, model->warnings, model->warning_count) =
		model_warning_of(&model->arena, code, format, arguments);
	va_end(arguments);
}

void model_rank_metrics(const struct model_rank *rank, struct metrics *metrics)
{
	rank->step->evaluator->rank_metrics(rank, metrics);
}

void model_thread_metrics(const struct model_rank *rank, const struct model_thread *thread,
			  struct metrics *metrics)
{
	rank->step->evaluator->thread_metrics(rank, thread, metrics);
}

struct figure model_thread_event(const struct model_rank *rank, const struct model_thread *thread,
				 const struct model_event *event)
{
	return rank->step->evaluator->thread_event(rank, thread, event);
}

const struct model_call *model_call_named(const struct model *model, const char *name)
{
	FOR_EACH(call, model->calls, model->call_count)
		if (strcmp(call->name, name) == 0)
			return call;
	return NULL;
}
