/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The small parsers of preload/common/base, and the plan. What is read must also write back the
 * same.
 */

#include "preload/common/base/cpulist.h"
#include "preload/common/base/text.h"
#include "preload/common/plan/plan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_cpulist(const char *text)
{
	static char written[8 * CPULIST_MAX];
	struct cpulist list, again;

	if (cpulist_parse(&list, text) < 0)
		return;
	if (cpulist_format(&list, written, sizeof(written)) < 0 ||
	    cpulist_parse(&again, written) < 0 || memcmp(&list, &again, sizeof(list)) != 0)
		abort();
}

static void try_plan(const uint8_t *data, size_t size, struct arena *arena)
{
	struct plan plan, again;
	void *written;

	if (plan_decode(&plan, data, size, arena) < 0)
		return;
	size = wire_encode(&plan_layout, &plan, NULL, 0);
	written = arena_alloc(arena, size, 1);
	wire_encode(&plan_layout, &plan, written, size);
	if (plan_decode(&again, written, size, arena) < 0 ||
	    wire_encode(&plan_layout, &again, NULL, 0) != size)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_FREE char *text = strndup((const char *)data, size);
	uint64_t number;

	try_plan(data, size, &arena);
	try_cpulist(text);
	text_to_u64(text, &number);
	text_make_printable(text);
	if (strpbrk(text, "\033\n\r\177") || strstr(text, "\302\233"))
		abort();
	return 0;
}
