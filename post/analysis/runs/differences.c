/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/runs/differences.h"

#include "post/model/inputs.h"
#include "post/util/map.h"
#include "preload/common/base/text.h"

void notes_add(struct notes *notes, const char *code, const char *format, ...)
{
	struct model_warning note;
	va_list arguments;

	va_start(arguments, format);
	note = model_warning_of(notes->arena, code, format, arguments);
	va_end(arguments);
	FOR_EACH(earlier, notes->items, notes->count)
		if (text_equal(earlier->message, note.message))
			return;
	*APPEND(notes->arena, notes->items, notes->count) = note;
}

static void note_if_different(struct notes *notes, const struct named_pair *pair, const char *code,
			      const char *what, const char *a, const char *b)
{
	if (*a && *b && !text_equal(a, b))
		notes_add(notes, code, "The runs differ in %s: %s in %s, %s in %s.", what, a,
			  pair->name_of_a, b, pair->name_of_b);
}

static void note_count(struct notes *notes, const struct named_pair *pair, const char *what,
		       uint32_t a, uint32_t b)
{
	note_if_different(notes, pair, what, what, quantity(a, UNIT_COUNT).text,
			  quantity(b, UNIT_COUNT).text);
}

void note_other_size(struct notes *notes, const struct named_pair *pair)
{
	const struct model_job *a = &pair->a->job, *b = &pair->b->job;

	note_count(notes, pair, "ranks", a->ranks, b->ranks);
	note_count(notes, pair, "threads", a->threads, b->threads);
	note_count(notes, pair, "nodes", a->nodes, b->nodes);
}

void note_other_machine(struct notes *notes, const struct named_pair *pair)
{
	note_if_different(notes, pair, "machine", "their processor", pair->a->nodes[0]->processor,
			  pair->b->nodes[0]->processor);
}

static const char *quality_of(const struct model *model, enum metric metric, struct arena *arena)
{
	const struct figure *figure = &model->metrics.of[metric];

	if (!figure_known(figure) || figure->coverage >= LEAST_COVERAGE)
		return quality_name(figure->quality);
	return FORMAT(arena, "%s for %s of the run", quality_name(figure->quality),
		      quantity(figure->coverage, UNIT_SHARE).text);
}

void note_other_quality(struct notes *notes, const struct named_pair *pair)
{
	const struct model *a = pair->a, *b = pair->b;

	note_if_different(notes, pair, "state", "their state", state_name(a->job.complete),
			  state_name(b->job.complete));
	note_if_different(notes, pair, "quality", "the quality of their bytes",
			  quality_of(a, METRIC_DRAM_BYTES, notes->arena),
			  quality_of(b, METRIC_DRAM_BYTES, notes->arena));
	note_if_different(notes, pair, "quality", "the quality of their FLOPs",
			  quality_of(a, METRIC_FLOPS, notes->arena),
			  quality_of(b, METRIC_FLOPS, notes->arena));
	if (a->simulation && b->simulation)
		note_if_different(notes, pair, "machine", "their simulated cache",
				  quantity((double)a->simulation->cache_bytes, UNIT_BYTES).text,
				  quantity((double)b->simulation->cache_bytes, UNIT_BYTES).text);
}

void note_other_program(struct notes *notes, const struct named_pair *pair)
{
	note_if_different(notes, pair, "program", "their program", pair->a->job.program,
			  pair->b->job.program);
}

void note_other_build(struct notes *notes, const struct named_pair *pair)
{
	if (text_equal(pair->a->job.program, pair->b->job.program))
		note_if_different(
			notes, pair, "program",
			FORMAT(notes->arena, "their build of %s", pair->a->job.program),
			FORMAT(notes->arena, "%.24s", pair->a->job.busiest_step->build_id),
			FORMAT(notes->arena, "%.24s", pair->b->job.busiest_step->build_id));
}

static const char *arguments_of(const struct model_step *step)
{
	const char *space = strchr(step->command, ' ');

	return space ? space + 1 : "";
}

void note_other_input(struct notes *notes, const struct named_pair *pair)
{
	const struct model_step *a = pair->a->job.busiest_step, *b = pair->b->job.busiest_step;
	const char *input = input_that_differs(a, b);

	if (a->arguments_hash != b->arguments_hash)
		notes_add(notes, "input",
			  "The runs differ in their arguments: '%s' in %s, '%s' in %s.",
			  arguments_of(a), pair->name_of_a, arguments_of(b), pair->name_of_b);
	if (input)
		notes_add(notes, "input",
			  "The runs differ in their input: %s was not the same in %s as in %s.",
			  input, pair->name_of_a, pair->name_of_b);
}
