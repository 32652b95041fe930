/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The members never wait for each other. Each works without a pause, and records its work in 25 ms
 * slots of a common clock. So no barrier adds its cost, and no slow core holds back a fast one.
 */
#include "post/calibrate/team.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/cpulist.h"
#include "preload/common/support/alloc.h"

#define SLOT_NS (25 * NS_PER_MS)
/* The first slot only warms up: threads start, clocks rise and the cache fills with dirty lines. */
#define SLOTS_MIN 3
#define UNDISTURBED_SHARE 0.97
#define THREAD_STACK_BYTES (256 * 1024)

/*
 * The work between two reads of the clock. The size is no power of two, so that the streams within
 * a chunk do not map to the same cache sets.
 */
#define CHUNK_BYTES ((size_t)261 * STREAM_GRAIN)
#define CHUNK_ROUNDS 20000

struct slot {
	uint64_t work;
	uint64_t wall_ns;
	uint64_t cpu_ns;
};

struct member {
	unsigned int cpu;
	pthread_t thread;
	char *memory;
	size_t chunks;
	size_t next_chunk;

	const struct task *task;
	uint64_t start_ns;
	struct slot *slots;
	size_t slot_count;
};

/* Runs the function in every member at once. */
static int in_all_members(struct team *team, void *(*function)(void *member))
{
	size_t started = 1;
	int error = 0;

	while (started < team->size && !error) {
		struct member *member = &team->members[started];
		struct cpulist cpus = {};
		pthread_attr_t attributes;

		cpulist_add(&cpus, member->cpu);
		pthread_attr_init(&attributes);
		pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
		error = pthread_attr_setaffinity_np(&attributes, sizeof(cpus), (cpu_set_t *)&cpus);
		if (!error)
			error = pthread_create(&member->thread, &attributes, function, member);
		pthread_attr_destroy(&attributes);
		started += !error;
	}
	if (!error)
		function(&team->members[0]);
	for (size_t i = 1; i < started; i++)
		pthread_join(team->members[i].thread, NULL);
	return -error;
}

/* The first touch decides where a page lies. Some processors skip the transfer of zeros. */
static void *touch_memory(void *data)
{
	struct member *member = data;
	double *values = (double *)member->memory;

	for (size_t i = 0; i < member->chunks * CHUNK_BYTES / sizeof(double); i++)
		values[i] = 1.1;
	return NULL;
}

int team_form(struct team *team, const unsigned int *cpus, size_t size, uint64_t memory_bytes)
{
	size_t chunks = memory_bytes / size / CHUNK_BYTES + 1;
	struct cpulist first = {};

	*team = (struct team){ .size = size };
	team->members = NEW(&team->arena, struct member, size);
	for (size_t i = 0; i < size; i++) {
		void *memory = mmap(NULL, chunks * CHUNK_BYTES, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (memory == MAP_FAILED)
			return -errno;
		madvise(memory, chunks * CHUNK_BYTES, MADV_HUGEPAGE);
		team->members[i] =
			(struct member){ .cpu = cpus[i], .memory = memory, .chunks = chunks };
	}
	cpulist_add(&first, cpus[0]);
	if (sched_setaffinity(0, sizeof(first), (cpu_set_t *)&first) < 0)
		return -errno;
	return in_all_members(team, touch_memory);
}

void team_free(struct team *team)
{
	FOR_EACH(member, team->members, team->size)
		if (member->memory)
			munmap(member->memory, member->chunks * CHUNK_BYTES);
	arena_free(&team->arena);
	*team = (struct team){};
}

/* About a chunk's worth, or else once. */
static uint64_t sweep_cached(const struct member *member)
{
	size_t size = MIN(member->task->cached_bytes, member->chunks * CHUNK_BYTES);
	uint64_t done = 0;

	for (size_t swept = 0; swept < CHUNK_BYTES; swept += size)
		done += member->task->stream(member->memory, size);
	return done;
}

/*
 * Each task goes on where the last one stopped in memory, so that it starts on data that is not in
 * the cache.
 */
static void *work(void *data)
{
	struct member *member = data;
	const struct task *task = member->task;
	uint64_t now = clock_now(), cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	size_t index = 0, chunk = member->next_chunk;

	while (index < member->slot_count) {
		uint64_t began = now, cpu_before = cpu, done = 0;

		do {
			if (task->cached_bytes)
				done += sweep_cached(member);
			else if (task->stream)
				done += task->stream(member->memory +
							     chunk++ % member->chunks * CHUNK_BYTES,
						     CHUNK_BYTES);
			else
				done += task->peak(CHUNK_ROUNDS);
			now = clock_now();
		} while (now < member->start_ns + (index + 1) * SLOT_NS);
		cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		member->slots[index] = (struct slot){ done, now - began, cpu - cpu_before };
		index = (now - member->start_ns) / SLOT_NS;
	}
	member->next_chunk = chunk;
	return NULL;
}

/* The team's work per nanosecond in one slot; 0 if a member was preempted in it. */
static double rate_in_slot(const struct team *team, size_t index)
{
	double rate = 0;

	FOR_EACH(member, team->members, team->size) {
		const struct slot *slot = &member->slots[index];

		if ((double)slot->cpu_ns < UNDISTURBED_SHARE * (double)slot->wall_ns ||
		    slot->wall_ns < SLOT_NS * 3 / 4)
			return 0;
		rate += (double)slot->work / (double)slot->wall_ns;
	}
	return rate;
}

static int by_falling_rate(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a < b) - (a > b);
}

static struct outcome sum_up(struct team *team, size_t slot_count)
{
	double *rates = NEW(&team->arena, double, slot_count), per_cpu_ns = 0;
	size_t undisturbed = 0;
	uint64_t all_work = 0;

	for (size_t i = 1; i < slot_count; i++) {
		rates[undisturbed] = rate_in_slot(team, i);
		undisturbed += rates[undisturbed] > 0;
	}
	qsort(rates, undisturbed, sizeof(*rates), by_falling_rate);
	FOR_EACH(member, team->members, team->size) {
		uint64_t done = 0, cpu_ns = 0;

		FOR_EACH(slot, member->slots, slot_count) {
			done += slot->work;
			cpu_ns += slot->cpu_ns;
		}
		all_work += done;
		per_cpu_ns += (double)done / (double)MAX(cpu_ns, 1);
	}
	if (!undisturbed)
		return (struct outcome){ all_work, per_cpu_ns * NS_PER_SECOND, .disturbed = true,
					 .steadiness = 1 };
	return (struct outcome){ all_work, rates[0] * NS_PER_SECOND,
				 .steadiness = rates[(undisturbed - 1) / 2] / rates[0] };
}

int team_run(struct team *team, const struct task *task, struct outcome *outcome)
{
	size_t slot_count = MAX((size_t)(task->seconds * NS_PER_SECOND / SLOT_NS), SLOTS_MIN);
	uint64_t start_ns = clock_now();
	int err;

	FOR_EACH(member, team->members, team->size) {
		member->task = task;
		member->start_ns = start_ns;
		member->slots = NEW(&team->arena, struct slot, slot_count);
		member->slot_count = slot_count;
	}
	err = in_all_members(team, work);
	if (err == 0)
		*outcome = sum_up(team, slot_count);
	return err;
}
