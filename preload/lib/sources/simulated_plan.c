/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/sources/simulated_plan.h"

#define MIB (1 << 20)

/* clang-format off */
#define FLOP_EVENTS(counter, name, its_precision) \
	[counter] = { "flops_" name "_scalar", ROLE_FLOPS, 1, .precision = (its_precision), .width = WIDTH_SCALAR }, \
	{ "flops_" name "_128", ROLE_FLOPS, 1, .precision = (its_precision), .width = 128 }, \
	{ "flops_" name "_256", ROLE_FLOPS, 1, .precision = (its_precision), .width = 256 }, \
	{ "flops_" name "_512", ROLE_FLOPS, 1, .precision = (its_precision), .width = 512 }

struct plan_event simulated_events[COUNTER_COUNT] = {
	FLOP_EVENTS(COUNTER_HALF, "half", PRECISION_HALF),
	FLOP_EVENTS(COUNTER_SINGLE, "single", PRECISION_SINGLE),
	FLOP_EVENTS(COUNTER_DOUBLE, "double", PRECISION_DOUBLE),
	[COUNTER_READ_BYTES] = { "read_bytes", ROLE_READ_BYTES, 1 },
	[COUNTER_WRITE_BYTES] = { "write_bytes", ROLE_WRITE_BYTES, 1 },
};
/* clang-format on */

static struct plan_capability simulated(const char *source)
{
	return (struct plan_capability){ QUALITY_SIMULATED, BOUND_NONE, source, "", "", "", "" };
}

static struct plan_capability not_simulated(void)
{
	return (struct plan_capability){
		.source = "",
		.reason = "simulated_run",
		.cause = "The simulator does not model time.",
		.evidence = "",
		.fix = "Run the same command under 'dramtally run' too.",
	};
}

/* In whole numbers, since the library's vsnprintf() has no %f. */
const char *name_cache_model(uint64_t bytes, struct arena *arena)
{
	unsigned int tenths = (bytes * 10 + MIB / 2) / MIB;
	const char *name;

	if (bytes < MIB)
		name = arena_printf(arena, "%u KiB cache model", (unsigned int)(bytes >> 10));
	else if (tenths % 10)
		name = arena_printf(arena, "%u.%u MiB cache model", tenths / 10, tenths % 10);
	else
		name = arena_printf(arena, "%u MiB cache model", tenths / 10);
	return name ? name : "cache model";
}

void simulated_plan_make(struct plan *plan, uint64_t cache_bytes, const char *flops_source,
			 struct arena *arena)
{
	static struct plan_group group;

	*plan = (struct plan){
		.version = PACKAGE_VERSION,
		.processor = "",
		.table_entry = "",
		.kernel = "",
		.thread_events = simulated_events,
		.thread_event_count = COUNTER_COUNT,
		.groups = &group,
		.group_count = 1,
		.simulated_cache_bytes = cache_bytes,
		.capabilities[SUBJECT_BYTES] = simulated(name_cache_model(cache_bytes, arena)),
		.capabilities[SUBJECT_FLOPS] = simulated(flops_source),
		.capabilities[SUBJECT_CYCLES] = not_simulated(),
		.capabilities[SUBJECT_ENERGY] = not_simulated(),
	};
}
