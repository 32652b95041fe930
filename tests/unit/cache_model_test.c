/* SPDX-License-Identifier: BSD-3-Clause */
#include <string.h>

#include "preload/common/cache/cache.h"
#include "tests/lib/unit.h"

#define SETS 1000
#define BYTES ((uint64_t)SETS * CACHE_SET_BYTES)
/* A multiple of what one way holds, and as high as a stack's address. */
#define BASE (BYTES << 26)

static struct cache cache;
static struct simulator_profile_entry entries[2];

static int empty_cache(void **state)
{
	static struct cache_set sets[SETS];

	memset(sets, 0, sizeof(sets));
	memset(entries, 0, sizeof(entries));
	cache_init(&cache, sets, SETS);
	return 0;
}

static void sweep(enum access_kind kind, uint64_t bytes, uint64_t stride, int passes)
{
	while (passes--)
		for (uint64_t at = BASE; at < BASE + bytes; at += stride)
			cache_run(&cache, &(struct access){ at, access_tag(kind, 8, 1) }, 1,
				  entries);
}

static void assert_traffic(uint64_t read, uint64_t written)
{
	assert_int_equal(cache.read_bytes, read);
	assert_int_equal(cache.write_bytes, written);
	assert_int_equal(entries[1].read_bytes, read);
	assert_int_equal(entries[1].write_bytes, written);
}

static void an_array_that_just_fits_moves_once(void **state)
{
	sweep(ACCESS_READ, BYTES, 8, 2);
	assert_traffic(BYTES, 0);
	sweep(ACCESS_WRITE, BYTES, 8, 2);
	assert_traffic(BYTES, BYTES);
}

static void one_way_more_moves_on_every_pass(void **state)
{
	uint64_t bytes = BYTES + BYTES / CACHE_WAYS;

	sweep(ACCESS_WRITE, bytes, 8, 3);
	assert_traffic(3 * bytes, 3 * bytes);
}

static void the_stride_of_a_way_does_not_crowd_one_set(void **state)
{
	uint64_t stride = BYTES / CACHE_WAYS, lines = 2000;

	sweep(ACCESS_READ, lines * stride, stride, 3);
	assert_traffic(lines * CACHE_LINE, 0);
}

static void streaming_takes_lines_out(void **state)
{
	sweep(ACCESS_READ, 4096, 8, 1);
	sweep(ACCESS_STREAM, 4096, 8, 2);
	assert_traffic(4096, 8192);
	sweep(ACCESS_READ, 4096, 8, 1);
	assert_traffic(8192, 8192);
}

/* Programs that catch SIGSEGV make such accesses and live on. */
static void a_wild_address_stays_within_the_sets(void **state)
{
	for (uint64_t i = 1; i <= 1000; i++)
		cache_run(&cache,
			  &(struct access){ -i * 0x123456789ac0, access_tag(ACCESS_READ, 8, 1) }, 1,
			  entries);
	assert_traffic(1000 * CACHE_LINE, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(an_array_that_just_fits_moves_once, empty_cache),
		cmocka_unit_test_setup(one_way_more_moves_on_every_pass, empty_cache),
		cmocka_unit_test_setup(the_stride_of_a_way_does_not_crowd_one_set, empty_cache),
		cmocka_unit_test_setup(streaming_takes_lines_out, empty_cache),
		cmocka_unit_test_setup(a_wild_address_stays_within_the_sets, empty_cache),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
