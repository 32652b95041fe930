/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/counters/uncore.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/descriptors.h"
#include "preload/common/counters/broker_client.h"

/*
 * A user's event may equal one of ours. Opened twice it would take a second counter, so share it.
 */
static int open_or_share(const struct plan_domain *domain, size_t index, const int *fds)
{
	const struct plan_event *event = &domain->events[index];

	FOR_EACH(earlier, domain->events, index) {
		int fd = fds[earlier - domain->events];

		if (fd >= 0 && earlier->type == event->type && earlier->config == event->config &&
		    earlier->config1 == event->config1 && earlier->config2 == event->config2)
			return descriptors_duplicate(fd);
	}
	return plan_open_socket_event(event, domain->cpu);
}

int uncore_open(struct uncore *uncore, const struct plan_domain *domain, bool through_broker,
		struct arena *arena)
{
	struct counter_group *counters =
		ARENA_NEW(arena, struct counter_group, domain->event_count);
	uint64_t *values = ARENA_NEW(arena, uint64_t, domain->event_count);
	int *fds = ARENA_NEW(arena, int, domain->event_count);

	if (!counters || !values || !fds)
		return -ENOMEM;
	for (size_t i = 0; i < domain->event_count; i++) {
		counters[i] = (struct counter_group){ &domain->events[i], 1, i, i, &values[i] };
		fds[i] = through_broker ? -EACCES : open_or_share(domain, i, fds);
	}
	if (through_broker)
		broker_open_events(domain, fds);
	FOR_EACH(fd, fds, domain->event_count)
		if (*fd >= 0)
			ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0);
	*uncore = (struct uncore){ domain, counters, fds, clock_now() };
	return 0;
}

/* Returns the time since its last read, by the event's own clock; 0 if it gave none. */
static uint64_t read_event(int fd, struct counter_group *counter, uint64_t elapsed_ns,
			   struct dump_counts *counts)
{
	struct dump_schedule *schedule = &counts->schedules[counter->schedule];
	struct event_reading event;
	struct group_reading group;
	uint64_t accounted_ns = counter->enabled_ns + counter->carried_ns;

	if (fd < 0) {
		counter_miss(schedule, elapsed_ns, fault_of_open(fd));
		return 0;
	}
	if (read(fd, &event, sizeof(event)) != sizeof(event)) {
		/* If a later read succeeds, it must not count this missed time again. */
		counter->enabled_ns += elapsed_ns;
		counter_miss(schedule, elapsed_ns, FAULT_READ_FAILED);
		return 0;
	}
	group.enabled_ns = event.enabled_ns;
	group.running_ns = event.running_ns;
	group.values[0] = event.value;
	counter_account(counter, &group,
			event.enabled_ns - MIN(counter->enabled_ns, event.enabled_ns), counts);
	return event.enabled_ns - MIN(accounted_ns, event.enabled_ns);
}

void uncore_read(struct uncore *uncore, struct dump_counts *counts)
{
	uint64_t before = clock_now(), passed_ns = 0, clocks = 0, after;

	for (size_t i = 0; i < uncore->domain->event_count; i++) {
		uint64_t own_ns = read_event(uncore->fds[i], &uncore->counters[i],
					     before - uncore->read_at_ns, counts);

		passed_ns += own_ns;
		clocks += own_ns > 0;
	}
	/* We may have been preempted between the reads, so date them by the events' own clocks. */
	after = clock_now();
	uncore->read_at_ns += clocks ? passed_ns / clocks : 0;
	uncore->read_at_ns = MIN(MAX(uncore->read_at_ns, before), after);
}

void uncore_settle(struct uncore *uncore, struct dump_counts *counts)
{
	FOR_EACH(counter, uncore->counters, uncore->domain->event_count)
		counter_settle(counter, counts);
}

void uncore_close(struct uncore *uncore)
{
	if (uncore->domain)
		FOR_EACH(fd, uncore->fds, uncore->domain->event_count)
			cleanup_close(fd);
	*uncore = (struct uncore){ 0 };
}
