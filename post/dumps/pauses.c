/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/dumps/pauses.h"

/* The disjoint parts of a thread's life. */
enum part {
	SERIAL_WORK,
	SERIAL_MPI,
	PARALLEL_WORK,
	PARALLEL_MPI,
	WAITING,
	PART_COUNT,
};

static uint64_t less(uint64_t ns, uint64_t amount)
{
	return ns - MIN(ns, amount);
}

/*
 * A thread spends a whole pause in one part, which must then be at least that long. If several are,
 * they share it in proportion.
 */
static void take_from_parts(uint64_t parts[PART_COUNT], uint64_t pause_ns)
{
	double able = 0;

	FOR_EACH(part, parts, PART_COUNT)
		able += *part >= pause_ns ? (double)*part : 0;
	FOR_EACH(part, parts, PART_COUNT)
		if (*part >= pause_ns && able > 0)
			*part = less(*part, (uint64_t)((double)pause_ns * ((double)*part / able)));
}

static void take_from_thread(struct dump_thread *thread, uint64_t pause_ns)
{
	uint64_t parallel_mpi_ns = less(thread->mpi_ns, thread->serial_mpi_ns);
	uint64_t parts[PART_COUNT] = {
		[SERIAL_WORK] =
			less(thread->lifetime_ns, thread->parallel_ns + thread->serial_mpi_ns),
		[SERIAL_MPI] = thread->serial_mpi_ns,
		[PARALLEL_WORK] = less(thread->parallel_ns, thread->wait_ns + parallel_mpi_ns),
		[PARALLEL_MPI] = parallel_mpi_ns,
		[WAITING] = thread->wait_ns,
	};

	take_from_parts(parts, pause_ns);
	thread->lifetime_ns = less(thread->lifetime_ns, pause_ns);
	thread->serial_mpi_ns = parts[SERIAL_MPI];
	thread->mpi_ns = parts[SERIAL_MPI] + parts[PARALLEL_MPI];
	thread->wait_ns = parts[WAITING];
	thread->parallel_ns = MIN(thread->parallel_ns,
				  parts[PARALLEL_WORK] + parts[PARALLEL_MPI] + parts[WAITING]);
}

/* A call or a region must hold the pause if it is longer than all the time beside that. */
static void take_from_time(uint64_t *ns, uint64_t pause_ns, uint64_t other_ns)
{
	if (*ns >= pause_ns && *ns > other_ns)
		*ns -= pause_ns;
}

/* The pause begins so long into a window of this length, both without the earlier pauses. */
static void take_from_totals(struct dump_process *process, uint64_t at_ns, uint64_t pause_ns,
			     uint64_t window_ns)
{
	uint64_t other_ns = less(window_ns, pause_ns);

	FOR_EACH(thread, process->threads, process->thread_count) {
		if (thread->born_ns > at_ns)
			thread->born_ns = less(thread->born_ns, pause_ns);
		else if (thread->threads <= 1 &&
			 thread->born_ns + thread->lifetime_ns > at_ns + pause_ns / 2)
			take_from_thread(thread, pause_ns);
	}
	FOR_EACH(call, process->calls, process->call_count)
		take_from_time(&call->time_ns, pause_ns, other_ns);
	FOR_EACH(region, process->regions, process->region_count) {
		take_from_time(&region->time_ns, pause_ns, other_ns);
		take_from_time(&region->counted_time_ns, pause_ns, other_ns);
		take_from_time(&region->mean_work_ns, pause_ns, other_ns);
		take_from_time(&region->longest_work_ns, pause_ns, other_ns);
	}
}

static uint64_t nanoseconds(double seconds)
{
	return (uint64_t)MIN(seconds * 1e9, 0x1p63);
}

void record_take_out_pauses(struct record *record, struct arena *arena)
{
	struct dump_process *process = &record->process;
	struct span rest = record->window;
	double ran = 0;

	FOR_EACH(dumped, process->pauses, process->pause_count) {
		struct span pause =
			span_common(rest, (struct span){ record_time(record, dumped->begin_ns),
							 record_time(record, dumped->end_ns) });

		if (span_length(pause) <= 0)
			continue;
		take_from_totals(process, nanoseconds(ran + pause.begin - rest.begin),
				 nanoseconds(span_length(pause)),
				 nanoseconds(ran + span_length(rest)));
		spans_add(&record->pauses, pause, arena);
		spans_add(&record->running, (struct span){ rest.begin, pause.begin }, arena);
		ran += pause.begin - rest.begin;
		rest.begin = pause.end;
	}
	spans_add(&record->running, rest, arena);
}
