/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/libexec/table/memory_events.h"

#include <errno.h>
#include <limits.h>

#include "preload/common/base/text.h"

struct search {
	struct arena *arena;
	const struct section *set;
	const struct table_event *entry;
	struct socket_event **end;
};

static int encode(const struct search *search, const struct pmu *pmu,
		  const struct table_event *entry, unsigned int channel, struct plan_event *event)
{
	struct pmu_terms terms = entry->terms;
	double scale = 0;

	if (!terms.count && pmu_read_alias(pmu, entry->name, &terms, &scale) < 0)
		return -ENOENT;
	FOR_EACH(term, terms.items, terms.count)
		if (text_equal(term->name, "event"))
			term->value += (uint64_t)channel * search->set->step;
	*event = (struct plan_event){
		.name = entry->name,
		.role = entry->role,
		.weight = entry->weight ?: scale ?: CACHE_LINE_BYTES,
		.channel = search->set->channels
				   ? arena_printf(search->arena, "%s_%u", pmu->name, channel)
				   : pmu->name,
		.memory = search->set->memory,
	};
	return event->channel ? pmu_encode(pmu, &terms, event) : -ENOMEM;
}

/*
 * Opens the event on exactly the CPUs of the cpumask. Each stands for one socket or die, and any
 * other CPU would count that one again.
 */
static int add_on_each_cpu(struct search *search, const struct plan_event *event,
			   const struct cpulist *cpus)
{
	for (int cpu = -1; (cpu = cpulist_next(cpus, cpu)) >= 0;) {
		struct socket_event *item = ARENA_NEW(search->arena, struct socket_event, 1);

		if (!item)
			return -ENOMEM;
		*item = (struct socket_event){ .event = *event, .cpu = (unsigned int)cpu };
		*search->end = item;
		search->end = &item->next;
	}
	return 0;
}

static int add_pmu(struct search *search, const struct pmu *pmu)
{
	unsigned int counters = search->set->counters ?: UINT_MAX, added = 0;
	struct cpulist cpus;
	int err = pmu_read_cpus(pmu, "cpumask", &cpus);

	for (unsigned int channel = 0; channel < MAX(search->set->channels, 1); channel++)
		for (struct table_event *entry = search->set->events; entry && err == 0;
		     entry = entry->next) {
			struct plan_event event;

			search->entry = entry;
			if (entry->remote && cpulist_count(&cpus) == 1)
				continue;
			err = encode(search, pmu, entry, channel, &event);
			event.turn = added++ / counters;
			err = err ?: add_on_each_cpu(search, &event, &cpus);
		}
	return err;
}

/* One driver may serve several designs, whose events differ. */
static bool is_of_known_design(const struct section *set, const struct pmu *pmu)
{
	char identifier[64];

	if (text_read_file(identifier, sizeof(identifier), "%s/identifier", pmu->path) < 0)
		identifier[0] = '\0';
	FOR_EACH(known, set->identifiers.items, set->identifiers.count)
		if (text_starts_with(identifier, *known))
			return true;
	return set->identifiers.count == 0;
}

/* Adds all of the set or none of it, since a part would be taken for the whole traffic. */
static int add_set(struct search *search, const struct pmu_list *pmus, struct memory_events *found)
{
	struct socket_event **start = search->end;
	const struct pmu *first = NULL;

	FOR_EACH(pmu, pmus->items, pmus->count) {
		int err;

		if (!set_has_pmu(search->set, pmu) || !is_of_known_design(search->set, pmu))
			continue;
		first = first ?: pmu;
		search->entry = search->set->events;
		err = add_pmu(search, pmu);
		if (err < 0) {
			found->encode_failure =
				(struct encode_failure){ pmu, search->set, search->entry };
			*start = NULL;
			search->end = start;
			return err == -ENOMEM ? err : 0;
		}
	}
	if (*start) {
		found->sets[search->set->memory] = search->set;
		found->pmus[search->set->memory] = first;
	}
	return 0;
}

int memory_find(struct memory_events *found, const struct table *table,
		const struct section *processor, const struct pmu_list *pmus, struct arena *arena)
{
	const struct name_list *names = &processor->sets[SECTION_MEMORY];
	struct search search = { .arena = arena, .end = &found->first };
	int err = 0;

	*found = (struct memory_events){ 0 };
	for (size_t i = 0; i < names->count && err == 0; i++) {
		search.set = table_find(table, SECTION_MEMORY, names->items[i]);
		if (!found->sets[search.set->memory] &&
		    !(search.set->unless && pmu_find(pmus, search.set->unless)))
			err = add_set(&search, pmus, found);
	}
	return err;
}

int memory_find_builtin(struct memory_events *found, const char *root, struct arena *arena)
{
	struct cpu_identity cpu;
	struct pmu_list pmus;
	struct table table;
	int err = table_load_builtin(&table, arena) ?: pmu_list_read(&pmus, root, arena);

	if (err != 0)
		return err;
	cpu_identify(&cpu, root);
	return memory_find(found, &table, table_match(&table, &cpu), &pmus, arena);
}
