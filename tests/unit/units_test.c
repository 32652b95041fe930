/* SPDX-License-Identifier: BSD-3-Clause */
#include <math.h>

#include "preload/common/base/macro.h"
#include "preload/common/support/units.h"
#include "tests/lib/unit.h"

static void people_get_three_digits(void **state)
{
	static const struct {
		double value;
		enum unit unit;
		const char *text;
	} cases[] = {
		{ 0, UNIT_BYTES, "0 B" },
		{ 64, UNIT_BYTES, "64 B" },
		{ 1024, UNIT_BYTES, "1.02 kB" },
		{ 999.4e6, UNIT_BYTES, "999 MB" },
		{ 999.6e6, UNIT_BYTES, "1.00 GB" },
		{ 9.996e9, UNIT_BYTES_PER_SECOND, "10.0 GB/s" },
		{ 1.5e18, UNIT_FLOPS, "1.50 EFLOP" },
		{ 1.0 / 12, UNIT_INTENSITY, "0.0833 FLOP/byte" },
		{ 2e-7, UNIT_RATIO, "2e-07" },
		{ 1234.5, UNIT_RATIO, "1234" },
		{ 0.4567, UNIT_SHARE, "45.7%" },
		{ 1, UNIT_SHARE, "100%" },
		{ -0.25, UNIT_SHARE, "-25.0%" },
		{ 999, UNIT_COUNT, "999" },
		{ 1234567, UNIT_COUNT, "1,234,567" },
		{ -100000, UNIT_COUNT, "-100,000" },
		{ 1234567, UNIT_LARGE_COUNT, "1.23 M" },
		{ 99999, UNIT_INDEX, "99999" },
		{ 0, UNIT_SECONDS, "0 s" },
		{ 42e-6, UNIT_SECONDS, "42.0 us" },
		{ 0.9996, UNIT_SECONDS, "1.00 s" },
		{ 119, UNIT_SECONDS, "119 s" },
		{ 179.6, UNIT_SECONDS, "3 min 00 s" },
		{ 3599.7, UNIT_SECONDS, "1 h 00 min" },
		{ 7 * 86400 + 300, UNIT_SECONDS, "168 h" },
		{ 86400 + 300, UNIT_SECONDS, "24 h 05 min" },
		{ NAN, UNIT_BYTES, "n/a" },
		{ 1e300, UNIT_COUNT, "1e+300" },
	};

	FOR_EACH(one, cases, ARRAY_SIZE(cases))
		assert_string_equal(quantity(one->value, one->unit).text, one->text);
}

static void round_numbers_lose_their_zeros(void **state)
{
	assert_string_equal(quantity_round(1e10, UNIT_FLOPS_PER_SECOND).text, "10 GFLOP/s");
	assert_string_equal(quantity_round(0.01, UNIT_RATIO).text, "0.01");
	assert_string_equal(quantity_round(1000, UNIT_RATIO).text, "1000");
	assert_string_equal(quantity_round(0.05, UNIT_SHARE).text, "5%");
	assert_string_equal(quantity_round(1800, UNIT_SECONDS).text, "30 min");
}

static void programs_get_every_digit(void **state)
{
	assert_string_equal(quantity_exact(0x1p53).text, "9007199254740992");
	assert_string_equal(quantity_exact(0.1).text, "0.1");
	assert_string_equal(quantity_exact(1e20).text, "1e+20");
	assert_string_equal(quantity_exact(NAN).text, "");
	assert_string_equal(quantity_in_full(4096, UNIT_BYTES_PER_SECOND).text, "4096 B/s");
}

static void nouns_agree_with_their_counts(void **state)
{
	assert_string_equal(quantity_of(1, "rank").text, "1 rank");
	assert_string_equal(quantity_of(100000, "rank").text, "100,000 ranks");
	assert_string_equal(quantity_of(0, "process").text, "0 processes");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(people_get_three_digits),
		cmocka_unit_test(round_numbers_lose_their_zeros),
		cmocka_unit_test(programs_get_every_digit),
		cmocka_unit_test(nouns_agree_with_their_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
