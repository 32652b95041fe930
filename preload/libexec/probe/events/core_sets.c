/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/libexec/probe/events/core_sets.h"

#include <errno.h>

#include "preload/libexec/probe/common/kernel.h"
#include "preload/libexec/probe/events/from_libpfm.h"

const struct section *core_set_find(const struct probe *probe, const struct core_kind *kind,
				    enum section_kind wanted)
{
	const struct name_list *names = &probe->processor->sets[wanted];

	for (size_t i = wanted == SECTION_FILLS ? probe->fills_given_up : 0; i < names->count;
	     i++) {
		const struct section *set = table_find(&probe->table, wanted, names->items[i]);

		if (set_has_pmu(set, kind->pmu))
			return set;
	}
	return NULL;
}

int core_event_encode(const struct core_kind *kind, const struct table_event *entry,
		      struct plan_event *event)
{
	int err;

	*event = (struct plan_event){
		.name = entry->name,
		.role = entry->role,
		.weight = table_event_weight(entry),
		.precision = entry->precision,
		.width = entry->width,
	};
	if (entry->per_128_bits)
		event->weight *= kernel_vector_bits() / 128.0;
	err = entry->terms.count ? pmu_encode_configs(kind->pmu, &entry->terms, event)
				 : libpfm_encode(entry->name, event);
	event->type = kind->type;
	return err < 0 ? -EILSEQ : 0;
}
