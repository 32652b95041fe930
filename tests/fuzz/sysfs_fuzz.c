/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel's texts: /proc/cpuinfo, a PMU's format, and a term of an alias. */
#include <string.h>

#include "preload/libexec/table/processor_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = calloc(size + 1, 1);
	struct pmu_terms terms = { 0 };
	struct plan_event event = { 0 };
	struct cpu_identity cpu;

	if (!text)
		abort();
	memcpy(text, data, size);
	if (pmu_place(text, 0x1c7, &event) == 0 &&
	    __builtin_popcountll(event.config | event.config1 | event.config2) != 6)
		abort();
	pmu_terms_add(&terms, text);
	cpu_parse(&cpu, text);
	cpu_has_flag(&cpu, "hypervisor");
	return 0;
}
