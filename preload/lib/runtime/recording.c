/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/runtime/recording.h"

#include <sched.h>

#include "preload/common/base/maps.h"
#include "preload/common/base/text.h"
#include "preload/common/settings/words.h"
#include "preload/lib/api/gaps.h"
#include "preload/lib/bind/objects.h"
#include "preload/lib/os/procfs.h"
#include "preload/lib/os/ticks.h"

/* The key is in every sample. These bits take six bytes there, and still tell a node's processes
 * apart. */
#define KEY_MASK ((UINT64_C(1) << 42) - 1)
#define TRIAL_NS NS_PER_SECOND
#define NOTES_MAX 64
#define NOTE_BYTES_MAX 1024

atomic_bool runtime_recording;

/* The encoded plan stays as the probe made it, for the node's other processes to get. */
static bool amend_plan(struct recording *recording)
{
	const struct origin *origin = recording->origin;
	bool is_amended = false;

	FOR_EACH(source, sources_first(), sources_count())
		if ((*source)->amend_plan)
			is_amended |=
				(*source)->amend_plan(&recording->planning.plan, &origin->settings,
						      &origin->launch, &recording->arena);
	return is_amended;
}

static uint64_t hash_plan(const struct plan *plan, struct arena *arena)
{
	size_t size = wire_encode(&plan_layout, plan, NULL, 0);
	void *encoded = arena_alloc(arena, size, 1);

	return encoded ? hash_bytes(HASH_START, encoded,
				    wire_encode(&plan_layout, plan, encoded, size))
		       : 0;
}

static void obtain_plan(struct recording *recording)
{
	const struct origin *origin = recording->origin;
	struct planning *planning = &recording->planning;
	struct writer_thread *writer = &recording->writer;
	bool is_amended;

	if (planning_ask_sources(planning, &recording->arena)) {
		planning->is_first = origin->launch.local_task <= 0;
	} else if (recording->has_own_table) {
		watch_start(&recording->watch, &recording->mailbox);
		planning_obtain(planning, origin, &recording->watch, &recording->arena);
	} else {
		planning_give_up(
			planning, "seccomp",
			"close_range() and unshare() are both refused, so counters cannot be kept apart from the program's descriptors",
			"Allow either in the container's seccomp profile.", &recording->arena);
		planning->is_first = origin->launch.local_task <= 0;
	}
	is_amended = amend_plan(recording);
	recording->process.plan_id =
		is_amended ? hash_plan(&planning->plan, &recording->scratch)
			   : hash_bytes(HASH_START, planning->encoded, planning->encoded_size);
	recording->process.simulated = planning->plan.simulated_cache_bytes != 0;
	recording->warning = planning->warning;
	recording->speaks_for_node = planning->is_first;

	/* A copy or two in each dump survives a damaged frame; one for each rank would be waste. */
	frame_buffer_add(&writer->preamble, FRAME_PLAN, &plan_layout, &planning->plan);
	writer->preamble_is_due = is_amended || planning->is_first || planning->warning ||
				  origin->launch.local_task < 2;
}

static void lead_own_socket(struct recording *recording)
{
	struct thread_place place;
	int socket;

	if (!placement_find_thread(recording->pid, &place))
		return;
	socket = placement_socket_of_cpu(&recording->thread_list.context.placement, place.cpu);
	if (socket >= 0)
		election_lead_socket(&recording->election,
				     recording->planning.plan.sockets[socket].id);
}

void recording_prepare(struct recording *recording)
{
	const struct plan *plan = &recording->planning.plan;
	struct dump_process *process = &recording->process;
	uint64_t now = clock_now();

	if (recording->is_prepared)
		return;
	recording->is_prepared = true;
	ticks_start();
	process->pid = (uint32_t)recording->pid;
	process->lineage = procfs_lineage();
	process->key = hash_bytes(process->lineage, &now, sizeof(now)) >> 16 & KEY_MASK;

	if (recording->origin->keeps_evidence && recording->has_own_table)
		inputs_watch(&recording->inputs, &recording->origin->process, &recording->arena);
	obtain_plan(recording);
	thread_list_init(&recording->thread_list, plan, &recording->origin->settings,
			 &recording->arena);
	election_init(&recording->election, recording->origin, &recording->watch,
		      domain_sources_all(),
		      &(struct domain_context){ .plan = plan,
						.settings = &recording->origin->settings,
						.watch = &recording->watch,
						.process_key = process->key,
						.arena = &recording->arena,
						.add_frame = writer_thread_add_frame,
						.sink = &recording->writer });
	lead_own_socket(recording);
	thread_list_sweep(&recording->thread_list);
	recording->has_counters = plan_has_thread_counts(plan) || plan->domain_count;
}

