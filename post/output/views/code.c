/* SPDX-License-Identifier: BSD-3-Clause */
/* By place in the code: MPI calls, regions and functions. */
#include <math.h>

#include "post/output/views/cells.h"

static const char *const headings[METRIC_COUNT] = {
	[METRIC_DRAM_BYTES] = "Traffic",
	[METRIC_DRAM_BYTES_PER_SECOND] = "Bandwidth",
	[METRIC_SOCKET_DRAM_BYTES] = "Whole socket",
	[METRIC_FLOPS] = "FLOPs",
	[METRIC_FLOPS_PER_SECOND] = "FLOP rate",
	[METRIC_ARITHMETIC_INTENSITY] = "FLOP/byte",
};

/* Text and HTML show these shares beside the time, and not in the order of the metrics. */
static void row_share(struct row *row, const char *heading, const struct figure *share)
{
	row_number(row, NULL, heading, UNIT_SHARE, figure_value(share));
}

/* The simulator's own time says nothing about the program. */
static void row_time(struct row *row, double seconds)
{
	row_number(row, "seconds", report_of_row(row)->model->job.simulated ? NULL : "Time",
		   UNIT_SECONDS, seconds);
}

/* Names are long, so the totals are optional columns: they follow from the rates and the time. */
static void row_place_metrics(struct row *row, const struct metrics *metrics, enum level level)
{
	row_metrics(row, metrics, level, headings);
	FOR_EACH(cell, row->cells, row->count)
		cell->optional |= !report_of_row(row)->model->job.simulated &&
				  (cell->unit == UNIT_BYTES || cell->unit == UNIT_FLOPS);
}

static void fill_call(struct row *row, const void *item)
{
	const struct model_call *call = item;

	row_text(row, "name", "Call", call->name);
	row_number(row, "count", "Count", UNIT_COUNT, (double)call->count);
	row_time(row, call->seconds);
	row_number(row, "time_share", report_of_row(row)->model->job.simulated ? NULL : "Share",
		   UNIT_SHARE, call->share);
	row_number(row, "bytes", "Sent", UNIT_BYTES, call->bytes_known ? (double)call->bytes : NAN);
	row_flag(row, "collective", NULL, call->collective);
}

static struct table call_table(const struct report *report, struct arena *arena)
{
	return VIEW_TABLE(report->model->calls, report->model->call_count, fill_call, report, 1);
}

const struct view call_view = { "call", "mpi_calls", "MPI calls", call_table,
				"The job made no MPI call that communicates or waits." };

static void fill_call_site(struct row *row, const void *item)
{
	const struct model_call_site *site = item;

	fill_call(row, &site->call);
	row_number(row, "mean_message_bytes", "Message", UNIT_BYTES, mean_bytes_sent(&site->call));
	row_place(row, "Called from", &site->place);
}

static struct table call_site_table(const struct report *report, struct arena *arena)
{
	return VIEW_TABLE(report->model->call_sites, report->model->call_site_count, fill_call_site,
			  report, 1);
}

const struct view call_site_view = {
	"callsite", "mpi_call_sites", "MPI call sites", call_site_table,
	"No MPI call was recorded with its site. That takes a run under 'dramtally run'."
};

static void fill_region(struct row *row, const void *item)
{
	const struct model *model = report_of_row(row)->model;
	const struct model_region *region = item;

	row_text(row, "name", "Region", region->name);
	row_text(row, "kind", "Kind", region->kind == REGION_OPENMP ? "openmp" : "user")->optional =
		true;
	row_source(row, region->file, region->line);
	row_number(row, "count", "Calls", UNIT_COUNT, (double)region->count);
	row_time(row, region->seconds);
	row_share(row, "Share", &region->metrics.of[METRIC_TIME_SHARE]);
	row_share(row, "Imbalance", &region->metrics.of[METRIC_OPENMP_IMBALANCE]);
	row_number(row, "ranks", NULL, UNIT_COUNT, region->ranks);
	row_number(row, "team_size", NULL, UNIT_COUNT, region->team_size);
	row_place_metrics(row, &region->metrics, LEVEL_REGION);
	for (size_t i = 0; region->events && i < model->event_count; i++) {
		if (!model->events[i].of_sockets)
			row_event(row, &model->events[i], &region->events[i]);
	}
}

static struct table region_table(const struct report *report, struct arena *arena)
{
	return VIEW_TABLE(report->model->regions, report->model->region_count, fill_region, report,
			  1);
}

const struct view region_view = {
	"region",
	"regions",
	"Regions",
	region_table,
	"The job ran no OpenMP region and marked none with dramtally_begin(). 'dramtally report --by function' needs neither.",
};

static void fill_function(struct row *row, const void *item)
{
	const struct model_function *function = item;
	double error = sampling_error(row, figure_value(&function->metrics.of[METRIC_TIME_SHARE]));

	row_text(row, "name", "Function", function->name);
	row_time(row, function->seconds);
	row_share(row, "Share", &function->metrics.of[METRIC_TIME_SHARE]);
	row_number(row, NULL, "Error", UNIT_SHARE, error)->optional = true;
	row_number(row, NULL, "With callees", UNIT_SECONDS, function->inclusive_seconds)->optional =
		true;
	row_text(row, "object", "In", text_or_missing(function->object))->optional = true;
	row_source(row, function->file, function->line);
	row_flag(row, "waiting", NULL, function->waiting);
	row_place_metrics(row, &function->metrics, LEVEL_FUNCTION);
	row_number(row, "time_share_error", NULL, UNIT_SHARE, error);
	row_number(row, "inclusive_seconds", NULL, UNIT_SECONDS, function->inclusive_seconds);
}

static struct table function_table(const struct report *report, struct arena *arena)
{
	return VIEW_TABLE(report->model->functions, report->model->function_count, fill_function,
			  report, 1);
}

const struct view function_view = {
	"function",
	"functions",
	"Functions",
	function_table,
	"Functions were not recorded. Run the job again under 'dramtally run' for their times, or 'dramtally simulate' for their bytes and FLOPs.",
};
