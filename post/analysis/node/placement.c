/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/node/placement.h"

#include <math.h>

#include "post/analysis/common/warnings.h"
#include "post/analysis/node/sockets.h"
#include "preload/common/base/cpulist.h"
#include "preload/common/base/text.h"

/* A thread's affinity as a set of cores. Each core is named by its first CPU. */
struct affinity {
	struct cpulist cores;
	uint64_t key; /* equal for equal cores; 0 until it is worked out */
	unsigned int core_count;
	unsigned int socket_count;
};

/* A set of cores, and the thread slots of all threads that are bound to exactly that set. */
struct core_set {
	const char *affinity;
	unsigned int cores;
	double slots;
};

struct cpu_layout {
	const struct host_work *work;
	struct map affinities;	 /* of struct affinity: a cache, by the text of the CPU list */
	struct cpulist *sockets; /* the cores of each */
	struct cpulist used;
	unsigned int cores;
	unsigned int cpus;
};

static struct cpulist cores_of(const struct plan *plan, const char *text, unsigned int *cpu_count)
{
	struct cpulist cpus, cores = { 0 };

	if (cpulist_parse(&cpus, text) < 0)
		return cores;
	for (int cpu = -1; (cpu = cpulist_next(&cpus, cpu)) >= 0; ++*cpu_count)
		cpulist_add(&cores, (size_t)cpu < plan->cpu_count
					    ? (unsigned int)plan->core_of_cpu[cpu]
					    : (unsigned int)cpu);
	return cores;
}

static unsigned int count_common(const struct cpulist *a, const struct cpulist *b)
{
	unsigned int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(a->words); i++)
		if (a->words[i] & b->words[i])
			count += (unsigned int)__builtin_popcountll(a->words[i] & b->words[i]);
	return count;
}

static uint64_t key_of(const struct cpulist *cores)
{
	uint64_t key = HASH_START;

	for (size_t i = 0; i < ARRAY_SIZE(cores->words); i++)
		if (cores->words[i])
			key = hash_bytes(key + i, &cores->words[i], sizeof(cores->words[i]));
	return key ?: HASH_START;
}

static const struct affinity *affinity_of(struct cpu_layout *layout, const char *text)
{
	const struct host *host = layout->work->host;
	struct affinity *affinity = MAP_GET(&layout->affinities, hash_text(HASH_START, text),
					    struct affinity, layout->work->scratch);
	unsigned int cpus = 0;

	if (affinity->key)
		return affinity;
	affinity->cores = cores_of(host->model.plan, text, &cpus);
	affinity->key = key_of(&affinity->cores);
	affinity->core_count = count_common(&affinity->cores, &affinity->cores);
	FOR_EACH(socket, layout->sockets, host->socket_count)
		affinity->socket_count += count_common(&affinity->cores, socket) > 0;
	for (size_t i = 0; i < ARRAY_SIZE(layout->used.words); i++)
		layout->used.words[i] |= affinity->cores.words[i];
	return affinity;
}

/*
 * A thread with a slot wants a core for its share of the window. Any other wants one only while it
 * runs.
 */
static double core_seconds_wanted(const struct model_rank *rank, const struct model_thread *thread)
{
	const struct thread_detail *detail = thread->detail;

	return detail->has_slot ? detail->slots * rank->seconds : detail->cpu_seconds;
}

static void warn_of_crowding(struct host_work *work, struct cpu_layout *layout,
			     const struct node_step *node_step)
{
	double elapsed = spans_length(&node_step->windows), slots = 0;
	const struct core_set *worst = NULL;
	struct map core_sets = { 0 };

	FOR_EACH(rank, node_step->ranks, node_step->rank_count) {
		/* A wrapper beside MPI ranks only waits for them. */
		if (node_step->leader->detail->uses_mpi && !rank->detail->uses_mpi)
			continue;
		FOR_EACH(thread, rank->threads, rank->thread_count) {
			const struct affinity *affinity = affinity_of(layout, thread->affinity);
			struct core_set *core_set =
				MAP_GET(&core_sets, affinity->key, struct core_set, work->scratch);

			core_set->cores = affinity->core_count;
			core_set->affinity = thread->affinity;
			core_set->slots += core_seconds_wanted(rank, thread) / elapsed;
			slots += core_seconds_wanted(rank, thread) / elapsed;
		}
	}
	MAP_FOR_EACH(const struct core_set, core_set, &core_sets)
		if (core_set->cores && round(core_set->slots) > core_set->cores &&
		    (!worst || core_set->slots / core_set->cores > worst->slots / worst->cores))
			worst = core_set;
	if (worst && worst->cores < layout->cores &&
	    (round(slots) <= layout->cores || core_sets.count == 1)) {
		work->host->model.crowding =
			(struct model_crowding){ round(worst->slots), worst->cores, true };
		warnings_add(
			&work->host->warnings, work->arena, "threads_share_core",
			"On %s, %s shared %s (CPUs %s) while the job left others idle. Give each rank a core for each thread: 'srun --cpus-per-task=N', or 'mpirun --map-by slot:PE=N'.",
			work->host->model.host, quantity_of(round(worst->slots), "thread").text,
			quantity_of(worst->cores, "core").text, worst->affinity);
	} else if (round(slots) > layout->cpus) {
		work->host->model.crowding = (struct model_crowding){ round(slots), layout->cpus };
		warnings_add(
			&work->host->warnings, work->arena, "oversubscribed",
			"On %s, %s took turns on %s. Start fewer ranks, or lower OMP_NUM_THREADS.",
			work->host->model.host, quantity_of(round(slots), "thread").text,
			quantity_of(layout->cpus, "CPU").text);
	}
}

