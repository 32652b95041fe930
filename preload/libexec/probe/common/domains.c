/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/libexec/probe/common/domains.h"

#include <errno.h>

#include "preload/libexec/probe/common/kernel.h"
#include "preload/libexec/probe/common/topology.h"

/* A new event queues behind all the others, and moves up one place with each tick of the kernel. */
#define PATIENCE_MS 1000

static struct cpulist cpus_of(const struct socket_event *events)
{
	struct cpulist cpus = { 0 };

	for (; events; events = events->next)
		cpulist_add(&cpus, events->cpu);
	return cpus;
}

/*
 * Picks the events to test on one CPU. All those of the first PMU show whether they are
 * multiplexed. The first of each other PMU shows whether another tool holds that PMU.
 */
static struct plan_domain take_sample(struct probe *probe, const struct socket_event *events,
				      unsigned int cpu)
{
	struct plan_domain sample = { .cpu = cpu };

	for (; events; events = events->next) {
		uint32_t type = events->event.type;

		if (events->cpu == cpu && (!sample.events || type == sample.events[0].type ||
					   type != sample.events[sample.event_count - 1].type))
			*APPEND(probe->arena, sample.events, sample.event_count) = events->event;
	}
	return sample;
}

static bool has_run(int fd)
{
	struct event_reading reading;

	return fd >= 0 && kernel_read(fd, false, &reading) == 0 && reading.running_ns > 0;
}

/* Marks the events that have run by now, and says whether each PMU has one. */
static bool look(const struct plan_domain *sample, const int *fds, bool *ran)
{
	bool all = true;

	for (size_t i = 0; i < sample->event_count; i++)
		ran[i] = ran[i] || has_run(fds[i]);
	for (size_t i = 0; i < sample->event_count; i++)
		if (fds[i] >= 0 && (i == 0 || sample->events[i].type != sample->events[0].type))
			all &= ran[i];
	return all;
}

static void sum_up(const struct plan_domain *sample, const int *fds, const bool *ran,
		   struct domain_test *test)
{
	for (size_t i = 0; i < sample->event_count; i++) {
		bool stands_for_pmu = i == 0 || sample->events[i].type != sample->events[0].type;

		if (ran[i] || (!stands_for_pmu && fds[i] >= 0)) {
			test->counting += stands_for_pmu;
			continue;
		}
		/*
		 * The probe's own lack of descriptors says nothing of the job, and the library
		 * reports its own.
		 */
		if (fds[i] == -EMFILE && ran[0])
			continue;
		test->failing += stands_for_pmu;
		if (test->error == 0) {
			test->error = fds[i] < 0 ? fds[i] : -EBUSY;
			test->culprit = &sample->events[i];
		}
	}
}

static void await_turns(const struct plan_domain *sample, const int *fds, bool *ran,
			struct domain_test *test)
{
	bool settled;

	FOR_EACH(fd, fds, sample->event_count)
		if (*fd >= 0)
			kernel_enable(*fd, true);
	settled = look(sample, fds, ran);
	FOR_EACH(fd, fds, sample->event_count) {
		struct event_reading reading;

		if (*fd >= 0 && kernel_read(*fd, false, &reading) == 0)
			test->multiplexed |= reading.running_ns < reading.enabled_ns / 10 * 9;
	}
	for (int waited_ms = 0; !settled && waited_ms < PATIENCE_MS; waited_ms += 4) {
		usleep(4000);
		settled = look(sample, fds, ran);
	}
}

/*
 * For a job it is enough that the events open. Running them would take counters from the jobs that
 * are there already, and its report will say if they never ran.
 */
static void test_sample(struct probe *probe, const struct plan_domain *sample, bool through_broker,
			struct domain_test *test)
{
	int *fds = NEW(probe->arena, int, sample->event_count);
	bool *ran = NEW(probe->arena, bool, sample->event_count);

	kernel_open_domain(sample, through_broker, fds);
	if (probe->is_thorough)
		await_turns(sample, fds, ran, test);
	for (size_t i = 0; i < sample->event_count && !probe->is_thorough; i++)
		ran[i] = fds[i] >= 0;
	sum_up(sample, fds, ran, test);
	FOR_EACH(fd, fds, sample->event_count)
		if (*fd >= 0)
			kernel_close(*fd);
}

struct domain_test domains_test(struct probe *probe, const struct socket_event *events,
				bool through_broker)
{
	struct cpulist cpus = cpus_of(events);
	struct domain_test test = { 0 };

	if (probe->refusal < 0 && probe->refusal != -EACCES)
		return (struct domain_test){ .error = probe->refusal, .culprit = &events->event };
	for (int cpu = -1; (cpu = cpulist_next(&cpus, cpu)) >= 0;) {
		struct plan_domain sample = take_sample(probe, events, (unsigned int)cpu);

		test_sample(probe, &sample, through_broker, &test);
		/* What is forbidden on one socket is forbidden on all. */
		if (test.counting == 0 && test.error == -EACCES)
			break;
	}
	return test;
}

static struct plan_domain *find_domain(struct probe *probe, unsigned int cpu)
{
	FOR_EACH(domain, probe->plan.domains, probe->plan.domain_count)
		if (domain->cpu == cpu)
			return domain;
	return NULL;
}

static bool has_room(struct probe *probe, const struct socket_event *events)
{
	struct cpulist cpus = cpus_of(events);
	size_t domains = probe->plan.domain_count;

	for (int cpu = -1; (cpu = cpulist_next(&cpus, cpu)) >= 0;) {
		const struct plan_domain *domain = find_domain(probe, (unsigned int)cpu);
		size_t count = domain ? domain->event_count : 0;

		for (const struct socket_event *item = events; item; item = item->next)
			count += item->cpu == (unsigned int)cpu;
		if (count > PLAN_SOCKET_EVENTS_MAX)
			return false;
		domains += !domain;
	}
	return domains <= PLAN_DOMAINS_MAX;
}

int domains_add(struct probe *probe, const struct socket_event *events)
{
	struct plan *plan = &probe->plan;

	if (!has_room(probe, events))
		return -E2BIG;
	for (; events; events = events->next) {
		struct plan_domain *domain = find_domain(probe, events->cpu);

		if (!domain) {
			const struct plan_socket *socket = topology_socket_of(probe, events->cpu);

			domain = APPEND(probe->arena, plan->domains, plan->domain_count);
			*domain = (struct plan_domain){ socket ? socket->id : 0, events->cpu };
		}
		*APPEND(probe->arena, domain->events, domain->event_count) = events->event;
	}
	return 0;
}

void domains_prepend(struct probe *probe, struct socket_event **events,
		     const struct plan_event *event, const struct cpulist *cpus)
{
	for (int cpu = CPULIST_MAX - 1; cpu >= 0; cpu--) {
		struct socket_event *item;

		if (!cpulist_has(cpus, (unsigned int)cpu))
			continue;
		item = NEW(probe->arena, struct socket_event, 1);
		*item = (struct socket_event){ *events, *event, (unsigned int)cpu };
		*events = item;
	}
}
