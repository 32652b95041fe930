/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/sources/socket.h"

#include "preload/common/dump/timeline.h"

#define READ_PERIODS_MAX 64

void reader_open(struct domain_reader *reader)
{
	const struct plan_domain *domain = &reader->plan->domains[reader->index];

	if (reader->uncore.domain)
		return;
	FOR_EACH(socket, reader->plan->sockets, reader->plan->socket_count)
		if (socket->id == domain->socket)
			cpulist_parse(&reader->socket_cpus, socket->cpus);
	uncore_open(&reader->uncore, domain, reader->plan->through_broker, reader->arena);
}

void reader_close(struct domain_reader *reader)
{
	read_period_end(reader);
	uncore_close(&reader->uncore);
}

static struct read_period *add_read_period(struct domain_reader *reader)
{
	size_t count = reader->uncore.domain->event_count;
	struct read_period *read_period = ARENA_NEW(reader->arena, struct read_period, 1);

	if (!read_period ||
	    dump_counts_init(&read_period->record.counts, count, count, reader->arena) < 0)
		return NULL;
	read_period->record.domain = reader->index;
	read_period->older = reader->read_periods;
	reader->read_periods = read_period;
	reader->read_period_count++;
	return read_period;
}

void read_period_begin(struct domain_reader *reader)
{
	struct read_period *read_period;

	if (reader->in_read_period || reader->read_period_count == READ_PERIODS_MAX)
		return;
	reader_open(reader);
	read_period = reader->uncore.domain ? add_read_period(reader) : NULL;
	if (!read_period)
		return;
	reader->busy_at_begin = procfs_busy_time(&reader->socket_cpus);
	uncore_read(&reader->uncore, &read_period->record.counts);
	uncore_settle(&reader->uncore, &read_period->record.counts);
	dump_counts_clear(&read_period->record.counts);
	read_period->record.begin_ns = read_period->record.end_ns = reader->uncore.read_at_ns;
	reader->last_read = reader->last_frame =
		(struct mark){ .at_ns = read_period->record.begin_ns };
	reader->in_read_period = true;
}

struct traffic read_period_read(struct domain_reader *reader)
{
	struct dump_read_period *record = &reader->read_periods->record;

	uncore_read(&reader->uncore, &record->counts);
	record->end_ns = reader->uncore.read_at_ns;
	return uncore_traffic(reader->uncore.domain, &record->counts);
}

static uint64_t all_bytes(const struct traffic *traffic)
{
	return traffic->read_bytes + traffic->write_bytes + traffic->unsplit_bytes;
}

void read_period_tick(struct domain_reader *reader)
{
	struct mark before = reader->last_read, *now = &reader->last_read;
	uint64_t length_ns, bytes;

	if (!reader->in_read_period)
		return;
	now->traffic = read_period_read(reader);
	now->at_ns = reader->uncore.read_at_ns;
	length_ns = now->at_ns - before.at_ns;
	bytes = all_bytes(&now->traffic) - all_bytes(&before.traffic);
	reader->reads_in_frame++;
	/* The stub of a second at a read period's edge is no second's peak. */
	if (length_ns >= NS_PER_SECOND / 2)
		reader->peak_bytes_per_second =
			MAX(reader->peak_bytes_per_second,
			    (uint64_t)((double)bytes * 1e9 / (double)length_ns));
}

void read_period_end_interval(struct domain_reader *reader)
{
	const struct mark *from = &reader->last_frame;
	struct mark *to = &reader->last_read;
	struct dump_traffic frame;
	uint64_t busy_ns;

	if (!reader->in_read_period || to->at_ns == from->at_ns)
		return;
	busy_ns = busy_time_between(reader->busy_at_begin, procfs_busy_time(&reader->socket_cpus));
	to->busy_ns = MAX(from->busy_ns, busy_ns);
	reader->read_periods->record.busy_ns = to->busy_ns;
	frame = (struct dump_traffic){
		.key = reader->process_key,
		.domain = reader->index,
		.begin_us = from->at_ns / 1000,
		.length_us = to->at_ns / 1000 - from->at_ns / 1000,
		.read_bytes = to->traffic.read_bytes - from->traffic.read_bytes,
		.write_bytes = to->traffic.write_bytes - from->traffic.write_bytes,
		.unsplit_bytes = to->traffic.unsplit_bytes - from->traffic.unsplit_bytes,
		.peak_bytes_per_second =
			reader->reads_in_frame > 1 ? reader->peak_bytes_per_second : 0,
		.busy_ms = (to->busy_ns - from->busy_ns) / NS_PER_MS,
	};
	writer_thread_add_sample(reader->writer_thread, FRAME_TRAFFIC, &dump_traffic_layout,
				 &frame);
	reader->last_frame = *to;
	reader->peak_bytes_per_second = 0;
	reader->reads_in_frame = 0;
}

void read_period_end(struct domain_reader *reader)
{
	struct dump_counts *counts;

	if (!reader->in_read_period)
		return;
	counts = &reader->read_periods->record.counts;
	read_period_tick(reader);
	uncore_settle(&reader->uncore, counts);
	reader->last_read.traffic = uncore_traffic(reader->uncore.domain, counts);
	read_period_end_interval(reader);
	reader->in_read_period = false;
}

void read_period_forget_all(struct domain_reader *reader)
{
	read_period_end(reader);
	reader->read_periods = NULL;
	reader->read_period_count = 0;
}
