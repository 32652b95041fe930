/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/cache/share.h"
#include "tests/lib/unit.h"

#define MIB (UINT64_C(1) << 20)

static struct measured_cache measured;

/* Two sockets of 32 cores with two threads each, and a cache of 32 MiB for every 8 cores. */
static uint64_t share(uint32_t ranks, uint32_t threads, const char *cpus)
{
	struct plan_socket sockets[] = { { 0, "", 32, 32 * MIB, 4 }, { 1, "", 32, 32 * MIB, 4 } };
	struct rank_placement rank_placement = { ranks, threads };
	uint64_t cores[128];
	struct plan plan = {
		.sockets = sockets, .socket_count = 2, .core_of_cpu = cores, .cpu_count = 128
	};

	for (int cpu = 0; cpu < 128; cpu++)
		cores[cpu] = cpu % 64;
	assert_int_equal(cpulist_parse(&rank_placement.cpus, cpus), 0);
	return cache_share(&plan, &rank_placement, measured);
}

static void ranks_get_equal_parts(void **state)
{
	assert_int_equal(share(64, 0, "0,64"), 4 * MIB);
	assert_int_equal(share(16, 4, "0-127"), 16 * MIB);
	assert_int_equal(share(2, 0, "0-31,64-95"), 128 * MIB);
}

static void nobody_gets_caches_out_of_reach(void **state)
{
	assert_int_equal(share(0, 0, "0-127"), 32 * MIB);
	assert_int_equal(share(2, 0, "0-7,64-71"), 32 * MIB);
	assert_int_equal(share(2, 1, "0-31"), 32 * MIB);
	assert_int_equal(share(0, 20, "0-127"), 96 * MIB);
	assert_int_equal(share(0, 500, "0-127"), 256 * MIB);
}

static void a_measured_size_replaces_the_one_that_it_was_measured_against(void **state)
{
	measured = (struct measured_cache){ 32 * MIB, 8 * MIB };
	assert_int_equal(share(64, 0, "0,64"), MIB);
	measured.reported_bytes = 64 * MIB;
	assert_int_equal(share(64, 0, "0,64"), 4 * MIB);
}

static void an_unknown_cache_is_not_guessed(void **state)
{
	assert_int_equal(cache_share(&(struct plan){}, &(struct rank_placement){}, measured), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ranks_get_equal_parts),
		cmocka_unit_test(nobody_gets_caches_out_of_reach),
		cmocka_unit_test(a_measured_size_replaces_the_one_that_it_was_measured_against),
		cmocka_unit_test(an_unknown_cache_is_not_guessed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