void recording_open_window(struct recording *recording)
{
	struct dump_process *process = &recording->process;

	recording_prepare(recording);
	recording->self_start = (struct self_start){ 0 };
	if (recording->window != WINDOW_AHEAD)
		return;
	election_set_window(&recording->election, WINDOW_OPEN);
	process->begin_ns = process->end_ns = thread_list_begin(&recording->thread_list);
	process->begin_wall_ns = clock_ns(CLOCK_REALTIME) - (clock_now() - process->begin_ns);
	recording->interval_began_wall_ns = process->begin_wall_ns;
	recording->sampled = (struct dump_sample){ .begin_ms = process->begin_ns / NS_PER_MS };
	recording->window = WINDOW_OPEN;
	runtime_recording = true;
}

void recording_take_back_window(struct recording *recording)
{
	recording->self_start = (struct self_start){ 0 };
	if (recording->window != WINDOW_OPEN)
		return;
	runtime_recording = false;
	recording->window = WINDOW_AHEAD;
	election_set_window(&recording->election, WINDOW_AHEAD);
}

static void add_sample(struct recording *recording)
{
	const struct plan *plan = &recording->planning.plan;
	const struct dump_sample *before = &recording->sampled;
	uint64_t values[PLAN_THREAD_EVENTS_MAX] = { 0 };
	struct dump_counts sum = { values, plan->thread_event_count };
	struct dump_sample now = {
		.begin_ms = recording->process.end_ns / NS_PER_MS,
		.mpi_ms = MAX(before->mpi_ms, thread_list_main_mpi_ns() / NS_PER_MS),
	};
	double bytes = 0; /* some events have negative weights */

	thread_list_sum(&recording->thread_list, &sum);
	for (size_t i = 0; i < plan->thread_event_count; i++) {
		const struct plan_event *event = &plan->thread_events[i];
		double amount = (double)values[i] * event->weight;

		if (event->role == ROLE_FLOPS)
			now.flops += (uint64_t)amount;
		else if (plan->groups[event->group].is_estimate ? event->role == ROLE_TIMELINE_BYTES
								: event_counts_bytes(event))
			bytes += amount;
	}
	/* An estimate can fall. */
	now.flops = MAX(now.flops, before->flops);
	now.bytes = MAX((uint64_t)MAX(bytes, 0), before->bytes);
	if (now.begin_ms == before->begin_ms)
		return;
	writer_thread_add_frame(&recording->writer, FRAME_SAMPLE, &dump_sample_layout,
				&(struct dump_sample){ .key = recording->process.key,
						       .begin_ms = before->begin_ms,
						       .length_ms = now.begin_ms - before->begin_ms,
						       .flops = now.flops - before->flops,
						       .bytes = now.bytes - before->bytes,
						       .mpi_ms = now.mpi_ms - before->mpi_ms });
	recording->sampled = now;
}

/* MPI_Abort may end in exit(), or return as MPICH 5's does, and let the rank run on for a while. */
void recording_note_ending(struct recording *recording, enum ending ending)
{
	if (recording->process.ending != ENDING_ABORT)
		recording->process.ending = ending;
}

/* A library that the loader never showed us is in another namespace, and has no hooks. */
static bool look_for_unhooked(const struct mapping *mapping, void *unused)
{
	if (!mapping->executable || objects_find(mapping->start))
		return false;
	if (word_patterns_match("libmpi.so* libmpich.so* libmpi_abi.so*", mapping->path))
		gap_report(GAP_MPI_NOT_HOOKED);
	if (word_patterns_match("libgomp*.so* libomp.so* libomp-* libiomp5*", mapping->path))
		gap_report(GAP_OPENMP_NOT_HOOKED);
	return false;
}

