/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/api/registry.h"

/* The linker marks the ends of the section that DEFINE_SOURCE() fills. */
extern const struct source *const __start_dramtally_sources[] __attribute__((visibility("hidden")));
extern const struct source *const __stop_dramtally_sources[] __attribute__((visibility("hidden")));

const struct recorder *_Atomic recorders[RECORDER_COUNT];

const struct source *const *sources_first(void)
{
	return __start_dramtally_sources;
}

size_t sources_count(void)
{
	return ((uintptr_t)__stop_dramtally_sources - (uintptr_t)__start_dramtally_sources) /
	       sizeof(const struct source *);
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
