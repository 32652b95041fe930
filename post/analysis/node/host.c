/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/node/host.h"

#include "post/analysis/code/calls.h"
#include "post/analysis/code/regions.h"
#include "post/analysis/common/warnings.h"
#include "post/analysis/node/footprint.h"
#include "post/analysis/node/placement.h"
#include "post/analysis/node/ranks.h"
#include "post/analysis/node/sockets.h"
#include "post/analysis/node/timeline.h"
#include "post/model/reasons.h"
#include "preload/common/base/text.h"

static struct dump_job copy_identity(const struct dump_job *job, struct arena *arena)
{
	size_t size = wire_encode(&dump_job_layout, job, NULL, 0);
	AUTO_FREE void *encoded = must_have(malloc(size));
	struct dump_job copy;

	wire_encode(&dump_job_layout, job, encoded, size);
	must_have(wire_decode(&dump_job_layout, &copy, encoded, size, arena) < 0 ? NULL : &copy);
	return copy;
}

static void pass_on_notes(struct host_work *work, const struct note *notes, size_t count,
			  struct map *seen)
{
	FOR_EACH(note, notes, count) {
		bool *said =
			MAP_GET(seen, hash_text(HASH_START, note->message), bool, work->scratch);

		if (!*said)
			warnings_add(&work->host->warnings, work->arena, note->code, "%s",
				     note->message);
		*said = true;
	}
}

static void add_node_step(struct host_work *work, struct record **records, size_t count,
			  struct map *seen_notes)
{
	struct host *host = work->host;
	struct node_step *node_step = &host->node_steps[host->node_step_count++];
	const struct plan *last_plan = NULL;

	node_step->host = host;
	node_step->id = FORMAT(work->arena, "%s", records[0]->process.job.step);
	node_step->restarts = records[0]->process.job.restarts;
	ranks_build(work, node_step, records, count);
	FOR_EACH(item, records, count) {
		const struct record *record = *item;
		const struct dump_process *process = &record->process;

		FOR_EACH(span, record->running.items, record->running.count)
			spans_add(&node_step->windows, *span, work->arena);
		host->suspended_seconds =
			MAX(host->suspended_seconds, spans_length(&record->pauses));
		calls_add(work, process);
		pass_on_notes(work, process->notes, process->note_count, seen_notes);
		if (record->plan && record->plan != last_plan)
			pass_on_notes(work, record->plan->notes, record->plan->note_count,
				      seen_notes);
		last_plan = record->plan;
		if (work->entries) {
			regions_add(work, node_step, record);
			profile_sums_add(work->entries, process);
		}
	}
	spans_unite(&node_step->windows);
	FOR_EACH(window, node_step->windows.items, node_step->windows.count)
		spans_add(&host->windows, *window, work->arena);
}

static void add_node_steps(struct host_work *work, size_t node_step_count)
{
	struct record **records = work->records->items;
	struct host *host = work->host;
	struct map seen_notes = { 0 };

	host->node_steps = NEW(work->arena, struct node_step, node_step_count);
	host->ranks = NEW(work->arena, struct model_rank, work->records->count);
	for (size_t first = 0, end = 0; first < work->records->count; first = end) {
		while (end < work->records->count && record_same_step(records[first], records[end]))
			end++;
		if (host_wants(work, records[first]))
			add_node_step(work, &records[first], end - first, &seen_notes);
	}
	spans_unite(&host->windows);
}

static void add_thread_events(struct host_work *work)
{
	FOR_EACH(rank, work->host->ranks, work->host->rank_count)
		FOR_EACH(thread, rank->threads, rank->thread_count)
			event_map_add_events(thread->detail->event_map, thread->detail->tallies,
					     thread->detail->cpu_seconds, &work->host->events,
					     work->arena);
}

static void warn_of_faults(struct host_work *work)
{
	FOR_EACH(domain, work->domains, work->domain_count)
		work->faults |= 1U << domain->fault;
	/* Nearly every job has a trace of these. Where it is more, the figures give them as
	 * reasons. */
	work->faults &= ~(1U << FAULT_UNTRANSLATED | 1U << FAULT_NO_BURST);
	for (int fault = FAULT_NONE + 1; fault < FAULT_COUNT; fault++)
		if (work->faults >> fault & 1)
			warnings_add(&work->host->warnings, work->arena, why_fault(fault)->reason,
				     "Some counts on %s are missing. %s %s", work->host->model.host,
				     why_fault(fault)->cause, why_fault(fault)->fix);
}

static void set_node(struct host_work *work)
{
	struct host *host = work->host;
	struct model_node *node = &host->model;
	struct model_rank **ranks = NEW(work->scratch, struct model_rank *, host->rank_count);
	struct figure elapsed = time_figure(spans_length(&host->windows), host->simulated);

	node->processor = node->plan ? node->plan->processor : "";
	node->elapsed_seconds = spans_length(&host->windows);
	node->sockets = NEW(work->arena, struct model_socket *, host->socket_count);
	FOR_EACH(socket, host->sockets, host->socket_count)
		node->sockets[node->socket_count++] = &socket->model;
	metrics_from_amounts(&node->metrics, &host->amounts, &elapsed, 1);
	for (size_t i = 0; i < host->rank_count; i++)
		ranks[i] = &host->ranks[i];
	node->metrics.of[METRIC_PEAK_MEMORY_BYTES] = footprint_of(ranks, host->rank_count, 1);
}

bool host_analyse(struct host_work *work)
{
	const struct record *last = NULL;
	struct host *host = work->host;
	size_t node_step_count = 0;

	FOR_EACH(record, work->records->items, work->records->count) {
		FOR_EACH(span, (*record)->running.items, (*record)->running.count)
			spans_add(&work->all_windows, *span, work->scratch);
		if (host_wants(work, *record)) {
			node_step_count += !last || !record_same_step(last, *record);
			last = *record;
		}
	}
	if (!last)
		return false;
	spans_unite(&work->all_windows);
	work->domain_count = read_periods_resolve(work->records, &work->domains);

	host->model.host = FORMAT(work->arena, "%s", last->process.host);
	host->simulated = last->process.simulated;
	host->identity = copy_identity(&last->process.job, work->arena);
	host->epoch = work->records->epoch;
	sockets_list(work);
	add_node_steps(work, node_step_count);
	timeline_begin_host(work);
	sockets_measure_host(work);
	FOR_EACH(node_step, host->node_steps, host->node_step_count) {
		if (host->node_step_count == 1)
			node_step->amounts = host->amounts;
		else
			sockets_measure_node_step(work, node_step);
	}
	add_thread_events(work);
	set_node(work);
	timeline_finish_host(work);
	placement_examine(work);
	warn_of_faults(work);
	return true;
}
