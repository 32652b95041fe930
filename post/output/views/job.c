/* SPDX-License-Identifier: BSD-3-Clause */
/* The job as a whole, by step, by metric, by event and over time. */
#include <math.h>

#include "post/output/views/cells.h"
#include "preload/common/support/alloc.h"

static const char *const headings[METRIC_COUNT] = {
	[METRIC_DRAM_BYTES] = "Traffic",	 [METRIC_DRAM_BYTES_PER_SECOND] = "Bandwidth",
	[METRIC_FLOPS_PER_SECOND] = "FLOP rate", [METRIC_ARITHMETIC_INTENSITY] = "FLOP/byte",
	[METRIC_MPI_SHARE] = "In MPI",		 [METRIC_PARALLEL_EFFICIENCY] = "Efficiency",
};

static void row_size(struct row *row, uint32_t nodes, uint32_t ranks, uint32_t ranks_expected,
		     uint32_t threads)
{
	row_number(row, "nodes", "Nodes", UNIT_COUNT, nodes);
	row_number(row, "ranks", "Ranks", UNIT_COUNT, ranks);
	row_number(row, "ranks_expected", NULL, UNIT_COUNT, ranks_expected);
	row_number(row, "threads", "Threads", UNIT_COUNT, threads);
}

static void row_identity(struct row *row, const struct dump_job *identity)
{
	row_text(row, "scheduler", NULL, text_or_missing(identity->scheduler));
	row_text(row, "cluster", NULL, text_or_missing(identity->cluster));
	row_text(row, "name", NULL, text_or_missing(identity->name));
	row_text(row, "user", NULL, text_or_missing(identity->user));
	row_text(row, "account", NULL, text_or_missing(identity->account));
	row_text(row, "partition", NULL, text_or_missing(identity->partition));
	row_text(row, "array_job", NULL, text_or_missing(identity->array_job));
	row_text(row, "array_task", NULL, text_or_missing(identity->array_task));
	row_number(row, "restarts", NULL, UNIT_COUNT, identity->restarts);
}

static void fill_job(struct row *row, const void *item)
{
	const struct report *report = item;
	const struct model *model = report->model;
	const struct model_job *job = &model->job;
	const struct finding *first = report->findings.count ? report->findings.items : NULL;

	row_text(row, "id", "Job", job->id);
	row_text(row, "program", "Program", job->program);
	row_text(row, "command", NULL, job->command);
	row_text(row, "state", "State", state_name(job->complete));
	row_flag(row, "simulated", NULL, job->simulated);
	row_number(row, "elapsed_seconds", job->simulated ? NULL : "Elapsed", UNIT_SECONDS,
		   job->elapsed_seconds);
	row_size(row, job->nodes, job->ranks, job->ranks_expected, job->threads);
	row_number(row, "begin_time", NULL, UNIT_SECONDS, job->begin_time);
	row_number(row, "end_time", NULL, UNIT_SECONDS, job->end_time);
	row_number(row, "core_seconds", NULL, UNIT_SECONDS, job->core_seconds);
	row_identity(row, &job->identity);
	row_text(row, "verdict", "Verdict", verdict_name(report->verdict->kind));
	row_metrics(row, &model->metrics, LEVEL_JOB, headings);
	row_roofs(row, &report->roofs->job);
	row_text(row, "finding", NULL, first ? finding_kinds[first->kind].name : NULL);
	row_text(row, "finding_function", NULL, first ? first->place.function : NULL);
	row_number(row, "finding_gain", NULL, UNIT_SHARE, first ? first->gain : NAN);
	row_text(row, "label", NULL, text_or_missing(job->identity.label));
}

static struct table job_table(const struct report *report, struct arena *arena)
{
	return VIEW_TABLE(report, 1, fill_job, report, 1);
}

const struct view job_view = { "job", "job", "Job", job_table };

static void fill_step(struct row *row, const void *item)
{
	const struct model_step *step = item;
	bool simulated = report_of_row(row)->model->job.simulated;

	row_text(row, "id", "Step", step->id);
	row_number(row, "restarts", NULL, UNIT_COUNT, step->restarts);
	row_text(row, "command", "Command", step->command);
	row_text(row, "program", NULL, step->program);
	row_text(row, "directory", NULL, step->directory);
	row_text(row, "mpi_library", NULL, text_or_missing(step->mpi_library));
	row_text(row, "state", "State", state_name(step->complete));
	row_number(row, "begin_seconds", simulated ? NULL : "Start", UNIT_SECONDS,
		   step->begin_seconds);
	row_number(row, "elapsed_seconds", simulated ? NULL : "Elapsed", UNIT_SECONDS,
		   step->elapsed_seconds);
	row_size(row, step->nodes, step->ranks, step->ranks_expected, step->threads);
	row_text(row, "missing_ranks", NULL, text_or_missing(step->missing_ranks));
	row_text(row, "unfinished_ranks", NULL, text_or_missing(step->unfinished_ranks));
	row_metrics(row, &step->metrics, LEVEL_JOB, headings);
}

