/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/phrases.h"
#include "post/output/summary.h"
#include "preload/common/support/alloc.h"

#define PLACES_SHOWN 3
#define STEPS_SHOWN 4

static struct quantity share(const struct model *model, enum metric metric)
{
	return figure_text(&model->metrics.of[metric], UNIT_SHARE);
}

static void add_mpi(struct screen *screen, const struct model *model)
{
	if (!model_has(model, METRIC_MPI_SHARE))
		return;
	screen_add(screen, "MPI", "%s of the time", share(model, METRIC_MPI_SHARE).text);
	FOR_EACH(call, model->calls, model->call_count) {
		if (call->share < LEAST_SHARE_SHOWN ||
		    !screen_append_if_room(screen, call == model->calls ? ": " : ", ",
					   FORMAT(screen->arena, "%s %s", call->name,
						  quantity(call->share, UNIT_SHARE).text)))
			break;
	}
}

static void add_mpi_ends(struct screen *screen, const struct model *model)
{
	const char *text = phrase_mpi_ends(model, screen->arena);

	if (text)
		screen_add(screen, "", "not counted: %s", text)->need = NEED_LITTLE;
}

static void add_efficiencies(struct screen *screen, const struct model *model)
{
	if (model_has(model, METRIC_PARALLEL_EFFICIENCY) && model->job.thread_slots > 1)
		screen_add(screen, "Efficiency", "%s parallel = %s load balance x %s communication",
			   share(model, METRIC_PARALLEL_EFFICIENCY).text,
			   share(model, METRIC_LOAD_BALANCE).text,
			   share(model, METRIC_COMMUNICATION_EFFICIENCY).text);
	if (!model_has(model, METRIC_OPENMP_SERIAL_SHARE))
		return;
	screen_add(screen, "OpenMP", "%s serial", share(model, METRIC_OPENMP_SERIAL_SHARE).text);
	if (model_has(model, METRIC_OPENMP_IMBALANCE))
		screen_append(screen, ", ", "%s imbalance",
			      share(model, METRIC_OPENMP_IMBALANCE).text);
}

static void add_slowest(struct screen *screen, const struct model *model)
{
	if (!model->slowest_count || model->job.simulated)
		return;
	screen_add(screen, "Slowest", "%s", "");
	FOR_EACH(slow, model->slowest, model->slowest_count) {
		const struct model_rank *rank = *slow;
		const char *text = FORMAT(screen->arena, "%s on %s (%s%s)",
					  phrase_rank(model, rank, screen->arena),
					  terminal_cut(rank->node->host, 28, screen->arena),
					  quantity(seconds_outside_mpi(rank), UNIT_SECONDS).text,
					  slow == model->slowest ? " outside MPI" : "");

		if (!screen_append_if_room(screen, ", ", text))
			break;
	}
}

/* The name on the left, cut to leave room for what is known of it on the right. */
static struct screen_line *add_named(struct screen *screen, const char *label, const char *name,
				     const char *facts)
{
	size_t room = TERMINAL_WIDTH - SCREEN_INDENT - 2 - MIN(terminal_width_of(facts), 46);
	struct screen_line *line =
		screen_add(screen, label, "%s", terminal_cut(name, room, screen->arena));

	line->tag = facts;
	return line;
}

static const char *and_figure(const char *text, const struct metrics *metrics, enum metric metric,
			      struct arena *arena)
{
	if (!figure_known(&metrics->of[metric]))
		return text;
	return FORMAT(arena, "%s%s%s", text, *text ? ", " : "",
		      figure_text(&metrics->of[metric], metric_table[metric].unit).text);
}

/*
 * Describes a region or a function by its share of the time and its most telling count. The quality
 * is named only if it differs from the job's.
 */
static const char *facts_of_place(const struct model *model, const struct metrics *metrics,
				  struct arena *arena)
{
	bool placed = figure_known(&metrics->of[METRIC_ARITHMETIC_INTENSITY]);
	enum metric count = placed ? METRIC_ARITHMETIC_INTENSITY : METRIC_FLOPS;
	enum quality quality = metrics->of[count].quality;
	const char *facts = and_figure("", metrics, METRIC_TIME_SHARE, arena);

	if (!*facts)
		facts = and_figure(facts, metrics, METRIC_DRAM_BYTES, arena);
	facts = and_figure(facts, metrics, count, arena);
	if (quality != QUALITY_UNAVAILABLE && quality != model->metrics.of[count].quality)
		facts = FORMAT(arena, "%s (%s)", facts, quality_name(quality));
	return facts;
}

static void add_place(struct screen *screen, const char *label, size_t index, const char *name,
		      const char *facts)
{
	if (index == 0)
		add_named(screen, label, name, facts);
	else if (*facts)
		add_named(screen, "", name, facts)->need = NEED_MUCH;
}

static void add_steps(struct screen *screen, const struct model *model)
{
	struct arena *arena = screen->arena;

	FOR_EACH(step, model->steps, MIN(model->step_count, STEPS_SHOWN)) {
		const char *facts =
			model->job.simulated
				? ""
				: FORMAT(arena, "%s",
					 quantity(step->elapsed_seconds, UNIT_SECONDS).text);

		facts = and_figure(facts, &step->metrics, METRIC_DRAM_BYTES, arena);
		add_named(screen, step == model->steps ? "Steps" : "",
			  FORMAT(arena, "%s%s: %s", step->id, step->complete ? "" : " (incomplete)",
				 step->command),
			  facts);
	}
	if (model->step_count > STEPS_SHOWN)
		screen_add(screen, "", "and %zu more: see --by step",
			   model->step_count - STEPS_SHOWN);
}

void summary_add_times(struct screen *screen, const struct report *report)
{
	const struct model *model = report->model;

	add_mpi(screen, model);
	add_mpi_ends(screen, model);
	add_efficiencies(screen, model);
	add_slowest(screen, model);
	if (model->step_count > 1)
		add_steps(screen, model);
	for (size_t i = 0; i < MIN(model->region_count, PLACES_SHOWN); i++)
		add_place(screen, "Regions", i, model->regions[i].name,
			  facts_of_place(model, &model->regions[i].metrics, screen->arena));
	for (size_t i = 0; i < MIN(model->function_count, PLACES_SHOWN); i++) {
		const struct model_function *function = &model->functions[i];
		const struct metrics *metrics = &function->metrics;

		/*
		 * Counts within MPI or OpenMP waits mean nothing, since the simulated run waited
		 * for a different time.
		 */
		add_place(screen, "Functions", i, function->name,
			  function->waiting
				  ? and_figure("", metrics, METRIC_TIME_SHARE, screen->arena)
				  : facts_of_place(model, metrics, screen->arena));
		if (i == 0 && !report->findings.count)
			screen->lines[screen->count - 1].need = NEED_ALWAYS;
	}
}
