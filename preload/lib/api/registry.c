/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/api/registry.h"

DECLARE_SECTION(const struct source, dramtally_sources);
DECLARE_SECTION(const struct domain_source, dramtally_domain_sources);

const struct recorder *_Atomic recorders[RECORDER_COUNT];

const struct source *const *sources_first(void)
{
	return SECTION_ITEMS(dramtally_sources);
}

size_t sources_count(void)
{
	return SECTION_COUNT(dramtally_sources);
}

struct domain_sources domain_sources_all(void)
{
	return (struct domain_sources){ SECTION_ITEMS(dramtally_domain_sources),
					SECTION_COUNT(dramtally_domain_sources) };
}

unsigned int sources_slowdown(void)
{
	unsigned int factor = 1;

	FOR_EACH(source, sources_first(), sources_count())
		if ((*source)->slowdown)
			factor *= (*source)->slowdown();
	return factor;
}

void runtime_add_recorder(enum recorder_slot slot, const struct recorder *recorder)
{
	recorders[slot] = recorder;
}
