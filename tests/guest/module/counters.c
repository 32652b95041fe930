// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/glob.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/topology.h>

#include "standin.h"

/* What we keep in an event's hw_perf_event, which the perf core leaves to its driver. */
#define CODE(event) ((event)->hw.config)
#define SIGNALS(event) ((event)->hw.event_base)
#define RATE(event) ((event)->hw.config_base)
#define THOUSANDTHS(event) ((event)->hw.extra_reg.config) /* counted, and not yet handed over */

bool standin_rates_on = true;

static LIST_HEAD(pmus);
static DEFINE_RAW_SPINLOCK(lock);

static struct standin_pmu *pmu_of(const struct perf_event *event)
{
	return container_of(event->pmu, struct standin_pmu, pmu);
}

static struct standin_bank *bank_of(const struct perf_event *event)
{
	struct standin_pmu *pmu = pmu_of(event);
	unsigned int cpu = smp_processor_id();

	return &pmu->banks[pmu->per_socket ? topology_physical_package_id(cpu) : cpu];
}

unsigned int standin_socket_cpu(unsigned int cpu)
{
	return cpumask_first(topology_core_cpumask(cpu));
}

static unsigned int counters_taken(const struct perf_event *event)
{
	const struct standin_pmu *pmu = pmu_of(event);

	/* By the event select alone: a pair is taken whatever the unit mask. */
	for (unsigned int i = 0; i < pmu->signal_count; i++) {
		const struct standin_signal *signal = &pmu->signals[i];

		if (!((signal->config ^ CODE(event)) & ~signal->combinable))
			return signal->counters;
	}
	return 1;
}

static bool takes_fixed_counter(const struct perf_event *event, unsigned long *taken)
{
	const struct standin_pmu *pmu = pmu_of(event);

	for (unsigned int i = 0; i < pmu->fixed_count; i++)
		if (pmu->fixed[i] == CODE(event))
			return !__test_and_set_bit(i, taken);
	return false;
}

static bool takes_new_filter(const struct standin_bank *bank, unsigned int index)
{
	u64 filter = bank->events[index]->attr.config1;

	for (unsigned int i = 0; i < index; i++)
		if (bank->events[i]->attr.config1 == filter)
			return false;
	return filter != 0;
}

/* Puts the event in the bank if the PMU can count it beside those that are there. */
static bool bank_admit(struct standin_bank *bank, struct perf_event *event)
{
	const struct standin_pmu *pmu = pmu_of(event);
	unsigned int general = 0, filters = 0;
	unsigned long fixed = 0;

	if (bank->count == COUNTERS_MAX)
		return false;
	bank->events[bank->count] = event;
	for (unsigned int i = 0; i <= bank->count; i++) {
		if (!takes_fixed_counter(bank->events[i], &fixed))
			general += counters_taken(bank->events[i]);
		filters += takes_new_filter(bank, i);
	}
	if (general > pmu->counters || (pmu->filters && filters > pmu->filters))
		return false;
	bank->count++;
	return true;
}

static bool admit_member(struct standin_bank *bank, struct perf_event *member,
			 const struct perf_event *newcomer)
{
	if (is_software_event(member))
		return true;
	return member->pmu == newcomer->pmu && bank_admit(bank, member);
}

/* As with the real drivers, a group opens if it would fit an empty PMU. */
static bool group_fits(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;
	struct standin_bank empty = {};

	if (leader != event) {
		if (!admit_member(&empty, leader, event))
			return false;
		for_each_sibling_event(sibling, leader)
			if (!admit_member(&empty, sibling, event))
				return false;
	}
	return bank_admit(&empty, event);
}

static bool selects(const struct perf_event *event, const struct standin_signal *signal)
{
	return (CODE(event) & (~signal->combinable | signal->config)) == signal->config &&
	       event->attr.config1 == signal->config1;
}

/* Every channel and socket has a rate of its own, so that a swap or an omission shows. */
static void select_signals(struct perf_event *event)
{
	const struct standin_pmu *pmu = pmu_of(event);

	SIGNALS(event) = 0;
	RATE(event) = 0;
	for (unsigned int i = 0; i < pmu->signal_count; i++) {
		if (!selects(event, &pmu->signals[i]) || pmu->signals[i].is_dead)
			continue;
		SIGNALS(event) |= BIT(i);
		RATE(event) += pmu->signals[i].rate + pmu->signals[i].step * pmu->number;
	}
	if (pmu->per_socket)
		RATE(event) *= topology_physical_package_id(event->cpu) + 1;
}

static int find_code(struct perf_event *event)
{
	const struct standin_pmu *pmu = pmu_of(event);
	u64 generic = event->attr.config & PERF_HW_EVENT_MASK;

	if (event->attr.type == pmu->pmu.type) {
		CODE(event) = event->attr.config;
		return 0;
	}
	if (event->attr.type != PERF_TYPE_HARDWARE || generic >= PERF_COUNT_HW_MAX ||
	    !pmu->generic[generic])
		return -ENOENT;
	CODE(event) = pmu->generic[generic];
	return 0;
}

static int standin_event_init(struct perf_event *event)
{
	const struct standin_pmu *pmu = pmu_of(event);
	int err = find_code(event);

	if (err)
		return err;
	if (pmu->per_socket) {
		if (event->cpu < 0 || is_sampling_event(event) ||
		    !cpumask_test_cpu(event->cpu, &pmu->cpus))
			return -EINVAL;
		event->cpu = standin_socket_cpu(event->cpu);
	}
	select_signals(event);
	if (!group_fits(event))
		return -EINVAL;
	standin_log_open(pmu, event);
	return 0;
}

