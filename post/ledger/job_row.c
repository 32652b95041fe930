/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/ledger/job_row.h"

#include <math.h>

#include "preload/common/base/cpulist.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

#define UNSEEN_FIX "The job left no dumps. To record serial programs too, set longer-than."

enum column_type {
	COLUMN_TEXT,
	COLUMN_INTEGER,
	COLUMN_REAL,
	/* The rest are parts of a figure. */
	COLUMN_VALUE,
	COLUMN_QUALITY,
	COLUMN_BOUND,
};

struct job_row_column {
	const char *name;
	enum column_type type;
	size_t offset;
};

/* clang-format off */
#define PLAIN(member, type) { #member, COLUMN_##type, offsetof(struct job_row, member) }
#define GRANTED(member, type) { #member, COLUMN_##type, offsetof(struct job_row, granted.member) }
#define WASTE(member, type) { #member, COLUMN_##type, offsetof(struct job_row, waste.member) }
#define PART(name, suffix, type, inner) \
	{ #name suffix, COLUMN_##type, offsetof(struct job_row, name) + (inner) }
#define FIGURE(name) PART(name, "", VALUE, 0), PART(name, "_quality", QUALITY, 0)
#define EXTENT(name) \
	PART(name, "_coverage", REAL, offsetof(struct figure, coverage)), \
	PART(name, "_bound", BOUND, 0)
#define ORIGIN(name) \
	PART(name, "_source", TEXT, offsetof(struct figure, source)), \
	PART(name, "_reason", TEXT, offsetof(struct figure, reason))

/*
 * A change here is a new LEDGER_VERSION. What sums need comes first, since SQLite decodes a row
 * only as far as the last column that is asked for.
 */
static const struct job_row_column columns[] = {
	PLAIN(user, TEXT), PLAIN(account, TEXT), PLAIN(partition, TEXT), PLAIN(program, TEXT),
	PLAIN(core_seconds, REAL), PLAIN(verdict, TEXT),
	FIGURE(dram_bytes), EXTENT(dram_bytes), FIGURE(flops), FIGURE(arithmetic_intensity),
	PLAIN(begin_time, REAL), PLAIN(end_time, REAL), PLAIN(elapsed_seconds, REAL),
	PLAIN(state, TEXT), PLAIN(id, TEXT), PLAIN(step, TEXT), PLAIN(uid, INTEGER),
	PLAIN(cluster, TEXT), PLAIN(scheduler, TEXT), PLAIN(array_job, TEXT),
	PLAIN(array_task, TEXT), PLAIN(restarts, INTEGER), PLAIN(name, TEXT),
	PLAIN(processor, TEXT), PLAIN(nodes, INTEGER), PLAIN(ranks, INTEGER),
	PLAIN(threads, INTEGER), PLAIN(steps, INTEGER),
	PLAIN(bandwidth_roof, REAL), PLAIN(compute_roof, REAL),
	EXTENT(flops), EXTENT(arithmetic_intensity),
	ORIGIN(dram_bytes), ORIGIN(flops), ORIGIN(arithmetic_intensity),
	FIGURE(dram_read_bytes), FIGURE(dram_write_bytes), FIGURE(peak_dram_bytes_per_second),
	FIGURE(cpu_seconds), FIGURE(energy_joules), FIGURE(parallel_efficiency),

	/* Since version 2, in jobs alone: */
	PLAIN(unseen, INTEGER), GRANTED(allocated_core_seconds, REAL),
	WASTE(wasted_core_seconds, REAL), WASTE(idle_core_seconds, REAL),
	WASTE(waiting_core_seconds, REAL), WASTE(memory_bound_core_seconds, REAL),
	WASTE(unused_memory_byte_seconds, REAL), WASTE(spared, TEXT),
	GRANTED(slurm_state, TEXT), GRANTED(node_list, TEXT),
	GRANTED(exit_code, INTEGER), GRANTED(exit_signal, INTEGER),
	GRANTED(submit_time, INTEGER), GRANTED(release_time, INTEGER),
	GRANTED(allocated_seconds, INTEGER), GRANTED(allocated_cpus, INTEGER),
	GRANTED(allocated_nodes, INTEGER), GRANTED(allocated_gpus, INTEGER),
	GRANTED(allocated_memory_bytes, INTEGER), GRANTED(time_limit_seconds, INTEGER),
	GRANTED(components, INTEGER), GRANTED(slurm_cpu_seconds, REAL),
	GRANTED(slurm_memory_bytes, INTEGER),
	PLAIN(peak_memory_bytes, INTEGER), PLAIN(host_cpus, INTEGER), PLAIN(host_cores, INTEGER),
	PLAIN(finding, TEXT), PLAIN(finding_gain, REAL), PLAIN(finding_place, TEXT),
	PLAIN(finding_advice, TEXT),
};
/* clang-format on */

struct column_range {
	const struct job_row_column *first;
	size_t count;
};

static struct column_range range_of(enum column_set set)
{
	size_t of_steps = 0;

	if (set == COLUMNS_OF_JOBS)
		return (struct column_range){ columns, ARRAY_SIZE(columns) };
	while (columns[of_steps].offset != offsetof(struct job_row, unseen))
		of_steps++;
	if (set == COLUMNS_OF_STEPS)
		return (struct column_range){ columns, of_steps };
	return (struct column_range){ columns + of_steps, ARRAY_SIZE(columns) - of_steps };
}

struct job_row job_row_blank(void)
{
	struct job_row row = {};

	FOR_EACH(column, columns, ARRAY_SIZE(columns))
		if (column->type == COLUMN_INTEGER || column->type == COLUMN_REAL)
			*(double *)((char *)&row + column->offset) = NAN;
	return row;
}

const char *job_row_display_id(const struct job_row *row, struct arena *arena)
{
	const char *id = row->id;

	if (row->array_job && row->array_task)
		id = FORMAT(arena, "%s_%s", row->array_job, row->array_task);
	return id && row->step ? FORMAT(arena, "%s.%s", id, row->step) : id;
}

/* A job can get another verdict, such as imbalance, without memory having been ruled out. */
bool job_row_judges_memory(const char *verdict, double dram_bytes, double bandwidth_roof)
{
	if (!verdict || isnan(dram_bytes) || text_equal(verdict, verdict_name(VERDICT_UNKNOWN)))
		return false;
	return bandwidth_roof > 0 || text_equal(verdict, verdict_name(VERDICT_MEMORY));
}

static void take_metrics(struct job_row *row, const struct metrics *metrics)
{
	row->dram_bytes = metrics->of[METRIC_DRAM_BYTES];
	row->flops = metrics->of[METRIC_FLOPS];
	row->arithmetic_intensity = metrics->of[METRIC_ARITHMETIC_INTENSITY];
	row->dram_read_bytes = metrics->of[METRIC_DRAM_READ_BYTES];
	row->dram_write_bytes = metrics->of[METRIC_DRAM_WRITE_BYTES];
	row->peak_dram_bytes_per_second = metrics->of[METRIC_PEAK_DRAM_BYTES_PER_SECOND];
	row->cpu_seconds = metrics->of[METRIC_CPU_SECONDS];
	row->energy_joules = metrics->of[METRIC_ENERGY_JOULES];
	row->parallel_efficiency = metrics->of[METRIC_PARALLEL_EFFICIENCY];
}

static double per_core(const struct figure *roof, uint32_t cores)
{
	return figure_known(roof) && cores ? roof->value / cores : NAN;
}

static void take_hosts(struct job_row *row, const struct model *model)
{
	row->host_cpus = row->host_cores = 0;
	FOR_EACH(node, model->nodes, model->node_count) {
		const struct plan *plan = (*node)->plan;
		struct cpulist cpus;

		row->host_cores += plan && (*node)->cores ? (double)(*node)->cores : NAN;
		for (size_t i = 0; plan && i < plan->socket_count; i++)
			row->host_cpus += cpulist_parse(&cpus, plan->sockets[i].cpus) < 0
						  ? NAN
						  : (double)cpulist_count(&cpus);
	}
	if (isnan(row->host_cores))
		row->host_cpus = NAN;
}

static void take_finding(struct job_row *row, const struct finding *finding, struct arena *arena)
{
	row->finding = finding_kinds[finding->kind].name;
	row->finding_gain = finding->gain;
	row->finding_place = finding->place.function ? place_label(&finding->place, arena) : NULL;
	row->finding_advice = finding->advice;
}

struct job_row job_row_of_job(const struct report *report, const char *user, struct arena *arena)
{
	const struct model *model = report->model;
	const struct roofs *roofs = report->roofs;
	const struct model_job *job = &model->job;
	struct job_row row = {
		.id = job->identity.id,
		.cluster = job->identity.cluster,
		.scheduler = job->identity.scheduler,
		.array_job = job->identity.array_job,
		.array_task = job->identity.array_task,
		.user = user,
		.account = job->identity.account,
		.partition = job->identity.partition,
		.program = job->program,
		.name = job->identity.name,
		.processor = model->node_count ? model->nodes[0]->processor : NULL,
		.state = state_name(job->complete),
		.verdict = verdict_name(report->verdict->kind),
		.uid = job->owner,
		.begin_time = job->begin_time,
		.end_time = job->end_time,
		.elapsed_seconds = job->elapsed_seconds,
		.core_seconds = job->core_seconds,
		.nodes = job->nodes,
		.ranks = job->ranks,
		.threads = job->threads,
		.steps = (double)model->step_count,
		.bandwidth_roof = per_core(&roofs->job.of[ROOF_BANDWIDTH], roofs->job.cores),
		.compute_roof = per_core(&roofs->job.compute, roofs->job.cores),
		.unseen = NAN,
		.peak_memory_bytes = figure_value(&model->metrics.of[METRIC_PEAK_MEMORY_BYTES]),
		.finding_gain = NAN,
		.granted = job_row_blank().granted,
	};

	FOR_EACH(step, model->steps, model->step_count)
		row.restarts = MAX(row.restarts, step->restarts);
	take_metrics(&row, &model->metrics);
	take_hosts(&row, model);
	if (report->findings.count)
		take_finding(&row, report->findings.items, arena);
	return row;
}

struct job_row job_row_of_step(const struct job_row *job, const struct model_step *step)
{
	struct job_row row = *job;

	row.step = step->id;
	row.program = step->program;
	row.state = state_name(step->complete);
	row.restarts = step->restarts;
	row.begin_time = job->begin_time + step->begin_seconds;
	row.end_time = row.begin_time + step->elapsed_seconds;
	row.elapsed_seconds = step->elapsed_seconds;
	row.nodes = step->nodes;
	row.ranks = step->ranks;
	row.threads = step->threads;
	row.verdict = NULL;
	row.core_seconds = row.steps = row.bandwidth_roof = row.compute_roof = NAN;
	take_metrics(&row, &step->metrics);
	return row;
}

const char *job_row_list_columns(enum column_set set, const char *prefix, bool with_types,
				 const char *separator, struct arena *arena)
{
	static const char *const sql_types[] = {
		[COLUMN_TEXT] = " TEXT",  [COLUMN_INTEGER] = " INTEGER", [COLUMN_REAL] = " REAL",
		[COLUMN_VALUE] = " REAL", [COLUMN_QUALITY] = " TEXT",	 [COLUMN_BOUND] = " TEXT",
	};
	struct column_range range = range_of(set);
	const char *text = "";

	FOR_EACH(column, range.first, range.count)
		text = FORMAT(arena, "%s%s%s%s%s", text, *text ? separator : "", prefix,
			      column->name, with_types ? sql_types[column->type] : "");
	return text;
}

const char *job_row_list_parameters(enum column_set set, struct arena *arena)
{
	const char *text = "?";

	for (size_t left = range_of(set).count; left > 1; left--)
		text = FORMAT(arena, "%s, ?", text);
	return text;
}

/* SQLite stores NAN as NULL, and a whole number in a column of integers as one. */
int job_row_bind(const struct job_row *row, enum column_set set, sqlite3_stmt *statement)
{
	struct column_range range = range_of(set);
	int index = 2;

	FOR_EACH(column, range.first, range.count) {
		const void *member = (const char *)row + column->offset;
		const struct figure *figure = member;

		if (column->type == COLUMN_TEXT)
			ledger_bind_text(statement, index, *(const char *const *)member);
		else if (column->type == COLUMN_QUALITY)
			ledger_bind_text(statement, index,
					 job_row_is_seen(row) ? quality_name(figure->quality)
							      : NULL);
		else if (column->type == COLUMN_BOUND)
			ledger_bind_text(statement, index, bound_name(figure->bound));
		else if (column->type == COLUMN_VALUE)
			sqlite3_bind_double(statement, index, figure_value(figure));
		else
			sqlite3_bind_double(statement, index, *(const double *)member);
		index++;
	}
	return index;
}

enum quality job_row_parse_quality(const char *name)
{
	for (enum quality quality = QUALITY_MEASURED; name && quality > 0; quality--)
		if (text_equal(name, quality_name(quality)))
			return quality;
	return QUALITY_UNAVAILABLE;
}

enum bound job_row_parse_bound(const char *name)
{
	for (enum bound bound = BOUND_LOWER; name && bound < BOUND_COUNT; bound++)
		if (text_equal(name, bound_name(bound)))
			return bound;
	return BOUND_NONE;
}

static void read_column(void *member, enum column_type type, sqlite3_stmt *statement, int index,
			struct arena *arena)
{
	struct figure *figure = member;

	if (type == COLUMN_INTEGER || type == COLUMN_REAL)
		*(double *)member = ledger_column_number(statement, index);
	else if (type == COLUMN_VALUE)
		*figure = (struct figure){ sqlite3_column_double(statement, index), .coverage = 1,
					   .source = "the job's dumps" };
	else if (type == COLUMN_QUALITY)
		figure->quality =
			job_row_parse_quality((const char *)sqlite3_column_text(statement, index));
	else if (type == COLUMN_BOUND)
		figure->bound =
			job_row_parse_bound((const char *)sqlite3_column_text(statement, index));
	else
		*(const char **)member = ledger_column_text(statement, index, arena);
}

/*
 * Some figures have no columns for their source and reason. The parts of the traffic take those of
 * the whole, and the rest get defaults.
 */
static void restore_origins(struct job_row *row)
{
	struct figure *of_traffic[] = { &row->dram_read_bytes, &row->dram_write_bytes,
					&row->peak_dram_bytes_per_second };
	struct figure *all[] = {
		&row->dram_bytes,  &row->flops,		&row->arithmetic_intensity,
		of_traffic[0],	   of_traffic[1],	of_traffic[2],
		&row->cpu_seconds, &row->energy_joules, &row->parallel_efficiency
	};

	/* The first release kept an energy counter that stood still as a measured 0. */
	if (row->energy_joules.value <= 0)
		row->energy_joules.quality = QUALITY_UNAVAILABLE;
	FOR_EACH(figure, of_traffic, ARRAY_SIZE(of_traffic))
		if ((*figure)->quality == row->dram_bytes.quality)
			**figure = figure_with_value(&row->dram_bytes, (*figure)->value);
	FOR_EACH(figure, all, ARRAY_SIZE(all)) {
		if (!figure_known(*figure) && !(*figure)->reason)
			**figure = figure_missing(
				job_row_is_seen(row) ? "not_counted" : "not_recorded", NULL, NULL);
		if ((*figure)->reason)
			(*figure)->fix = job_row_is_seen(row) ? JOB_ROW_FIX : UNSEEN_FIX;
	}
}

struct job_row job_row_read(sqlite3_stmt *statement, enum column_set set, struct arena *arena)
{
	struct column_range range = range_of(set);
	struct job_row row = job_row_blank();
	int index = 1;

	FOR_EACH(column, range.first, range.count)
		read_column((char *)&row + column->offset, column->type, statement, index++, arena);
	restore_origins(&row);
	return row;
}

struct job_row job_row_fetch(struct ledger *ledger, sqlite3_stmt *statement, int64_t key,
			     enum column_set set, struct arena *arena)
{
	struct job_row row;

	sqlite3_bind_int64(statement, 1, key);
	row = ledger_step(ledger, statement) ? job_row_read(statement, set, arena)
					     : job_row_blank();
	sqlite3_reset(statement);
	return row;
}

struct figure job_row_rate(const struct figure *amount, double seconds)
{
	struct figure time = figure_measured(seconds, amount->source);

	return figure_ratio(amount, &time);
}
