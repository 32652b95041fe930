/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/calibrate/counting.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "preload/common/counters/broker_client.h"
#include "preload/common/counters/open.h"
#include "preload/common/support/alloc.h"

static size_t leader_of(const struct plan *plan, size_t event)
{
	while (event > 0 &&
	       plan->thread_events[event - 1].group == plan->thread_events[event].group)
		event--;
	return event;
}

struct meter meter_start_this_thread(const struct plan *plan, struct arena *arena)
{
	int *fds = NEW(arena, int, plan->thread_event_count + 1);

	for (size_t i = 0; i < plan->thread_event_count; i++) {
		/* A group's readings are known by their place, so it ends at its first failure. */
		bool leads = leader_of(plan, i) == i;

		fds[i] = !leads && fds[i - 1] < 0
				 ? fds[i - 1]
				 : plan_open_thread_event(&plan->thread_events[i], 0,
							  leads ? -1 : fds[leader_of(plan, i)]);
	}
	for (size_t i = 0; i < plan->thread_event_count; i++)
		if (leader_of(plan, i) == i && fds[i] >= 0)
			ioctl(fds[i], PERF_EVENT_IOC_ENABLE, 0);
	return (struct meter){ .plan = plan, .thread_fds = fds };
}

struct meter meter_start_sockets(const struct plan *plan, struct arena *arena)
{
	int **fds = NEW(arena, int *, plan->domain_count + 1);

	for (size_t d = 0; d < plan->domain_count; d++) {
		const struct plan_domain *domain = &plan->domains[d];

		fds[d] = NEW(arena, int, domain->event_count + 1);
		if (plan->through_broker)
			broker_open_events(domain, fds[d]);
		else
			for (size_t i = 0; i < domain->event_count; i++)
				fds[d][i] = plan_open_socket_event(&domain->events[i], domain->cpu);
	}
	for (size_t d = 0; d < plan->domain_count; d++)
		FOR_EACH(fd, fds[d], plan->domains[d].event_count)
			if (*fd >= 0)
				ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0);
	return (struct meter){ .plan = plan, .domain_fds = fds };
}

static void book(struct meter_sums *sums, const struct plan_event *event,
		 const struct event_reading *reading)
{
	struct meter_sum *sum = &sums->of[event->role];

	sum->planned = true;
	if (reading->running_ns)
		sum->amount += event->weight * (double)reading->value *
			       (double)reading->enabled_ns / (double)reading->running_ns;
	else
		sum->failed = true;
}

static void finish_thread(const struct plan *plan, const int *fds, struct meter_sums *sums)
{
	struct group_reading groups[PLAN_GROUPS_MAX] = {};

	for (size_t i = 0; i < plan->thread_event_count; i++) {
		struct group_reading *group = &groups[plan->thread_events[i].group];

		if (leader_of(plan, i) == i && fds[i] >= 0 &&
		    read(fds[i], group, sizeof(*group)) <= 0)
			*group = (struct group_reading){};
	}
	for (size_t i = 0; i < plan->thread_event_count; i++) {
		const struct plan_event *event = &plan->thread_events[i];
		const struct group_reading *group = &groups[event->group];
		struct event_reading reading = { group->values[i - leader_of(plan, i)],
						 group->enabled_ns, 0 };

		/* On a hybrid processor, the groups of a set take turns by the kind of core. */
		for (size_t g = 0; g < plan->group_count && fds[i] >= 0; g++)
			if (plan->groups[g].set == plan->groups[event->group].set)
				reading.running_ns += groups[g].running_ns;
		book(sums, event, &reading);
		cleanup_close(&fds[i]);
	}
}

static void finish_domain(const struct plan_domain *domain, const int *fds, struct meter_sums *sums)
{
	for (size_t i = 0; i < domain->event_count; i++) {
		struct event_reading reading;

		if (fds[i] < 0 || read(fds[i], &reading, sizeof(reading)) != sizeof(reading))
			reading = (struct event_reading){};
		book(sums, &domain->events[i], &reading);
		cleanup_close(&fds[i]);
	}
}

struct meter_sums meter_finish(const struct meter *meter)
{
	struct meter_sums sums = {};

	if (meter->thread_fds)
		finish_thread(meter->plan, meter->thread_fds, &sums);
	for (size_t d = 0; meter->domain_fds && d < meter->plan->domain_count; d++)
		finish_domain(&meter->plan->domains[d], meter->domain_fds[d], &sums);
	return sums;
}
