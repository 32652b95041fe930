/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/phrases.h"

#include <math.h>

#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

const char *phrase_size(const struct model *model, struct arena *arena)
{
	const struct model_job *job = &model->job;
	const char *steps = "", *present = "";

	if (model->step_count > 1)
		steps = FORMAT(arena, "%s, ", quantity_of((double)model->step_count, "step").text);
	if (job->ranks < job->ranks_expected)
		present = FORMAT(arena, "%s of ", quantity(job->ranks, UNIT_COUNT).text);
	return FORMAT(arena, "%s%s%s, %s, %s", steps, present,
		      quantity_of(MAX(job->ranks, job->ranks_expected), "rank").text,
		      quantity_of(job->threads, "thread").text,
		      quantity_of(job->nodes, "node").text);
}

const char *phrase_rank(const struct model *model, const struct model_rank *rank,
			struct arena *arena)
{
	const char *name = rank->rank < 0 ? FORMAT(arena, "process %u", rank->pid)
					  : FORMAT(arena, "rank %d", rank->rank);

	return model->step_count > 1 ? FORMAT(arena, "step %s %s", rank->step->id, name) : name;
}

double seconds_outside_mpi(const struct model_rank *rank)
{
	return MAX(rank->seconds - rank->mpi_seconds, 0);
}

const char *phrase_socket(const struct model_socket *socket, struct arena *arena)
{
	return FORMAT(arena, "%s socket %u", socket->node->host, socket->id);
}

const char *phrase_mpi_ends(const struct model *model, struct arena *arena)
{
	const struct figure *init = &model->metrics.of[METRIC_MPI_INIT_SECONDS];
	const struct figure *finalize = &model->metrics.of[METRIC_MPI_FINALIZE_SECONDS];
	const char *text =
		FORMAT(arena, "%s in MPI_Init", quantity(init->value, UNIT_SECONDS).text);

	if (!figure_known(init))
		return NULL;
	if (!figure_known(finalize) || !model->job.complete)
		return text;
	return FORMAT(arena, "%s and %s in MPI_Finalize", text,
		      quantity(finalize->value, UNIT_SECONDS).text);
}

const char *phrase_simulation(const struct model_simulation *simulation, struct arena *arena)
{
	return FORMAT(arena, "run %s, with a cache of %s for each rank", simulation->id,
		      quantity((double)simulation->cache_bytes, UNIT_BYTES).text);
}

const char *phrase_quoted(const char *fix, struct arena *arena)
{
	char *text = FORMAT(arena, "%s", fix);

	for (char *mark = text; (mark = strchr(mark, '`'));)
		*mark = '\'';
	return text;
}

/*
 * The figures whose gaps are explained. A derived figure is explained only if the figures that it
 * needs are known, since otherwise their gaps explain it.
 */
static const struct {
	const char *name;
	enum metric metric;
	bool lesser;
	enum metric needs[2];
} subjects[] = {
	{ "bytes", METRIC_DRAM_BYTES, false, { METRIC_COUNT } },
	{ "FLOPs", METRIC_FLOPS, false, { METRIC_COUNT } },
	{ "bandwidth",
	  METRIC_DRAM_BYTES_PER_SECOND,
	  false,
	  { METRIC_DRAM_BYTES, METRIC_DRAM_BYTES } },
	{ "intensity", METRIC_ARITHMETIC_INTENSITY, false, { METRIC_DRAM_BYTES, METRIC_FLOPS } },
	{ "IPC", METRIC_INSTRUCTIONS_PER_CYCLE, true, { METRIC_COUNT } },
	{ "energy", METRIC_ENERGY_JOULES, true, { METRIC_COUNT } },
};

static bool is_gap(const struct metrics *metrics, enum metric metric, const enum metric *needs)
{
	const struct figure *figure = &metrics->of[metric];

	if (needs[0] == METRIC_COUNT)
		return figure->cause || figure->reason;
	return !figure_known(figure) && figure_known(&metrics->of[needs[0]]) &&
	       figure_known(&metrics->of[needs[1]]);
}

static bool same_cause(const struct figure *a, const struct figure *b)
{
	return a->quality == b->quality && text_equal(a->cause ?: "", b->cause ?: "") &&
	       text_equal(a->fix ?: "", b->fix ?: "");
}

size_t find_gaps(const struct model *model, bool lesser_too, struct gap **gaps, struct arena *arena)
{
	struct gap *found = NEW(arena, struct gap, ARRAY_SIZE(subjects));
	size_t count = 0;

	FOR_EACH(subject, subjects, ARRAY_SIZE(subjects)) {
		const struct figure *figure = &model->metrics.of[subject->metric];
		size_t i = 0;

		if (!is_gap(&model->metrics, subject->metric, subject->needs))
			continue;
		while (i < count && !same_cause(found[i].figure, figure))
			i++;
		if (i < count)
			found[i].subjects =
				FORMAT(arena, "%s, %s", found[i].subjects, subject->name);
		else if (lesser_too || !subject->lesser)
			found[count++] = (struct gap){ subject->name, figure };
	}
	*gaps = found;
	return count;
}

struct quantity figure_text(const struct figure *figure, enum unit unit)
{
	static const char *const signs[BOUND_COUNT] = { "", ">=", "<=" };
	struct quantity result = { "unavailable" };

	if (figure_known(figure))
		text_format(result.text, sizeof(result.text), "%s%s", signs[figure->bound],
			    quantity(figure->value, unit).text);
	return result;
}

const char *figure_origin(const struct figure *figure, struct arena *arena)
{
	if (!figure_known(figure) || !figure->source)
		return quality_name(figure->quality);
	return FORMAT(arena, "%s, %s", quality_name(figure->quality), figure->source);
}

const char *figure_quality(const struct figure *figure, struct arena *arena)
{
	const char *text = quality_name(figure->quality);

	if (figure_known(figure) && figure->bound != BOUND_NONE)
		text = FORMAT(arena, "%s, %s bound", text, bound_name(figure->bound));
	if (figure_known(figure) && figure->error > 0)
		text = figure->error < 10 * figure->value
			       ? FORMAT(arena, "%s +-%.0f%%", text,
					ceil(100 * figure->error / figure->value))
			       : FORMAT(arena, "%s, very rough", text);
	/* Rounded down, since a partial figure must not claim 100%. */
	if (figure_partial(figure))
		text = FORMAT(arena, "%s, covers %.0f%%", text,
			      MIN(99, floor(100 * figure->coverage + 0.01)));
	return text;
}

const char *figure_cause(const struct figure *figure, struct arena *arena)
{
	const char *cause = figure->cause;
	int length;

	if (!cause || !*cause)
		return figure->reason ? FORMAT(arena, "Reason: %s.", figure->reason) : NULL;
	length = (int)strlen(cause) - text_ends_with(cause, ".");
	if (!figure->reason)
		return FORMAT(arena, "%.*s.", length, cause);
	return FORMAT(arena, "%.*s (%s).", length, cause, figure->reason);
}

const char *text_or_missing(const char *text)
{
	return text && *text ? text : NULL;
}

const char *phrase_finding(const struct finding *finding, struct arena *arena)
{
	const struct place *place = &finding->place;

	return FORMAT(arena, "%s: %s%s%s",
		      finding->gain > 0 ? FORMAT(arena, "Save %.0f%%", 100 * finding->gain)
					: "Note",
		      finding_kinds[finding->kind].name, place->function ? " in " : "",
		      place->function ? place_label(place, arena) : "");
}
