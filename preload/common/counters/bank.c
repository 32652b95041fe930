/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/counters/bank.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "preload/common/base/clock.h"
#include "preload/common/counters/broker_client.h"
#include "preload/common/counters/resctrl.h"

int bank_init(struct bank *bank, const struct plan_domain *domain, size_t first, size_t end,
	      struct arena *arena)
{
	*bank = (struct bank){ domain, first, end, ARENA_NEW(arena, int, end + 1), 1 };
	if (!bank->fds)
		return -ENOMEM;
	FOR_EACH(fd, bank->fds, end)
		*fd = -EBADF;
	for (size_t i = first; i < end; i++)
		bank->turn_count = MAX(bank->turn_count, domain->events[i].turn + 1);
	return 0;
}

/* A user's event may equal one of ours. Opened twice it would take a second counter. */
static size_t first_equal(const struct plan_domain *domain, size_t index)
{
	const struct plan_event *event = &domain->events[index];

	FOR_EACH(earlier, domain->events, event->role == ROLE_USER ? index : 0)
		if (earlier->role != ROLE_JOB_BYTES && earlier->type == event->type &&
		    earlier->config == event->config && earlier->config1 == event->config1 &&
		    earlier->config2 == event->config2)
			return (size_t)(earlier - domain->events);
	return index;
}

static void control(int fd, unsigned long request)
{
	if (fd >= 0)
		ioctl(fd, request, 0);
}

void bank_open(struct bank *bank, bool through_broker)
{
	const struct plan_domain *domain = bank->domain;
	struct plan_domain part = { domain->socket, domain->cpu, domain->events + bank->first,
				    bank->end - bank->first };

	if (through_broker && part.event_count)
		broker_open_events(&part, bank->fds + bank->first);
	for (size_t i = bank->first; i < bank->end && !through_broker; i++)
		if (domain->events[i].role == ROLE_JOB_BYTES)
			bank->fds[i] = resctrl_open(&domain->events[i]);
		else if (first_equal(domain, i) == i)
			bank->fds[i] = plan_open_socket_event(&domain->events[i], domain->cpu);
	bank->began_ns = clock_now();
	for (size_t i = bank->first; i < bank->end; i++)
		if (domain->events[i].role != ROLE_JOB_BYTES)
			control(bank->fds[i], PERF_EVENT_IOC_ENABLE);
}

static bool runs_in(const struct plan_event *event, uint32_t turn)
{
	return turn == BANK_ALL_TURNS || event->turn == turn;
}

/* Those that stop go first, so that the kernel never has more events than counters. */
void bank_give_turn(const struct bank *bank, uint32_t turn, uint32_t last_turn)
{
	const struct plan_event *events = bank->domain->events;

	for (size_t i = bank->first; i < bank->end; i++)
		if (runs_in(&events[i], last_turn) && !runs_in(&events[i], turn))
			control(bank->fds[i], PERF_EVENT_IOC_DISABLE);
	for (size_t i = bank->first; i < bank->end; i++)
		if (!runs_in(&events[i], last_turn) && runs_in(&events[i], turn))
			control(bank->fds[i], PERF_EVENT_IOC_ENABLE);
}

/* A file has no times of its own: it has always been counting. */
static struct bank_reading read_file(int fd)
{
	uint64_t bytes, now_ns = clock_now();

	if (!resctrl_read(fd, &bytes))
		return (struct bank_reading){ .fault = FAULT_NO_RESCTRL_COUNT };
	return (struct bank_reading){ bytes, now_ns, now_ns };
}

static struct bank_reading read_event(const struct bank *bank, size_t index)
{
	struct event_reading event;
	int fd = bank->fds[index];

	if (fd < 0)
		return (struct bank_reading){ .fault = fault_of_open(fd) };
	if (bank->domain->events[index].role == ROLE_JOB_BYTES)
		return read_file(fd);
	if (read(fd, &event, sizeof(event)) != sizeof(event))
		return (struct bank_reading){ .fault = FAULT_READ_FAILED };
	/* To the kernel, an event that awaits its turn is disabled. To us it is multiplexed. */
	if (bank->turn_count > 1)
		event.enabled_ns = clock_now() - bank->began_ns;
	return (struct bank_reading){ event.value, event.enabled_ns, event.running_ns };
}

void bank_read(const struct bank *bank, struct bank_reading *readings)
{
	for (size_t i = bank->first; i < bank->end; i++) {
		size_t equal = first_equal(bank->domain, i);

		readings[i] = equal < i ? readings[equal] : read_event(bank, i);
	}
}

void bank_close(struct bank *bank)
{
	FOR_EACH(fd, bank->fds, bank->end) {
		cleanup_close(fd);
		*fd = -EBADF;
	}
}
