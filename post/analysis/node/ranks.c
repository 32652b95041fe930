/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/node/ranks.h"

#include "post/analysis/node/thread_slots.h"
#include "preload/common/base/text.h"

/* The records of one process: more than one if it called exec. */
struct lineage {
	const struct record **records;
	size_t count;
	size_t thread_count;
};

static double seconds(uint64_t ns)
{
	return (double)ns / 1e9;
}

/*
 * Copies a text, or shares the previous row's if it is equal. It mostly is, and there are very many
 * rows.
 */
static const char *keep_text(struct arena *arena, const char *text, const char *neighbours)
{
	if (neighbours && text_equal(text, neighbours))
		return neighbours;
	return must_have(arena_strndup(arena, text, WIRE_TEXT_MAX));
}

static double useful_seconds(const struct dump_thread *thread)
{
	double mpi = seconds(thread->mpi_ns), waits = seconds(thread->wait_ns);

	if (thread->role == THREAD_MAIN)
		return MAX(seconds(thread->lifetime_ns) - mpi - waits, 0);
	if (thread->role == THREAD_OPENMP || thread->parallel_ns)
		return MAX(seconds(thread->parallel_ns) - waits - mpi +
				   seconds(thread->serial_mpi_ns),
			   0);
	/* We cannot see what any other thread waits for, so take its CPU time as useful. */
	return MAX(seconds(thread->cpu_ns) - mpi, 0);
}

static void add_thread(struct host_work *work, struct model_thread *thread,
		       const struct dump_thread *dumped, const struct event_map *event_map,
		       double window_begin, const char *neighbours_affinity)
{
	struct thread_detail *detail = (struct thread_detail *)thread->detail;

	if (!detail) {
		detail = must_have(arena_alloc(work->arena, 1,
					       sizeof(*detail) + event_map->derived_count *
									 sizeof(struct tally)));
		detail->event_map = event_map;
		detail->born = window_begin + seconds(dumped->born_ns);
		thread->detail = detail;
		thread->socket = dumped->socket;
	}
	thread->tid = dumped->tid;
	thread->role = dumped->role;
	thread->threads = MAX(dumped->threads, 1);
	thread->cpu = dumped->cpu;
	thread->socket = thread->socket == dumped->socket ? dumped->socket : -1;
	thread->affinity = keep_text(work->arena, dumped->affinity, neighbours_affinity);
	thread->seconds += seconds(dumped->lifetime_ns);
	thread->useful_seconds += useful_seconds(dumped);
	thread->mpi_seconds += seconds(dumped->mpi_ns);
	thread->wait_seconds += seconds(dumped->wait_ns);
	detail->cpu_seconds += seconds(dumped->cpu_ns);
	detail->parallel_seconds += seconds(dumped->parallel_ns);
	detail->serial_mpi_seconds += seconds(dumped->serial_mpi_ns);
	event_map_tally(event_map, &dumped->counts, detail->tallies);
	FOR_EACH(schedule, dumped->counts.schedules, dumped->counts.schedule_count)
		work->faults |= 1U << schedule->fault;
}

/*
 * Finds or adds the thread's row, and keeps the main thread first. After an exec the main thread
 * keeps its row, unless the plan has changed.
 */
static struct model_thread *row_for(struct model_rank *rank, const struct dump_thread *dumped,
				    const struct event_map *event_map)
{
	struct model_thread *first = rank->threads, *last = &rank->threads[rank->thread_count];

	if (dumped->role == THREAD_MAIN && rank->thread_count && first->role == THREAD_MAIN &&
	    first->detail->event_map == event_map)
		return first;
	rank->thread_count++;
	if (dumped->role != THREAD_MAIN || last == first)
		return last;
	*last = *first;
	*first = (struct model_thread){ 0 };
	return first;
}

static void add_threads(struct host_work *work, struct node_step *node_step,
			struct model_rank *rank, const struct record *record)
{
	const struct event_map *event_map = event_map_of(record, &work->event_maps, work->arena);
	const char *affinity = NULL;

