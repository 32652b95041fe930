/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/os/ticks.h"

#include "preload/common/base/text.h"

#define CLOCK_SOURCES "/sys/devices/system/clocksource/clocksource0/available_clocksource"

bool ticks_from_processor;
uint64_t ticks_per_microsecond;

static struct both_clocks {
	uint64_t ticks;
	uint64_t ns;
} origin;

/* The tightest of a few tries, in case the thread is preempted between the clocks. */
static struct both_clocks read_both_clocks(void)
{
	struct both_clocks best = { 0 };
	uint64_t least_gap = UINT64_MAX;

	for (int i = 0; i < 3; i++) {
		uint64_t before = ticks_of_processor();
		uint64_t ns = clock_now();
		uint64_t gap = ticks_of_processor() - before;

		if (gap <= least_gap) {
			least_gap = gap;
			best = (struct both_clocks){ before + gap / 2, ns };
		}
	}
	return best;
}

/* The kernel withdraws a counter that drifts between sockets or stops while a core sleeps. */
static bool kernel_trusts_counter(void)
{
	char sources[256];

	return text_read_file(sources, sizeof(sources), CLOCK_SOURCES) > 0 &&
	       (strstr(sources, "tsc ") == sources || strstr(sources, " tsc ") ||
		strstr(sources, "arch_sys_counter"));
}

struct instant ticks_instant(void)
{
	struct both_clocks now;

	if (!ticks_from_processor)
		return (struct instant){ clock_now(), 1 };
	now = read_both_clocks();
	return (struct instant){ now.ticks, (double)MAX(now.ns - origin.ns, 1) /
						    (double)MAX(now.ticks - origin.ticks, 1) };
}

void ticks_start(void)
{
	if (ticks_per_microsecond)
		return;
	origin = read_both_clocks();
	ticks_from_processor = kernel_trusts_counter();
	ticks_per_microsecond = (uint64_t)(1000 / ticks_instant().ns_per_tick) + 1;
}
