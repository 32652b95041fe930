/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/node/timeline.h"

#include <math.h>

/*
 * A sample's instants are truncated to milliseconds. These are the errors that this makes in a time
 * and in a rate.
 */
#define SAMPLE_ROUNDING_SECONDS 0.002
#define TIMELINE_ROUNDING 0.002
/* A shorter interval gives no peak, because the counters are not all read at the same instant. */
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

/* The record's typical sampling interval: the median by time, rounded to a power of two. */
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

/* The whole run is an interval too, so the peak is never below the mean. */
void timeline_set_peak(struct metrics *metrics, struct peak peak, double seconds)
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

struct peak timeline_peak_of(const struct metrics *metrics, double factor)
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

	if (!figure_known(&count->bytes) && !host->by_resctrl) {
		timeline_set_peak(&socket->model.metrics, peak, spans_length(&host->windows));
		return;
	}
	series_init(&socket->series, host->series.width, host->series.extent, work->arena);
	FOR_EACH(domain, work->domains, work->domain_count) {
		if (domain->socket != socket->model.id ||
		    !(domain_counts_bytes(domain->domain) || domain_reads_resctrl(domain->domain)))
			continue;
		FOR_EACH(reading, domain->readings, domain->spans.count)
			trace_reading(host, &socket->series, reading,
				      figure_known(&count->read_bytes), &peak);
		domains++;
	}
	/* The busiest seconds of several domains need not be the same second. */
	if (domains > 1)
		peak = series_peak(&socket->series, &host->windows);
	timeline_set_peak(&socket->model.metrics, peak, count->seconds);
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
		if (with_bytes)
			bin_set(&bin, TRACE_BYTES, (double)sample->bytes);
		/* Where threads have writes too, a sample has the sum of both ways. */
		if (with_bytes && !figure_known(&host->model.metrics.of[METRIC_DRAM_WRITE_BYTES]))
			bin_set(&bin, TRACE_READ_BYTES, (double)sample->bytes);
		if (record->process.uses_mpi && !record->process.mpi_unrecorded) {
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
	bool by_threads = figure_known(&metrics->of[METRIC_DRAM_BYTES]) && !host->by_resctrl &&
			  !figure_known(&metrics->of[METRIC_SOCKET_DRAM_BYTES]);
	struct peak peak;

	FOR_EACH(record, work->records->items, work->records->count)
		if (host_wants(work, *record) && !host->simulated)
			trace_samples(host, *record, by_threads);
	if (host->socket_count == 1 && !by_threads)
		peak = timeline_peak_of(&host->sockets->model.metrics,
					host->sockets->model.job_share);
	else
		peak = series_peak(&host->series, &host->windows);
	timeline_set_peak(metrics, peak, host->model.elapsed_seconds);
}
