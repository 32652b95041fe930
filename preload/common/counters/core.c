/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/counters/core.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>

#include "preload/common/base/clock.h"

#define TURN_PATIENCE_NS (2 * NS_PER_SECOND)

struct core_group {
	struct counter_group counter;
	enum fault fault; /* FAULT_NONE while it is open and can be read */
	int leader;	  /* a software event in front of the plan's, or -1 */
};

struct core_counters {
	const struct plan *plan;
	int fds[PLAN_THREAD_EVENTS_MAX];
	uint64_t values[PLAN_THREAD_EVENTS_MAX];
	struct core_group groups[];
};

size_t core_counters_size(const struct plan *plan)
{
	return sizeof(struct core_counters) + plan->group_count * sizeof(struct core_group);
}

static void close_group(struct core_counters *thread, struct core_group *group, enum fault why)
{
	for (size_t i = 0; i < group->counter.event_count; i++) {
		int *fd = &thread->fds[group->counter.first_value + i];

		cleanup_close(fd);
		*fd = -1;
	}
	cleanup_close(&group->leader);
	group->leader = -1;
	group->fault = why;
}

static int first_descriptor(const struct core_counters *thread, const struct core_group *group)
{
	return group->leader >= 0 ? group->leader : thread->fds[group->counter.first_value];
}

static int open_group(struct core_counters *thread, const struct core_group *group,
		      const struct core_opening *opening)
{
	const struct counter_group *counter = &group->counter;
	int *fds = thread->fds + counter->first_value;

	if (!counter->event_count)
		return -EINVAL;
	for (size_t i = 0; i < counter->event_count; i++) {
		fds[i] = plan_open_thread_event(&counter->events[i], opening->tid,
						first_descriptor(thread, group));
		if (fds[i] < 0 || fds[i] >= opening->descriptor_limit)
			return fds[i] < 0 ? fds[i] : -EMFILE;
	}
	if (thread->plan->groups[counter->schedule].duty != DUTY_ALWAYS &&
	    counter->schedule != opening->turn)
		return 0;
	return ioctl(first_descriptor(thread, group), PERF_EVENT_IOC_ENABLE, 0) == 0 ? 0 : -EINVAL;
}

bool core_counters_open(struct core_counters *thread, const struct plan *plan,
			const struct core_opening *opening)
{
	static const uint64_t patience_ns[DUTY_COUNT] = { 0, TURN_PATIENCE_NS, UINT64_MAX };
	bool had_room = true;
	size_t next = 0;

	thread->plan = plan;
	for (size_t index = 0; index < plan->group_count; index++) {
		struct core_group *group = &thread->groups[index];
		size_t first = next;
		int err;

		while (next < plan->thread_event_count && plan->thread_events[next].group == index)
			thread->fds[next++] = -1;
		group->counter = (struct counter_group){
			.events = plan->thread_events + first,
			.event_count = next - first,
			.first_value = first,
			.schedule = index,
			.values = thread->values + first,
			.patience_ns = patience_ns[plan->groups[index].duty],
		};
		group->fault = FAULT_NONE;
		group->leader =
			opening->open_leader ? opening->open_leader(plan, index, opening->tid) : -1;
		err = open_group(thread, group, opening);
		if (err < 0)
			close_group(thread, group, fault_of_open(err));
		had_room &= err != -EMFILE;
	}
	return had_room;
}

int core_counters_leader(const struct core_counters *thread, size_t group)
{
	return thread->groups[group].leader;
}

void core_counters_give_turn(const struct core_counters *thread, size_t from, size_t to)
{
	if (from != NO_GROUP && !thread->groups[from].fault)
		ioctl(first_descriptor(thread, &thread->groups[from]), PERF_EVENT_IOC_DISABLE, 0);
	if (to != NO_GROUP && !thread->groups[to].fault)
		ioctl(first_descriptor(thread, &thread->groups[to]), PERF_EVENT_IOC_ENABLE, 0);
}

static void read_group(struct core_counters *thread, struct core_group *group,
		       struct group_reading *reading)
{
	size_t skipped = group->leader >= 0, count = group->counter.event_count;
	size_t size = offsetof(struct group_reading, values[skipped + count]);

	if (group->fault)
		return;
	if (read(first_descriptor(thread, group), reading, size) != (ssize_t)size)
		close_group(thread, group, FAULT_READ_FAILED);
	else if (skipped)
		memmove(reading->values, reading->values + 1, count * sizeof(*reading->values));
}

/*
 * While a thread is on one kind of core, the groups of the other kinds are enabled and do not run.
 * So only the time in which none of a set's groups ran is multiplexing.
 */
static void account_set(struct core_counters *thread, size_t first,
			const struct group_reading *readings, uint64_t cpu_ns,
			struct dump_counts *counts)
{
	const struct plan *plan = thread->plan;
	uint64_t enabled_ns = readings[first].enabled_ns - thread->groups[first].counter.enabled_ns;
	uint64_t ran_ns[PLAN_GROUPS_MAX], all_ran_ns = 0, ever_ran_ns = 0;
	size_t members[PLAN_GROUPS_MAX], count = 0;

	for (size_t i = first; i < plan->group_count; i++) {
		if (plan->groups[i].set != plan->groups[first].set)
			continue;
		if (thread->groups[i].fault) {
			counter_miss(&counts->schedules[first], cpu_ns, thread->groups[i].fault);
			return;
		}
		ran_ns[count] = readings[i].running_ns - thread->groups[i].counter.running_ns;
		all_ran_ns += ran_ns[count];
		ever_ran_ns += readings[i].running_ns;
		members[count++] = i;
	}
	/* The groups are read one after another, so one interval's times need not add up. */
	if (count > 1 && ever_ran_ns > readings[first].enabled_ns / 100 * 99)
		enabled_ns = all_ran_ns;

	for (size_t i = 0; i < count; i++) {
		uint64_t span_ns = i == 0 ? enabled_ns : 0;

		if (all_ran_ns)
			span_ns =
				(uint64_t)((unsigned __int128)enabled_ns * ran_ns[i] / all_ran_ns);
		counter_account(&thread->groups[members[i]].counter, &readings[members[i]], span_ns,
				counts);
	}
}

void core_counters_read(struct core_counters *thread, uint64_t cpu_ns, struct dump_counts *counts)
{
	static struct group_reading readings[PLAN_GROUPS_MAX];
	const struct plan *plan = thread->plan;

	for (size_t i = 0; i < plan->group_count; i++) {
		read_group(thread, &thread->groups[i], &readings[i]);
		if (plan->groups[i].duty == DUTY_ALWAYS)
			continue;
		/* To the kernel, a group that awaits its turn is disabled. The first never is. */
		readings[i].enabled_ns = readings[0].enabled_ns;
		if (thread->groups[0].fault)
			close_group(thread, &thread->groups[i], thread->groups[0].fault);
	}
	for (size_t i = 0; i < plan->group_count; i++)
		if (group_leads_set(plan, i))
			account_set(thread, i, readings, cpu_ns, counts);
}

void core_counters_settle(struct core_counters *thread, struct dump_counts *counts)
{
	for (size_t i = 0; i < thread->plan->group_count; i++) {
		counter_settle(&thread->groups[i].counter, counts);
		/* A thread may well end, or sleep, before its first glimpse. */
		if (thread->plan->groups[i].duty == DUTY_GLIMPSES && !thread->groups[i].fault)
			counts->schedules[i].fault = FAULT_NONE;
	}
}

void core_counters_close(struct core_counters *thread)
{
	FOR_EACH(group, thread->groups, thread->plan->group_count)
		close_group(thread, group, FAULT_NONE);
}