/* A rank that is alone on its node may rightly be unbound, so this takes at least two. */
static void warn_of_unbound_ranks(struct host_work *work, struct cpu_layout *layout,
				  const struct node_step *node_step)
{
	size_t ranks = 0, unbound = 0;

	FOR_EACH(rank, node_step->ranks, node_step->rank_count) {
		const struct affinity *affinity;

		if (!rank->detail->uses_mpi || !rank->thread_count ||
		    (rank->detail->world < 2 && !rank->detail->is_singleton))
			continue;
		affinity = affinity_of(layout, rank->threads->affinity);
		ranks++;
		unbound += affinity->socket_count > 1 ||
			   (affinity->core_count >= layout->cores && layout->cores > 1);
	}
	if (ranks > 1 && unbound)
		warnings_add(
			&work->host->warnings, work->arena, "unbound_ranks",
			"On %s, %zu of %zu ranks were not bound, and could move away from their caches and memory. Bind them: 'srun --cpu-bind=cores', or 'mpirun --bind-to core'.",
			work->host->model.host, unbound, ranks);
}

static uint32_t whole_cores(double slots, unsigned int allowed)
{
	return (uint32_t)MIN(MAX(round(slots), 1), allowed);
}

/* The job's cores are those that it was allowed to run on, but no more than it had threads for. */
static void count_job_cores(struct host *host, struct cpu_layout *layout)
{
	double *slots = NEW(layout->work->scratch, double, host->socket_count), all_slots = 0;
	double elapsed = spans_length(&host->windows);
	unsigned int allowed = 0;

	FOR_EACH(rank, host->ranks, host->rank_count) {
		FOR_EACH(thread, rank->threads, rank->thread_count) {
			double wanted =
				elapsed > 0 ? core_seconds_wanted(rank, thread) / elapsed : 1;

			if (host->socket_count)
				affinity_of(layout, thread->affinity);
			for (size_t i = 0; i < host->socket_count; i++)
				slots[i] += wanted * thread_share_of_socket(host, rank, thread, i);
			all_slots += wanted;
		}
	}
	for (size_t i = 0; i < host->socket_count; i++) {
		unsigned int here = count_common(&layout->used, &layout->sockets[i]);

		if (slots[i] > 0.05 * MIN(all_slots, 1))
			host->sockets[i].model.job_cores =
				whole_cores(slots[i], here ?: host->sockets[i].model.cores);
		allowed += host->sockets[i].model.job_cores;
	}
	host->model.job_cores = whole_cores(all_slots, allowed ?: CPULIST_MAX);
}

void placement_examine(struct host_work *work)
{
	struct host *host = work->host;
	struct cpu_layout layout = {
		.work = work,
		.sockets = NEW(work->scratch, struct cpulist, host->socket_count),
	};

	for (size_t i = 0; i < host->socket_count; i++) {
		layout.sockets[i] = cores_of(host->model.plan, host->sockets[i].cpus, &layout.cpus);
		layout.cores += cpulist_count(&layout.sockets[i]);
		host->model.cores += host->sockets[i].model.cores;
	}
	count_job_cores(host, &layout);
	FOR_EACH(node_step, host->node_steps, host->node_step_count) {
		if (layout.cores && spans_length(&node_step->windows) > 0) {
			warn_of_crowding(work, &layout, node_step);
			warn_of_unbound_ranks(work, &layout, node_step);
		}
	}
}
