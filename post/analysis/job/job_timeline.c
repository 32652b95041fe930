/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/job/job_timeline.h"

#include <math.h>

#include "post/analysis/common/job_state.h"
#include "post/analysis/node/timeline.h"
#include "preload/common/support/alloc.h"

static double finite_or_nan(double value)
{
	return isfinite(value) ? value : NAN;
}

static struct model_point point_at(const struct series *series, const struct series *paired,
				   const struct spans *windows, size_t i)
{
	const double *amounts = series->bins[i].of;

	return (struct model_point){
		.begin_seconds = series_span(series, i).begin,
		.seconds = span_length(series_span(series, i)),
		.bytes_per_second = series_rate(series, i, TRACE_BYTES, windows),
		.read_bytes_per_second = series_rate(series, i, TRACE_READ_BYTES, windows),
		.write_bytes_per_second = series_rate(series, i, TRACE_WRITE_BYTES, windows),
		.flops_per_second = series_rate(series, i, TRACE_FLOPS, windows),
		.intensity = finite_or_nan(series_rate(paired, i, TRACE_FLOPS, windows) /
					   series_rate(paired, i, TRACE_BYTES, windows)),
		.mpi_share =
			finite_or_nan(MIN(amounts[TRACE_MPI_SECONDS], amounts[TRACE_RANK_SECONDS]) /
				      amounts[TRACE_RANK_SECONDS]),
	};
}

/* One of the host's series, in the job's bins. The host's windows are moved to the job's time too.
 */
static struct series on_jobs_time(const struct model *model, const struct host *host,
				  const struct series *part, struct spans *windows,
				  struct arena *arena)
{
	struct series series;

	FOR_EACH(window, host->windows.items, host->windows.count)
		spans_add(windows, span_moved(*window, host->offset), arena);
	series_init(&series, model->state->series.width, model->state->series.extent, arena);
	series_merge(&series, part, &host->windows, host->offset, 1);
	return series;
}

struct model_point *timeline_of_node(const struct model *model, const struct model_node *node,
				     struct arena *arena)
{
	const struct host *host = (const struct host *)node;
	struct model_point *points = NEW(arena, struct model_point, model->point_count + 1);
	struct spans windows = { 0 };
	struct series series = on_jobs_time(model, host, &host->series, &windows, arena);

	for (size_t i = 0; i < model->point_count; i++)
		points[i] = point_at(&series, &series, &windows, i);
	return points;
}

static void set_socket_rates(struct model *model, const struct host *host,
			     struct host_socket *socket, struct arena *scratch)
{
	struct spans windows = { 0 };
	struct series series = on_jobs_time(model, host, &socket->series, &windows, scratch);

	socket->model.bytes_per_second = NEW(&model->arena, double, series.count);
	for (size_t i = 0; i < series.count; i++)
		socket->model.bytes_per_second[i] = series_rate(&series, i, TRACE_BYTES, &windows);
	arena_reset(scratch);
}

static void set_points(struct model *model)
{
	const struct job_state *state = model->state;
	AUTO_ARENA struct arena scratch = { 0 };
	unsigned int counted = 0;
	struct series paired;

	FOR_EACH(bin, state->series.bins, state->series.count)
		counted |= bin->counted;
	if (!counted)
		return;
	/* The intensity is of the nodes that counted both. */
	series_init(&paired, state->series.width, state->series.extent, &scratch);
	FOR_EACH(host, state->hosts, state->host_count)
		if (figure_known(&(*host)->model.metrics.of[METRIC_ARITHMETIC_INTENSITY]))
			series_merge(&paired, &(*host)->series, &(*host)->windows, (*host)->offset,
				     1);
	model->points = NEW(&model->arena, struct model_point, state->series.count);
	for (; model->point_count < state->series.count; model->point_count++)
		model->points[model->point_count] =
			point_at(&state->series, &paired, &state->windows, model->point_count);
	FOR_EACH(host, state->hosts, state->host_count)
		FOR_EACH(socket, (*host)->sockets, (*host)->socket_count)
			if (socket->series.count)
				set_socket_rates(model, *host, socket, &scratch);
}

void timeline_finish_job(struct model *model)
{
	struct job_state *state = model->state;
	double width = 0;

	FOR_EACH(host, state->hosts, state->host_count)
		width = MAX(width, (*host)->series.width);
	series_init(&state->series, width, spans_extent(&state->windows), &model->arena);
	FOR_EACH(host, state->hosts, state->host_count)
		series_merge(&state->series, &(*host)->series, &(*host)->windows, (*host)->offset,
			     1);
	set_points(model);
	model->timeline_bandwidth = model->metrics.of[METRIC_DRAM_BYTES_PER_SECOND];
	model->timeline_flop_rate = model->metrics.of[METRIC_FLOPS_PER_SECOND];
	timeline_set_peak(&model->metrics,
			  state->host_count == 1 ? timeline_peak_of(&model->nodes[0]->metrics, 1)
						 : series_peak(&state->series, &state->windows),
			  model->job.elapsed_seconds);
	/*
	 * The job's peak cannot be assigned to one of several steps, so each gets its mean as its
	 * peak.
	 */
	FOR_EACH(step, model->steps, model->step_count)
		timeline_set_peak(&step->metrics,
				  model->step_count == 1 ? timeline_peak_of(&model->metrics, 1)
							 : (struct peak){ 0 },
				  step->elapsed_seconds);
}
