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

static struct model_point point_at(const struct job_state *state, const struct series *paired,
				   size_t i)
{
	const struct series *series = &state->series;
	const struct spans *windows = &state->windows;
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

static void set_socket_rates(struct model *model, const struct host *host,
			     struct host_socket *socket, struct arena *scratch)
{
	struct spans windows = { 0 };
	struct series series;

	FOR_EACH(window, host->windows.items, host->windows.count)
		spans_add(&windows, span_moved(*window, host->offset), scratch);
	series_init(&series, model->state->series.width, model->state->series.extent, scratch);
	series_merge(&series, &socket->series, &host->windows, host->offset, 1);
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
		model->points[model->point_count] = point_at(state, &paired, model->point_count);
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
