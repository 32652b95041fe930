/* SPDX-License-Identifier: BSD-3-Clause */
/* The tables and sentences of a scaling study, and its text, JSON and CSV. */
#include "post/output/runs/scaling.h"

#include <math.h>
#include <string.h>

#include "post/output/json.h"
#include "post/output/screen.h"
#include "post/output/views/cells.h"
#include "preload/common/support/alloc.h"

#define SCHEMA 1
#define FINDINGS_SHOWN 3
#define ROUTINES_SHOWN 5
#define BAR_WIDTH 50
/* The time limit that we suggest, as a multiple of the run's length. */
#define TIME_MARGIN 1.5

static void fill_run(struct row *row, const void *item)
{
	static const char *const headings[METRIC_COUNT] = {
		[METRIC_DRAM_BYTES_PER_SECOND] = "Bandwidth",
		[METRIC_ENERGY_JOULES] = "Energy",
		[METRIC_LOAD_BALANCE] = "Balance",
		[METRIC_COMMUNICATION_EFFICIENCY] = "Communication",
		[METRIC_PARALLEL_EFFICIENCY] = "Parallel",
	};
	const struct scaled_run *run = item;
	const struct model_job *job = &run->model->job;

	row_text(row, NULL, "Ranks x threads",
		 FORMAT(&row->arena, "%u x %.0f", job->ranks, run->threads_per_rank));
	row_text(row, "id", NULL, job->id);
	row_text(row, "label", NULL, text_or_missing(job->identity.label));
	row_text(row, "program", NULL, job->program);
	row_text(row, "state", NULL, state_name(job->complete));
	row_number(row, "nodes", "Nodes", UNIT_COUNT, job->nodes);
	row_number(row, "ranks", NULL, UNIT_COUNT, job->ranks);
	row_number(row, "threads", NULL, UNIT_COUNT, job->threads);
	row_number(row, "threads_per_rank", NULL, UNIT_COUNT, run->threads_per_rank);
	row_number(row, "cores", NULL, UNIT_COUNT, run->cores);
	row_number(row, "repeats", "Runs", UNIT_COUNT, (double)run->repeats);
	row_number(row, "elapsed_seconds", "Time", UNIT_SECONDS, run->seconds);
	row_number(row, "speedup", "Speed-up", UNIT_RATIO, run->speedup);
	row_number(row, "efficiency", "Efficiency", UNIT_SHARE, run->efficiency);
	row_number(row, "core_hours", "Core hours", UNIT_RATIO, run->core_hours);
	row_number(row, "computation_scalability", "Computation", UNIT_SHARE,
		   run->computation_scalability);
	row_metrics(row, &run->model->metrics, LEVEL_JOB, headings);
	row_roofs(row, &run->roofs->job);
}

struct table scaling_runs_table(const struct scaling *scaling)
{
	return VIEW_TABLE(scaling->runs, scaling->run_count, fill_run, NULL, 1);
}

static void fill_routine(struct row *row, const void *item)
{
	const struct scaled_routine *routine = item;
	const struct scaling *scaling = row->context;

	row_place(row, "Function", &routine->place);
	row_number(row, "base_seconds", "Smallest", UNIT_SECONDS, routine->base_seconds);
	row_number(row, "seconds", "Largest", UNIT_SECONDS, routine->seconds);
	row_number(row, "speedup", scaling->is_weak ? "Scaled speed-up" : "Speed-up", UNIT_RATIO,
		   routine->speedup);
	row_number(row, "lost_share", "Lost", UNIT_SHARE, routine->lost_share);
}

struct table scaling_routines_table(const struct scaling *scaling)
{
	return VIEW_TABLE(scaling->routines, scaling->routine_count, fill_routine, scaling, 1);
}

const char *scaling_title(const struct scaling *scaling, struct arena *arena)
{
	const char *program = scaling->base->model->job.program;

	if (scaling->base == scaling->largest)
		return FORMAT(arena, "%s on %s", program,
			      quantity_of(scaling->base->cores, "core").text);
	return FORMAT(arena, "%s, %s scaling from %s to %s", program,
		      scaling->is_weak ? "weak" : "strong",
		      quantity(scaling->base->cores, UNIT_COUNT).text,
		      quantity_of(scaling->largest->cores, "core").text);
}

const char *scaling_shape(const struct scaled_run *run, struct arena *arena)
{
	return FORMAT(arena, "%s x %s on %s", quantity_of(run->model->job.ranks, "rank").text,
		      quantity_of(run->threads_per_rank, "thread").text,
		      quantity_of(run->model->job.nodes, "node").text);
}

const char *scaling_reason(const struct scaling *scaling, struct arena *arena)
{
	const struct scaled_run *advised = scaling->advised;
	struct quantity least = quantity_round(scaling->least_efficiency, UNIT_SHARE);
	const char *cost = FORMAT(arena, "It takes %s, and %s core hours.",
				  quantity(advised->seconds, UNIT_SECONDS).text,
				  quantity(advised->core_hours, UNIT_RATIO).text);

	if (scaling->base == scaling->largest)
		return FORMAT(arena, "It is the fastest use of these cores. %s", cost);
	if (advised == scaling->base)
		return FORMAT(arena, "No larger run is faster and %s efficient. %s", least.text,
			      cost);
	return FORMAT(arena, "It is the fastest that is at least %s efficient. %s%s", least.text,
		      cost,
		      advised == scaling->largest ? " A larger size may still pay: try one." : "");
}