static struct table step_table(const struct report *report, struct arena *arena)
{
	return VIEW_TABLE(report->model->steps, report->model->step_count, fill_step, report, 1);
}

const struct view step_view = { "step", "steps", "Steps", step_table };

static void fill_metric(struct row *row, const void *item)
{
	const enum metric *metric = item;
	const struct metric_info *info = &metric_table[*metric];
	const struct figure *figure = &report_of_row(row)->model->metrics.of[*metric];

	row_text(row, "name", NULL, info->name);
	row_text(row, NULL, "Metric", info->label);
	row_number(row, "value", "Value", info->unit, figure_value(figure));
	row_text(row, "unit", NULL, unit_symbol(info->unit));
	row_origin(row, figure);
}

static struct table metric_rows(const struct report *report, struct arena *arena)
{
	enum metric *metrics = NEW(arena, enum metric, METRIC_COUNT);
	size_t count = 0;

	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		if (metric_table[metric].levels & LEVEL_JOB)
			metrics[count++] = metric;
	}
	return VIEW_TABLE(metrics, count, fill_metric, report, 2);
}

const struct view metric_view = { "metric", "metrics", "Every metric of the job", metric_rows };

static void fill_event(struct row *row, const void *item)
{
	const struct model_event *event = item;

	row_text(row, "name", "Event", event->name);
	row_number(row, "count", "Count", UNIT_COUNT, figure_value(&event->count));
	row_text(row, "scope", "Counted by", event->of_sockets ? "socket" : "thread");
	row_origin(row, &event->count);
}

static struct table event_table(const struct report *report, struct arena *arena)
{
	return VIEW_TABLE(report->model->events, report->model->event_count, fill_event, report, 1);
}

const struct view event_view = {
	"event",
	"events",
	"Events",
	event_table,
	"No other events were counted. Name them with 'dramtally run --events'; 'dramtally events' lists them.",
};

/* A rate in an interval comes from where the job's mean rate did. */
static const char *quality_at(double rate, const struct figure *mean)
{
	return quality_name(isnan(rate) ? QUALITY_UNAVAILABLE : mean->quality);
}

/*
 * An interval has fewer bursts than the whole run, so its share of error is larger, as the square
 * root. It is measured against the mean rate too, since a burst may have missed all of a short
 * phase.
 */
static void add_error(struct row *row, const char *key, const struct model_point *point,
		      double rate, const struct figure *figure)
{
	const struct model *model = report_of_row(row)->model;
	double error =
		figure->value > 0 ? figure->error * MAX(rate / figure->value, 1) : figure->error;

	if (figure_known(figure) && figure->has_error)
		row_number(row, key, NULL, UNIT_COUNT,
			   isnan(rate)
				   ? NAN
				   : error * sqrt(MAX(model->job.elapsed_seconds / point->seconds,
						      1)));
}

static void fill_point(struct row *row, const void *item)
{
	const struct model *model = report_of_row(row)->model;
	const struct model_point *point = item;

	row_number(row, "begin_seconds", "From", UNIT_SECONDS, point->begin_seconds);
	row_number(row, "seconds", "For", UNIT_SECONDS, point->seconds);
	row_number(row, "dram_bytes_per_second", "Bandwidth", UNIT_BYTES_PER_SECOND,
		   point->bytes_per_second);
	row_number(row, "dram_read_bytes_per_second", "Read", UNIT_BYTES_PER_SECOND,
		   point->read_bytes_per_second);
	row_number(row, "dram_write_bytes_per_second", "Written", UNIT_BYTES_PER_SECOND,
		   point->write_bytes_per_second);
	row_number(row, "flops_per_second", "FLOP rate", UNIT_FLOPS_PER_SECOND,
		   point->flops_per_second);
	row_number(row, "arithmetic_intensity", "FLOP/byte", UNIT_RATIO, point->intensity);
	row_number(row, "mpi_share", "In MPI", UNIT_SHARE, point->mpi_share);
	row_text(row, "bytes_quality", NULL,
		 quality_at(point->bytes_per_second, &model->timeline_bandwidth));
	row_text(row, "flops_quality", NULL,
		 quality_at(point->flops_per_second, &model->timeline_flop_rate));
	add_error(row, "bytes_error", point, point->bytes_per_second, &model->timeline_bandwidth);
	add_error(row, "flops_error", point, point->flops_per_second, &model->timeline_flop_rate);
}

static struct table time_table(const struct report *report, struct arena *arena)
{
	return VIEW_TABLE(report->model->points, report->model->point_count, fill_point, report, 1);
}

const struct view time_view = {
	"time",
	"timeline",
	"Over time",
	time_table,
	"There is no timeline. It takes a native run that counts bytes or FLOPs or uses MPI, and lasts until its first sample.",
};