void recording_close_window(struct recording *recording, enum ending ending, uint64_t end_ns)
{
	if (recording->window != WINDOW_OPEN)
		return;
	runtime_recording = false;
	recording->window = WINDOW_PAST;
	recording->process.end_ns = MAX(end_ns, recording->process.end_ns);
	recording_note_ending(recording, ending);
	election_set_window(&recording->election, WINDOW_PAST);
	thread_list_end(&recording->thread_list, recording->process.end_ns);
	add_sample(recording);
	maps_for_each(look_for_unhooked, NULL);
	inputs_end(&recording->inputs);
}

void recording_tick(struct recording *recording, bool ends_interval)
{
	bool is_open = recording->window == WINDOW_OPEN;

	election_tick(&recording->election, ends_interval);
	if (is_open) {
		recording->process.end_ns = clock_now();
		thread_list_tick(&recording->thread_list);
	}
	if (is_open && ends_interval)
		add_sample(recording);
	if (ends_interval)
		recording_publish(recording);
}

static int32_t add_object(struct totals *totals, const char *path, const char *build_id)
{
	struct dump_process *process = totals->process;
	size_t count = process->object_count;
	struct dump_object object = { path, build_id }, *list;

	if (!path || !build_id || count == DUMP_OBJECTS_MAX)
		return -1;
	FOR_EACH(known, process->objects, count)
		if (dump_object_equal(known, &object))
			return (int32_t)(known - process->objects);
	list = arena_make_room(totals->arena, process->objects, count, sizeof(*list));
	if (!list)
		return -1;
	list[count] = object;
	process->objects = list;
	return (int32_t)process->object_count++;
}

static void add_note(struct totals *totals, const char *code, const char *message)
{
	struct dump_process *process = totals->process;

	if (process->notes && process->note_count < NOTES_MAX)
		process->notes[process->note_count++] =
			(struct note){ code,
				       arena_strndup(totals->arena, message, NOTE_BYTES_MAX) };
}

/* Collects everybody's part of the process's totals. They last until the next call. */
static void gather_totals(struct recording *recording, struct dump_process *process)
{
	struct totals totals = { process, &recording->scratch, add_object, add_note };
	const char *warning = recording->origin->settings.warning;
	struct object *program = objects_program();

	arena_reset(&recording->scratch);
	recording->process.peak_memory_bytes =
		MAX(recording->process.peak_memory_bytes, procfs_peak_memory_bytes());
	*process = recording->process;
	process->notes = ARENA_NEW(totals.arena, struct note, NOTES_MAX);
	if (warning)
		add_note(&totals, "bad_setting", warning);
	process->usage.met_denormals = recording->met_denormals;
	process->build_id = program ? object_file(program)->build_id : "";
	thread_list_describe(&recording->thread_list, &totals, process->end_ns);
	election_describe(&recording->election, &totals);
	RECORDERS_CALL(describe, &totals);
	gaps_describe(&totals);
	inputs_describe(&recording->inputs, &totals);
}

static bool has_earned_its_record(const struct recording *recording)
{
	return clock_ns(CLOCK_PROCESS_CPUTIME_ID) >= REAL_WORK_NS ||
	       recording->process.end_ns - recording->process.begin_ns >= TRIAL_NS ||
	       election_was_followed(&recording->election);
}

void recording_publish(struct recording *recording)
{
	struct dump_process totals;

	recording->published_stamp = recording->election.stamp;
	if (recording->window == WINDOW_AHEAD ||
	    (!recording->is_kept && !has_earned_its_record(recording)))
		return;
	recording->is_kept = true;
	/* CPU time in MPI_Finalize is the job's too, or it would look like another job's on the
	 * socket. */
	if (recording->window == WINDOW_OPEN || !recording->process.mpi_finalize_ns)
		placement_charge_rest(&recording->thread_list.context.placement);
	recording->process.sequence++;
	gather_totals(recording, &totals);
	if (recording->origin->keeps_evidence)
		kept_builds_add(&recording->writer.builds, &totals, &recording->arena);
	writer_thread_post(&recording->writer, &totals, totals.ending != ENDING_NONE);
}
