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

static struct model_point point_at(const struct merged *merged, const struct series *paired,
				   size_t i)
{
	const struct series *series = &merged->series;
	const struct spans *windows = &merged->windows;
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
	series_init(&series, model->merged->series.width, model->merged->series.extent, scratch);
	series_merge(&series, &socket->series, &host->windows, host->offset, 1);
	socket->model.bytes_per_second = NEW(&model->arena, double, series.count);
	for (size_t i = 0; i < series.count; i++)
		socket->model.bytes_per_second[i] = series_rate(&series, i, TRACE_BYTES, &windows);
	arena_reset(scratch);
}

static void set_points(struct model *model)
{
	const struct merged *merged = model->merged;
	AUTO_ARENA struct arena scratch = { 0 };
	unsigned int counted = 0;
	struct series paired;

	FOR_EACH(bin, merged->series.bins, merged->series.count)
		counted |= bin->counted;
	if (!counted)
		return;
	/* The intensity is of the nodes that counted both. */
	series_init(&paired, merged->series.width, merged->series.extent, &scratch);
	FOR_EACH(host, merged->hosts, merged->host_count)
		if (figure_known(&(*host)->model.metrics.of[METRIC_ARITHMETIC_INTENSITY]))
			series_merge(&paired, &(*host)->series, &(*host)->windows, (*host)->offset,
				     1);
	model->points = NEW(&model->arena, struct model_point, merged->series.count);
	for (; model->point_count < merged->series.count; model->point_count++)
		model->points[model->point_count] = point_at(merged, &paired, model->point_count);
	FOR_EACH(host, merged->hosts, merged->host_count)
		FOR_EACH(socket, (*host)->sockets, (*host)->socket_count)
			if (socket->series.count)
				set_socket_rates(model, *host, socket, &scratch);
}

void timeline_finish_job(struct model *model)
{
	struct merged *merged = model->merged;
	double width = 0;

	FOR_EACH(host, merged->hosts, merged->host_count)
		width = MAX(width, (*host)->series.width);
	series_init(&merged->series, width, spans_extent(&merged->windows), &model->arena);
	FOR_EACH(host, merged->hosts, merged->host_count)
		series_merge(&merged->series, &(*host)->series, &(*host)->windows, (*host)->offset,
			     1);
	set_points(model);
	timeline_set_peak(&model->metrics,
			  merged->host_count == 1 ? timeline_peak_of(&model->nodes[0]->metrics, 1)
						  : series_peak(&merged->series, &merged->windows),
			  model->job.elapsed_seconds);
	/* Where there are several steps, only the mean is each one's own. */
	FOR_EACH(step, model->steps, model->step_count)
		timeline_set_peak(&step->metrics,
				  model->step_count == 1 ? timeline_peak_of(&model->metrics, 1)
							 : (struct peak){ 0 },
				  step->elapsed_seconds);
}
