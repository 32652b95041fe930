/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/node/timeline.h"

#include <math.h>

/* A sample's instants are cut to milliseconds, which moves them and its rates by this much. */
#define SAMPLE_ROUNDING_SECONDS 0.002
#define TIMELINE_ROUNDING 0.002
/* Over less time than this, the moment at which each counter was read would show as a peak. */
#define PEAK_SECONDS_MIN 0.2

/* Intervals from 2^-10 to 2^21 seconds. */
#define OCTAVES 32
#define SHORTEST_OCTAVE (-10)

static void add_interval(double *octaves, double seconds)
{
	if (seconds > 0)
		octaves[(int)MIN(MAX(round(log2(seconds)) - SHORTEST_OCTAVE, 0), OCTAVES - 1)] +=
			seconds;
}

/* The power of two that is nearest to the intervals in which the record spent its median time. */
static double usual_interval(const struct record *record)
{
	double octaves[OCTAVES] = { 0 }, left = 0;

	FOR_EACH(sample, record->samples, record->sample_count)
		add_interval(octaves, (double)sample->length_ms / 1e3);
	FOR_EACH(traffic, record->traffic, record->traffic_count)
		add_interval(octaves, (double)traffic->length_us / 1e6);
	FOR_EACH(seconds, octaves, OCTAVES)
		left += *seconds / 2;
	for (int octave = 0; octave < OCTAVES && left > 0; octave++) {
		left -= octaves[octave];
		if (left <= 0)
			return exp2(octave + SHORTEST_OCTAVE);
	}
	return 1;
}

void timeline_begin_host(struct host_work *work)
{
	const struct record *longest = work->records->items[0];

	FOR_EACH(record, work->records->items, work->records->count)
		if (host_wants(work, *record) &&
		    (!host_wants(work, longest) ||
		     span_length((*record)->window) > span_length(longest->window)))
			longest = *record;
	series_init(&work->host->series, usual_interval(longest),
		    spans_extent(&work->host->windows), work->arena);
}

/* The mean is the peak of the longest interval, so the peak is never below it. */
static void set_peak(struct metrics *metrics, struct peak peak, double seconds)
{
	const struct figure *mean = &metrics->of[METRIC_DRAM_BYTES_PER_SECOND];

	if (peak.seconds <= 0 || peak.bytes_per_second < mean->value * (1 - TIMELINE_ROUNDING))
		peak.seconds = seconds;
	peak.bytes_per_second = MAX(peak.bytes_per_second, mean->value);
	metrics->of[METRIC_PEAK_DRAM_BYTES_PER_SECOND] =
		figure_with_value(mean, peak.bytes_per_second);
	metrics->of[METRIC_PEAK_INTERVAL_SECONDS] =
		figure_known(mean) ? time_figure(peak.seconds, false) : *mean;
}

static struct peak peak_of(const struct metrics *metrics, double factor)
{
	return (struct peak){ metrics->of[METRIC_PEAK_DRAM_BYTES_PER_SECOND].value * factor,
			      metrics->of[METRIC_PEAK_INTERVAL_SECONDS].value };
}

static void trace_reading(const struct host *host, struct series *series,
			  const struct reading *reading, bool split, struct peak *peak)
{
	FOR_EACH(slice, reading->slices, reading->slice_count) {
		const struct dump_traffic *traffic = slice->traffic;
		struct span span = span_common(slice->span, reading->span);
		double seconds = span_length(slice->span), part;
		struct bin bin = { 0 };

		if (spans_overlap(&host->windows, span) <= 0)
			continue;
		part = span_length(span) / seconds;
		bin_set(&bin, TRACE_BYTES, slice->bytes * part);
		if (split) {
			bin_set(&bin, TRACE_READ_BYTES, (double)traffic->read_bytes * part);
			bin_set(&bin, TRACE_WRITE_BYTES, (double)traffic->write_bytes * part);
		}
		series_add(series, span, &bin, &host->windows);
		peak_raise(peak, (double)traffic->peak_bytes_per_second, 1);
		if (seconds >= PEAK_SECONDS_MIN)
			peak_raise(peak, slice->bytes / seconds, seconds);
	}
}

void timeline_trace_socket(struct host_work *work, struct host_socket *socket,
			   const struct socket_count *count)
{
	struct host *host = work->host;
	struct peak peak = { 0 };
	size_t domains = 0;

	if (!figure_known(&count->bytes)) {
		set_peak(&socket->model.metrics, peak, spans_length(&host->windows));
		return;
	}
	series_init(&socket->series, host->series.width, host->series.extent, work->arena);
	FOR_EACH(domain, work->domains, work->domain_count) {
		if (domain->socket != socket->model.id ||
		    !domain_has_memory(domain->domain, count->memory))
			continue;
		FOR_EACH(reading, domain->readings, domain->spans.count)
			trace_reading(host, &socket->series, reading,
				      figure_known(&count->read_bytes), &peak);
		domains++;
	}
	/* The busiest seconds of several domains need not be the same second. */
	if (domains > 1)
		peak = series_peak(&socket->series, &host->windows);
	set_peak(&socket->model.metrics, peak, count->seconds);
	series_merge(&host->series, &socket->series, &host->windows, 0, socket->model.job_share);
}

static void trace_samples(struct host *host, const struct record *record, bool with_bytes)
{
	bool with_flops = figure_known(&host->model.metrics.of[METRIC_FLOPS]) && record->plan;

	FOR_EACH(sample, record->samples, record->sample_count) {
		struct span span = record_sample_span(record, sample);
		struct bin bin = { 0 };

		if (span.begin < record->window.begin - SAMPLE_ROUNDING_SECONDS)
			continue;
		if (with_flops)
			bin_set(&bin, TRACE_FLOPS, (double)sample->flops);
		if (with_bytes) {
			bin_set(&bin, TRACE_BYTES, (double)sample->bytes);
			bin_set(&bin, TRACE_READ_BYTES, (double)sample->bytes);
		}
		if (record->process.uses_mpi) {
			bin_set(&bin, TRACE_MPI_SECONDS, (double)sample->mpi_ms / 1e3);
			bin_set(&bin, TRACE_RANK_SECONDS, span_length(span));
		}
		series_add(&host->series, span, &bin, NULL);
	}
}

void timeline_finish_host(struct host_work *work)
{
	struct host *host = work->host;
	struct metrics *metrics = &host->model.metrics;
	bool by_threads = figure_known(&metrics->of[METRIC_DRAM_BYTES]) &&
			  !figure_known(&metrics->of[METRIC_SOCKET_DRAM_BYTES]);
	struct peak peak;

	FOR_EACH(record, work->records->items, work->records->count)
		if (host_wants(work, *record) && !host->simulated)
			trace_samples(host, *record, by_threads);
	if (host->socket_count == 1 && !by_threads)
		peak = peak_of(&host->sockets->model.metrics, host->sockets->model.job_share);
	else
		peak = series_peak(&host->series, &host->windows);
	set_peak(metrics, peak, host->model.elapsed_seconds);
}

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
	set_peak(&model->metrics,
		 merged->host_count == 1 ? peak_of(&model->nodes[0]->metrics, 1)
					 : series_peak(&merged->series, &merged->windows),
		 model->job.elapsed_seconds);
	/* Where there are several steps, only the mean is each one's own. */
	FOR_EACH(step, model->steps, model->step_count)
		set_peak(&step->metrics,
			 model->step_count == 1 ? peak_of(&model->metrics, 1) : (struct peak){ 0 },
			 step->elapsed_seconds);
}
