/* SPDX-License-Identifier: BSD-3-Clause */
#include <math.h>
#include <string.h>

#include "post/calibrate/caches.h"
#include "preload/common/base/macro.h"
#include "preload/common/cache/sampled.h"
#include "tests/lib/unit.h"

#define MIB (UINT64_C(1) << 20)
#define BASE UINT64_C(0x7f1234560000)

static struct sampled_cache cache;
static struct cache inner;

static void start(uint64_t bytes)
{
	static struct cache_set sets[SAMPLED_SETS_MAX], inner_sets[SAMPLED_SETS_MAX];

	memset(sets, 0, sizeof(sets));
	memset(inner_sets, 0, sizeof(inner_sets));
	sampled_cache_init(&cache, sets, bytes);
	cache_init(&inner, inner_sets, sampled_cache_sets(&cache, bytes / 16));
}

static struct traffic sweep(enum access_kind kind, uint64_t bytes, uint64_t stride)
{
	struct traffic sum = { 0 };

	for (uint64_t at = BASE; at < BASE + bytes; at += stride) {
		struct traffic moved = sampled_cache_access(&cache, &inner, kind, at, 8);

		sum.read_bytes += moved.read_bytes;
		sum.write_bytes += moved.write_bytes;
		sum.inner_bytes += moved.inner_bytes;
	}
	return sum;
}

static void assert_near(uint64_t value, uint64_t expected)
{
	assert_in_range(value, expected - expected / 100, expected + expected / 100);
}

static void a_sweep_moves_its_size_unless_it_fits(void **state)
{
	static const uint64_t sizes[] = { SIMULATOR_CACHE_MIN, 3 * MIB / 2, 32 * MIB };

	FOR_EACH(size, sizes, ARRAY_SIZE(sizes)) {
		start(*size);
		assert_near(sweep(ACCESS_READ, *size / 4 * 3, 64).read_bytes, *size / 4 * 3);
		assert_int_equal(sweep(ACCESS_READ, *size / 4 * 3, 64).read_bytes, 0);
		assert_near(sweep(ACCESS_WRITE, *size / 4 * 3, 64).write_bytes, *size / 4 * 3);
		sweep(ACCESS_READ, *size * 5 / 4, 64);
		assert_near(sweep(ACCESS_READ, *size * 5 / 4, 64).read_bytes, *size * 5 / 4);
	}
}

static void what_misses_the_inner_cache_is_its_traffic(void **state)
{
	start(32 * MIB);
	sweep(ACCESS_READ, MIB, 64);
	assert_int_equal(sweep(ACCESS_READ, MIB, 64).inner_bytes, 0);
	sweep(ACCESS_WRITE, 16 * MIB, 8);
	assert_near(sweep(ACCESS_READ, 16 * MIB, 8).inner_bytes, 16 * MIB);
	assert_near(sweep(ACCESS_WRITE, 16 * MIB, 8).inner_bytes, 2 * (16 * MIB));
}

static void strides_of_a_power_of_two_meet_the_sample_as_often(void **state)
{
	for (uint64_t stride = 128; stride <= MIB; stride *= 8) {
		start(32 * MIB);
		assert_near(sweep(ACCESS_READ, 200000 * stride, stride).read_bytes,
			    200000 * CACHE_LINE);
	}
}

static void one_long_access_is_as_many_short_ones(void **state)
{
	struct traffic moved;

	start(SIMULATOR_CACHE_MAX);
	moved = sampled_cache_access(&cache, &inner, ACCESS_STREAM, BASE + 3, 100 * MIB);
	assert_int_equal(moved.read_bytes, 0);
	assert_near(moved.write_bytes, 100 * MIB);
}

/* A probe may pass what is outside the sample, but must never hold back what is in it. */
static void the_quick_test_misses_nothing(void **state)
{
	uint64_t seed = 1;
	int in_sample = 0, passed = 0;

	start(8 * MIB);
	for (int round = 0; round < 1000000; round++) {
		uint64_t address = random_below(&seed, UINT64_C(1) << 47),
			 size = 1 + random_below(&seed, 64);
		bool passes =
			(address + size - 1) * cache.multiplier < sampled_cache_limit(&cache, size);
		bool is_in_sample =
			sampled_cache_access(&cache, &inner, ACCESS_STREAM, address, size)
				.write_bytes;

		assert_true(passes || !is_in_sample);
		in_sample += is_in_sample;
		passed += passes;
	}
	assert_near(passed, in_sample);
	assert_in_range(in_sample, 1000, 20000);
}

static void a_cache_ends_where_half_of_the_loads_miss(void **state)
{
	const struct latency falling[] = { { 4 * MIB, 20 },
					   { 8 * MIB, 20 },
					   { 12 * MIB, 40 },
					   { 16 * MIB, 80 },
					   { 64 * MIB, 100 } };
	const struct latency disturbed[] = {
		{ 4 * MIB, 20 }, { 8 * MIB, 90 }, { 12 * MIB, 20 }, { 16 * MIB, 100 }
	};
	const struct latency flat[] = { { 4 * MIB, 80 }, { 8 * MIB, 90 }, { 64 * MIB, 100 } };

	assert_int_equal(caches_find_edge(falling, ARRAY_SIZE(falling)), 14 * MIB);
	assert_int_equal(caches_find_edge(disturbed, ARRAY_SIZE(disturbed)), 14 * MIB);
	assert_int_equal(caches_find_edge(flat, ARRAY_SIZE(flat)), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sweep_moves_its_size_unless_it_fits),
		cmocka_unit_test(what_misses_the_inner_cache_is_its_traffic),
		cmocka_unit_test(strides_of_a_power_of_two_meet_the_sample_as_often),
		cmocka_unit_test(one_long_access_is_as_many_short_ones),
		cmocka_unit_test(the_quick_test_misses_nothing),
		cmocka_unit_test(a_cache_ends_where_half_of_the_loads_miss),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
