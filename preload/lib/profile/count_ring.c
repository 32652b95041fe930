/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/profile/count_ring.h"

#include <sys/ioctl.h>
#include <sys/mman.h>

/* It is locked memory, like the ring of the stacks, and so is kept small. */
#define DATA_BYTES ((size_t)32 << 10)
/* Enough to get out of libc, to the function that called it. */
#define STACK_BYTES 512
#define REGISTER_COUNT __builtin_popcountll(RING_REGISTERS)
/* The registers' ABI, the registers, and the stack between its two sizes. */
#define FRAME_WORDS (1 + REGISTER_COUNT + 2 + STACK_BYTES / sizeof(uint64_t))
#define USUAL_RECORD_BYTES 800
/*
 * Counts are scaled by how much their group has run over about so many samples. By its own times,
 * the one interval that holds a pause would stand for all of the pause.
 */
#define SCALING_SAMPLES 64.0

struct count_record {
	struct perf_event_header header;
	uint64_t id;
	uint64_t value_count;
	uint64_t enabled_ns;
	uint64_t running_ns;
	/* The leader's value, those of the plan's events, and then the frame. */
	uint64_t words[1 + PLAN_THREAD_EVENTS_MAX + FRAME_WORDS];
};

static int count_of(const struct plan_event *event)
{
	switch (event->role) {
	case ROLE_FLOPS:
		return SAMPLED_FLOPS;
	case ROLE_READ_BYTES:
		return SAMPLED_READ_BYTES;
	case ROLE_WRITE_BYTES:
		return SAMPLED_WRITE_BYTES;
	case ROLE_CYCLES:
		return SAMPLED_CYCLES;
	case ROLE_INSTRUCTIONS:
		return SAMPLED_INSTRUCTIONS;
	default:
		return -1;
	}
}

static bool is_worth_sampling(const struct plan *plan, size_t group)
{
	FOR_EACH(event, plan->thread_events, plan->thread_event_count)
		if (event->group == group && count_of(event) >= 0)
			return group < SAMPLED_GROUPS_MAX;
	return false;
}

int count_ring_open_leader(const struct plan *plan, size_t group, pid_t tid)
{
	struct perf_event_attr attributes = {
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = FINE_PERIOD_NS,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
		.sample_regs_user = RING_REGISTERS,
		.sample_stack_user = STACK_BYTES,
		.disabled = 1,
	};
	int fd;

	if (!is_worth_sampling(plan, group))
		return -1;
	/* Where the kernel's time may be seen, a function that makes many calls gets more samples.
	 */
	fd = ring_open_event(&attributes, tid);
	attributes.exclude_kernel = 1;
	if (fd < 0)
		fd = ring_open_event(&attributes, tid);
	return MAX(fd, -1);
}

static size_t mapped_bytes(void)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);

	return page + MAX(DATA_BYTES, page);
}

bool count_ring_add(struct count_ring *ring, const struct plan *plan, size_t group, int leader)
{
	void *memory;

	if (ioctl(leader, PERF_EVENT_IOC_ID, &ring->groups[group].id) < 0)
		return false;
	if (ring->page)
		return ioctl(leader, PERF_EVENT_IOC_SET_OUTPUT, ring->mapped) == 0;
	memory = mmap(NULL, mapped_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, leader, 0);
	if (memory == MAP_FAILED)
		return false;
	ring->plan = plan;
	ring->page = memory;
	ring->mapped = leader;
	return true;
}

uint64_t count_ring_capacity_ns(uint64_t period_ns)
{
	return DATA_BYTES / USUAL_RECORD_BYTES * period_ns;
}

/* How many sets of groups share a hybrid processor's counters; 0 on any other. */
static size_t count_hybrid_sets(const struct plan *plan)
{
	size_t sets = 0;

	for (size_t i = 1; i < plan->group_count; i++)
		if (plan->groups[i].set == plan->groups[i - 1].set)
			sets = plan->groups[i].set + 1;
	return sets;
}

/* The thread's time since the group's last sample. */
static uint64_t find_passed_ns(struct count_ring *ring, size_t index,
			       const struct count_record *record)
{
	struct sampled_group *group = &ring->groups[index];
	uint64_t span_ns = record->enabled_ns - group->enabled_ns;
	uint64_t thread_ns = ring->groups[0].enabled_ns;
	size_t hybrid_sets = count_hybrid_sets(ring->plan);

	/* There a group is also enabled while the thread is on another kind of core. */
	if (hybrid_sets)
		return (record->running_ns - group->running_ns) * hybrid_sets;
	if (ring->plan->groups[index].duty != DUTY_ALWAYS &&
	    thread_ns > record->enabled_ns + group->disabled_ns) {
		span_ns += thread_ns - record->enabled_ns - group->disabled_ns;
		group->disabled_ns = thread_ns - record->enabled_ns;
	}
	return span_ns;
}

static void take_counts(struct count_ring *ring, const struct count_record *record,
			struct count_interval *interval)
{
	struct sampled_group *group = &ring->groups[interval->group];
	double running_ns = (double)(record->running_ns - group->running_ns);
	const uint64_t *value = record->words + 1;

	group->lately_passed_ns += (double)find_passed_ns(ring, interval->group, record) -
				   group->lately_passed_ns / SCALING_SAMPLES;
	group->lately_running_ns += running_ns - group->lately_running_ns / SCALING_SAMPLES;
	interval->span_ns = running_ns * group->lately_passed_ns / group->lately_running_ns;
	for (size_t i = 0; i < ring->plan->thread_event_count; i++) {
		const struct plan_event *event = &ring->plan->thread_events[i];

		if (event->group != interval->group)
			continue;
		if (count_of(event) >= 0 && *value > ring->values[i])
			interval->counts[count_of(event)] += (double)(*value - ring->values[i]) *
							     event->weight * interval->span_ns /
							     running_ns;
		ring->values[i] = *value++;
	}
	group->enabled_ns = record->enabled_ns;
	group->running_ns = record->running_ns;
}

static bool is_whole_sample(const struct count_record *record)
{
	return record->header.type == PERF_RECORD_SAMPLE &&
	       record->header.size <= sizeof(*record) &&
	       record->header.size ==
		       offsetof(struct count_record, words) +
			       (record->value_count + FRAME_WORDS) * sizeof(uint64_t);
}

/* Samples hold totals, so what a lost one had counted goes to the next. */
bool count_ring_take(struct count_ring *ring, struct count_interval *interval)
{
	static struct count_record record;

	while (ring_take_record(ring->page, &record.header, sizeof(record))) {
		const uint64_t *registers;
		struct sample sample;
		size_t group = 0;

		while (group < SAMPLED_GROUPS_MAX && ring->groups[group].id != record.id)
			group++;
		if (!is_whole_sample(&record) || group == SAMPLED_GROUPS_MAX ||
		    record.running_ns <= ring->groups[group].running_ns)
			continue;
		registers = record.words + record.value_count + 1;
		ring_take_frame(&sample, registers, registers + REGISTER_COUNT);
		*interval = (struct count_interval){ group, sample.frame,
						     ring_is_from_kernel(&record.header) };
		take_counts(ring, &record, interval);
		return true;
	}
	return false;
}

void count_ring_close(struct count_ring *ring)
{
	if (ring->page)
		munmap(ring->page, mapped_bytes());
	*ring = (struct count_ring){ 0 };
}
