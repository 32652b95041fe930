/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/libexec/table/processor_table.h"

#include "preload/common/base/text.h"

const char *const section_kind_names[SECTION_KIND_COUNT] = {
	"flops",
	"fills",
	"memory",
	"processor",
};

const struct section *table_find(const struct table *table, enum section_kind kind,
				 const char *name)
{
	for (const struct section *section = table->sections; section; section = section->next)
		if (section->kind == kind && strcasecmp(section->name, name) == 0)
			return section;
	return NULL;
}

static bool fits(const struct table_match *match, const struct cpu_identity *cpu)
{
	for (int i = 0; i < CPU_NUMBER_COUNT; i++)
		if (match->numbers[i] &&
		    !cpulist_has(match->numbers[i], (unsigned int)cpu->numbers[i]))
			return false;
	return !match->vendor || strcasecmp(match->vendor, cpu->vendor) == 0;
}

const struct section *table_match(const struct table *table, const struct cpu_identity *cpu)
{
	for (const struct section *section = table->sections; section; section = section->next)
		for (struct table_match *match = section->matches; match; match = match->next)
			if (fits(match, cpu) &&
			    table_find(table, SECTION_PROCESSOR, section->name) == section)
				return section;
	return NULL;
}

bool processor_is_unknown(const struct section *processor)
{
	return !processor->file && text_starts_with(processor->name, "unknown");
}

bool set_has_pmu(const struct section *set, const struct pmu *pmu)
{
	FOR_EACH(pattern, set->pmus.items, set->pmus.count)
		if (pmu_matches(pmu, *pattern))
			return true;
	return set->pmus.count == 0;
}

const struct table_event *table_sum_of(const struct section *set, const struct table_event *event)
{
	const struct table_event *sum = set->sums;

	while (sum && (table_event_weight(sum) != table_event_weight(event) ||
		       sum->per_128_bits != event->per_128_bits))
		sum = sum->next;
	return sum;
}
