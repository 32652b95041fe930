/* SPDX-License-Identifier: BSD-3-Clause */
/* How the counts between samples go to functions, with sums on paper. */
#include <string.h>

#include "preload/lib/profile/attribution.h"
#include "tests/lib/unit.h"

static uint64_t flops_of[3];

void profile_add(const struct dump_profile_entry *entry)
{
	flops_of[entry->code.address] += entry->sampled[SAMPLED_FLOPS];
}

/* Each sample is a function, and the FLOPs since the last sample. */
static void attribute(const unsigned int (*samples)[2], size_t count)
{
	struct attribution attribution = { 0 };

	memset(flops_of, 0, sizeof(flops_of));
	for (size_t i = 0; i < count; i++)
		attribution_add(&attribution, &(struct dump_profile_entry){ { 0, samples[i][0] } },
				&(struct count_interval){ .counts[SAMPLED_FLOPS] = samples[i][1],
							  .span_ns = 1000 });
	attribution_finish(&attribution);
}

/* The third interval is half of each: 500 + 5. */
static void a_light_function_gets_none_of_the_heavy_one_before_it(void **state)
{
	static const unsigned int samples[][2] = {
		{ 0, 1000 }, { 0, 1000 }, { 1, 505 }, { 1, 10 }
	};

	attribute(samples, ARRAY_SIZE(samples));
	assert_int_equal(flops_of[0], 2500);
	assert_int_equal(flops_of[1], 15);
}

static void without_rates_an_interval_is_halved_and_nothing_is_lost(void **state)
{
	static const unsigned int samples[][2] = { { 0, 100 }, { 1, 40 }, { 2, 60 }, { 0, 20 } };

	attribute(samples, ARRAY_SIZE(samples));
	assert_int_equal(flops_of[0], 100 + 20 + 10);
	assert_int_equal(flops_of[1], 20 + 30);
	assert_int_equal(flops_of[2], 30 + 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_light_function_gets_none_of_the_heavy_one_before_it),
		cmocka_unit_test(without_rates_an_interval_is_halved_and_nothing_is_lost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