	FOR_EACH(dumped, record->process.threads, record->process.thread_count) {
		struct model_thread *thread = row_for(rank, dumped, event_map);

		add_thread(work, thread, dumped, event_map, record->window.begin, affinity);
		affinity = thread->affinity;
		if (record->plan)
			mix_add_counts(&node_step->mix, record->plan, &dumped->counts);
		if (dumped->role == THREAD_MAIN) {
			rank->mpi_seconds += seconds(dumped->mpi_ns);
			rank->wait_seconds += seconds(dumped->wait_ns);
		}
	}
}

static void add_totals(const struct host *host, struct rank_detail *detail,
		       const struct record *record)
{
	const struct dump_process *process = &record->process;
	size_t sockets = record->plan ? MIN(record->plan->socket_count, process->socket_count) : 0;

	detail->window.end = MAX(detail->window.end, record->window.end);
	detail->unrecorded.mpi |= process->mpi_unrecorded;
	detail->unrecorded.openmp |= process->openmp_unrecorded;
	detail->mpi_init_seconds += seconds(process->mpi_init_ns);
	detail->mpi_finalize_seconds += seconds(process->mpi_finalize_ns);
	detail->peak_memory_bytes =
		MAX(detail->peak_memory_bytes, (double)process->peak_memory_bytes);
	FOR_EACH(thread, process->threads, process->thread_count)
		detail->cpu_seconds += seconds(thread->cpu_ns);
	for (size_t i = 0; i < sockets; i++) {
		int socket = host_socket_index(host, record->plan->sockets[i].id);

		if (socket >= 0)
			detail->socket_cpu_seconds[socket] += seconds(process->socket_cpu_ns[i]);
	}
	FOR_EACH(region, process->regions, process->region_count) {
		if (region->kind == REGION_OPENMP) {
			detail->mean_work_seconds += seconds(region->mean_work_ns);
			detail->longest_work_seconds += seconds(region->longest_work_ns);
		}
	}
}

/* Takes the rank and the size from MPI, or else from the launcher. */
static void set_rank_number(struct model_rank *rank, const struct dump_process *process)
{
	struct rank_detail *detail = rank_detail(rank);
	bool in_world = process->rank >= 0 && (uint32_t)process->rank < process->ranks;
	bool is_task = process->task >= 0 && (uint32_t)process->task < process->tasks;

	detail->uses_mpi = process->uses_mpi;
	detail->is_singleton = process->uses_mpi && process->ranks == 1 && process->tasks > 1;
	if (process->uses_mpi && in_world && !(detail->is_singleton && is_task)) {
		rank->rank = process->rank;
		detail->world = process->ranks;
	} else if (is_task) {
		rank->rank = process->task;
		detail->world = process->tasks;
	}
}

/* Of a process's records, the one that describes it: the last that used MPI, or else the last. */
static const struct dump_process *representative_of(const struct lineage *lineage)
{
	const struct dump_process *process = &lineage->records[0]->process;

	FOR_EACH(record, lineage->records, lineage->count)
		if ((*record)->process.uses_mpi || !process->uses_mpi)
			process = &(*record)->process;
	return process;
}

static void build_rank(struct host_work *work, struct node_step *node_step, struct model_rank *rank,
		       const struct lineage *lineage)
{
	const struct dump_process *process = representative_of(lineage);
	struct rank_detail *detail = NEW(work->arena, struct rank_detail, 1);

	detail->window = lineage->records[0]->window;
	detail->simulated = process->simulated;
	detail->socket_cpu_seconds = NEW(work->arena, double, work->host->socket_count);
	*rank = (struct model_rank){
		.node = &work->host->model,
		.pid = process->pid,
		.program = keep_text(work->arena, text_base_name(process->program),
				     rank > node_step->ranks ? rank[-1].program : NULL),
		/*
		 * If the program that it execs is not recorded, that is no work of the job's, and
		 * the rank is complete.
		 */
		.ending = process->ending == ENDING_EXEC ? ENDING_COMPLETE : process->ending,
		.threads = NEW(work->arena, struct model_thread, lineage->thread_count),
		.detail = detail,
	};
	set_rank_number(rank, process);
	FOR_EACH(record, lineage->records, lineage->count) {
		rank->seconds += spans_length(&(*record)->running);
		detail->suspended_seconds += spans_length(&(*record)->pauses);
		add_threads(work, node_step, rank, *record);
		add_totals(work->host, detail, *record);
	}
	rank->useful_seconds = MAX(rank->seconds - rank->mpi_seconds - rank->wait_seconds, 0);
	thread_slots_assign(work, rank);
}