const char *scaling_request(const struct scaling *scaling, struct arena *arena)
{
	const struct scaled_run *run = scaling->advised;

	return FORMAT(arena, "#SBATCH --nodes=%u --ntasks=%u --cpus-per-task=%.0f --time=%.0f",
		      run->model->job.nodes, run->model->job.ranks, run->threads_per_rank,
		      ceil(TIME_MARGIN * run->seconds / 60) + 1);
}

/* A bar of '#' for the speed-up, which goes on in dots to what perfect scaling would give. */
static void print_bars(struct terminal *terminal, const struct scaling *scaling,
		       struct arena *arena)
{
	double most = 0;

	FOR_EACH(run, scaling->runs, scaling->run_count)
		most = fmax(most, fmax(run->speedup, run->cores / scaling->base->cores));
	terminal_wrap(terminal, STYLE_BOLD, 0, "Speed-up (#), and its ideal (.)");
	FOR_EACH(run, scaling->runs, scaling->run_count) {
		size_t ideal = (size_t)ceil(BAR_WIDTH * run->cores / scaling->base->cores / most);
		size_t reached = (size_t)ceil(BAR_WIDTH * fmax(run->speedup, 0) / most);
		char *bar = NEW(arena, char, BAR_WIDTH + 2);

		memset(bar, '.', MIN(ideal, BAR_WIDTH));
		memset(bar, '#', MIN(reached, BAR_WIDTH));
		terminal_print(terminal, STYLE_PLAIN, "%u x %.0f", run->model->job.ranks,
			       run->threads_per_rank);
		terminal_move_to(terminal, MAX(terminal->column + 1, SCREEN_INDENT + 5));
		terminal_print(terminal, run == scaling->advised ? STYLE_GOOD : STYLE_PLAIN, "%s",
			       bar);
		if (!isnan(run->speedup))
			terminal_print(terminal, STYLE_PLAIN, " %s",
				       quantity(run->speedup, UNIT_RATIO).text);
		terminal_end_line(terminal);
	}
}

static void print_answers(struct terminal *terminal, const struct scaling *scaling,
			  struct arena *arena)
{
	struct screen screen = { .arena = arena };

	screen_add(&screen, NULL, "%s", scaling_title(scaling, arena))->style = STYLE_BOLD;
	screen_add(&screen, "Ask for", "%s", scaling_shape(scaling->advised, arena))->style =
		STYLE_ACCENT;
	screen_add(&screen, "", "%s", scaling_reason(scaling, arena));
	screen_add(&screen, "", "%s", scaling_request(scaling, arena));
	for (size_t i = 0; i < MIN(scaling->findings.count, FINDINGS_SHOWN); i++) {
		const struct finding *finding = &scaling->findings.items[i];

		screen_add(&screen, FORMAT(arena, "Limit %zu", i + 1), "%s",
			   phrase_finding(finding, arena))
			->style = STYLE_BOLD;
		screen_add(&screen, "", "%s %s", finding->evidence, finding->advice);
	}
	FOR_EACH(warning, scaling->warnings, scaling->warning_count)
		screen_add(&screen, "Warning", "%s", warning->message)->label_style = STYLE_WARNING;
	screen_print(&screen, terminal, true);
}

void scaling_print_text(FILE *out, const struct scaling *scaling, struct arena *arena)
{
	struct terminal terminal = terminal_open(out);
	struct table runs = scaling_runs_table(scaling), routines = scaling_routines_table(scaling);

	print_answers(&terminal, scaling, arena);
	terminal_end_line(&terminal);
	print_bars(&terminal, scaling, arena);
	terminal_end_line(&terminal);
	if (routines.count) {
		routines.count = MIN(routines.count, ROUTINES_SHOWN);
		table_print_text(&terminal, &routines);
		terminal_end_line(&terminal);
	}
	table_print_text(&terminal, &runs);
}

static json_t *json_of_advice(const struct scaling *scaling, struct arena *arena)
{
	const struct scaled_run *run = scaling->advised;

	return must_have(json_pack("{sI sI sI so so so}", "run", (json_int_t)(run - scaling->runs),
				   "nodes", (json_int_t)run->model->job.nodes, "ranks",
				   (json_int_t)run->model->job.ranks, "threads_per_rank",
				   json_of_number(run->threads_per_rank), "reason",
				   json_of_text(scaling_reason(scaling, arena)), "request",
				   json_of_text(scaling_request(scaling, arena))));
}

void scaling_print_json(FILE *out, const struct scaling *scaling, struct arena *arena)
{
	struct json_stream stream = { out };
	struct table runs = scaling_runs_table(scaling), routines = scaling_routines_table(scaling);
	struct table findings =
		finding_view.table(&(struct report){ .findings = scaling->findings }, arena);
	struct table warnings = table_of_warnings(scaling->warnings, scaling->warning_count);

	json_stream_value(&stream, "schema", json_of_number(SCHEMA));
	json_stream_value(&stream, "scaling", json_of_text(scaling->is_weak ? "weak" : "strong"));
	json_stream_value(&stream, "ask_for", json_of_advice(scaling, arena));
	json_stream_table(&stream, "findings", &findings);
	json_stream_table(&stream, "warnings", &warnings);
	json_stream_table(&stream, "functions", &routines);
	json_stream_table(&stream, "runs", &runs);
	json_stream_end(&stream);
}

void scaling_print_csv(FILE *out, const struct scaling *scaling, struct arena *arena)
{
	struct table runs = scaling_runs_table(scaling);

	table_print_csv(out, &runs);
}