/*
 * The context's clock is the one behind time_running, and the perf core brings it up to date before
 * it calls us. So count = rate x time_running, however slow and uneven the emulation.
 */
static void advance(struct perf_event *event)
{
	u64 now = event->ctx->time, then = local64_xchg(&event->hw.prev_count, now);

	if (standin_rates_on)
		THOUSANDTHS(event) += (now - then) * RATE(event);
	local64_add(THOUSANDTHS(event) / NSEC_PER_USEC, &event->count);
	THOUSANDTHS(event) %= NSEC_PER_USEC;
}

/* The perf core calls this and the next two with interrupts off. */
static void standin_read(struct perf_event *event)
{
	raw_spin_lock(&lock);
	advance(event);
	raw_spin_unlock(&lock);
}

/* A refusal here is all that it takes to make the perf core multiplex, or fail a pinned event. */
static int standin_add(struct perf_event *event, int flags)
{
	bool admitted;

	raw_spin_lock(&lock);
	admitted = bank_admit(bank_of(event), event);
	pmu_of(event)->refusals += !admitted;
	local64_set(&event->hw.prev_count, event->ctx->time);
	raw_spin_unlock(&lock);
	return admitted ? 0 : -EAGAIN;
}

static void standin_del(struct perf_event *event, int flags)
{
	struct standin_bank *bank = bank_of(event);

	raw_spin_lock(&lock);
	advance(event);
	for (unsigned int i = 0; i < bank->count; i++)
		if (bank->events[i] == event)
			bank->events[i] = bank->events[--bank->count];
	raw_spin_unlock(&lock);
}

/* Only sampling stops and starts an event that is on a counter, and we refuse to sample. */
static void standin_start_or_stop(struct perf_event *event, int flags)
{
}

static int standin_filter_match(struct perf_event *event)
{
	return cpumask_test_cpu(smp_processor_id(), &pmu_of(event)->cpus);
}

static void feed_bank(struct standin_bank *bank, unsigned int signal, u64 amount)
{
	for (unsigned int i = 0; i < bank->count; i++)
		if (SIGNALS(bank->events[i]) & BIT(signal))
			THOUSANDTHS(bank->events[i]) += amount * NSEC_PER_USEC;
}

int standin_feed(const char *signal, u64 amount, int socket)
{
	struct standin_pmu *pmu;
	unsigned long flags;
	int err = -ENOENT;

	if (socket < 0 || socket >= nr_cpu_ids)
		return -EINVAL;
	raw_spin_lock_irqsave(&lock, flags);
	list_for_each_entry(pmu, &pmus, link) {
		for (unsigned int i = 0; i < pmu->signal_count; i++) {
			if (strcmp(pmu->signals[i].name, signal) != 0)
				continue;
			feed_bank(&pmu->banks[pmu->per_socket ? socket : smp_processor_id()], i,
				  amount);
			err = 0;
		}
	}
	raw_spin_unlock_irqrestore(&lock, flags);
	return err;
}

int standin_kill(const char *pmu_name, const char *signals)
{
	struct standin_pmu *pmu;
	int err = -ENOENT;

	raw_spin_lock_irq(&lock);
	list_for_each_entry(pmu, &pmus, link) {
		if (strcmp(pmu->name, pmu_name) != 0)
			continue;
		for (unsigned int i = 0; i < pmu->signal_count; i++)
			pmu->signals[i].is_dead = glob_match(signals, pmu->signals[i].name);
		err = 0;
	}
	raw_spin_unlock_irq(&lock);
	return err;
}

int standin_register(struct standin_pmu *pmu)
{
	bool is_raw = !strcmp(pmu->name, "cpu") || !strcmp(pmu->name, "cpu_core");
	int err;

	pmu->banks = kcalloc(nr_cpu_ids, sizeof(*pmu->banks), GFP_KERNEL);
	if (!pmu->banks)
		return -ENOMEM;
	pmu->pmu = (struct pmu){
		.module = THIS_MODULE,
		.attr_groups = pmu->groups,
		.task_ctx_nr = pmu->per_socket ? perf_invalid_context : perf_hw_context,
		.capabilities = PERF_PMU_CAP_NO_INTERRUPT,
		.event_init = standin_event_init,
		.add = standin_add,
		.del = standin_del,
		.start = standin_start_or_stop,
		.stop = standin_start_or_stop,
		.read = standin_read,
		.filter_match = standin_filter_match,
	};
	if (pmu->per_socket)
		pmu->pmu.capabilities |= PERF_PMU_CAP_NO_EXCLUDE;
	else if (!cpumask_equal(&pmu->cpus, cpu_online_mask))
		pmu->pmu.capabilities |=
			PERF_PMU_CAP_HETEROGENEOUS_CPUS | PERF_PMU_CAP_EXTENDED_HW_TYPE;

	err = perf_pmu_register(&pmu->pmu, pmu->name, is_raw ? PERF_TYPE_RAW : -1);
	if (err)
		return err;
	raw_spin_lock_irq(&lock);
	list_add_tail(&pmu->link, &pmus);
	raw_spin_unlock_irq(&lock);
	standin_add_controls(pmu);
	return 0;
}