static void add_to_signature(struct signature *signature, const struct model_rank *rank,
			     const struct dump_process *process)
{
	signature->threads += (uint64_t)rank->detail->slots;
	FOR_EACH(thread, rank->threads, rank->thread_count)
		signature->threads += thread->detail->has_slot ? 0 : thread->threads;
	signature->build +=
		hash_text(HASH_START, *process->build_id ? process->build_id
							 : text_base_name(process->program));
	signature->arguments += process->arguments_hash;
	signature->directory += hash_text(HASH_START, process->directory);
	FOR_EACH(call, process->calls, process->call_count) {
		signature->collective_calls += call->collective ? call->count : 0;
		signature->sent_bytes += call->bytes;
	}
	FOR_EACH(region, process->regions, process->region_count)
		signature->region_calls += region->calls;
}

bool rank_leads(const struct model_rank *rank, const struct model_rank *other)
{
	if (!other || rank->detail->uses_mpi != other->detail->uses_mpi)
		return !other || rank->detail->uses_mpi;
	if (rank->rank != other->rank)
		return rank->rank < other->rank;
	return rank->detail->cpu_seconds > other->detail->cpu_seconds;
}

void ranks_build(struct host_work *work, struct node_step *node_step, struct record **records,
		 size_t count)
{
	const struct dump_process *leader = &records[0]->process;
	struct map lineages = { 0 };
	bool any_mpi = false;

	FOR_EACH(record, records, count) {
		const struct dump_process *process = &(*record)->process;
		struct lineage *lineage =
			MAP_GET(&lineages, (process->lineage ?: process->key) ^ process->boot,
				struct lineage, work->scratch);

		*APPEND(work->scratch, lineage->records, lineage->count) = *record;
		lineage->thread_count += process->thread_count;
		any_mpi |= process->uses_mpi;
	}
	node_step->ranks = &work->host->ranks[work->host->rank_count];
	MAP_FOR_EACH(const struct lineage, lineage, &lineages) {
		struct model_rank *rank = &node_step->ranks[node_step->rank_count++];
		const struct dump_process *process = representative_of(lineage);

		build_rank(work, node_step, rank, lineage);
		if (process->uses_mpi == any_mpi)
			add_to_signature(&node_step->signature, rank, process);
		if (rank_leads(rank, node_step->leader)) {
			node_step->leader = rank;
			leader = process;
		}
	}
	work->host->rank_count += node_step->rank_count;
	node_step->command = keep_text(work->arena, leader->command, NULL);
	node_step->directory = keep_text(work->arena, leader->directory, NULL);
	node_step->mpi_library = keep_text(work->arena, leader->mpi_library, NULL);
	node_step->build_id = keep_text(work->arena, leader->build_id, NULL);
	node_step->arguments_hash = leader->arguments_hash;
	FOR_EACH(input, leader->inputs, leader->input_count)
		*APPEND(work->arena, node_step->inputs, node_step->input_count) =
			(struct dump_input){ keep_text(work->arena, input->name, NULL),
					     input->bytes, input->hash };
}

void thread_add_amounts(const struct model_thread *thread, struct amounts *amounts)
{
	const struct thread_detail *detail = thread->detail;

	event_map_add_amounts(detail->event_map, detail->tallies, detail->cpu_seconds, amounts);
}

double rank_serial_seconds(const struct model_rank *rank)
{
	double serial = rank->seconds;

	FOR_EACH(thread, rank->threads, rank->thread_count)
		if (thread->role == THREAD_MAIN)
			serial -= thread->detail->parallel_seconds +
				  thread->detail->serial_mpi_seconds;
	return MAX(serial, 0);
}
