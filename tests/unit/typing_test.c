/* SPDX-License-Identifier: BSD-3-Clause */
/* Sizes and names, as people type them. */
#include <errno.h>

#include "preload/common/base/macro.h"
#include "preload/common/support/nearest.h"
#include "preload/common/support/units.h"
#include "tests/lib/unit.h"

static void sizes_are_read(void **state)
{
	static const struct {
		const char *text;
		uint64_t bytes;
	} good[] = { { "0", 0 },
		     { "4096", 4096 },
		     { "12B", 12 },
		     { "512kb", 524288 },
		     { "32M", 33554432 },
		     { "1.5 GiB", 1610612736 },
		     { "2t", 2199023255552 } };
	static const char *const bad[] = { "",	  "M",	   "-1", "1e3", "0x10",
					   "nan", "1.2.3", "3X", "1ib", "4MBs" };
	uint64_t bytes;

	FOR_EACH(size, good, ARRAY_SIZE(good)) {
		assert_int_equal(size_parse(size->text, &bytes), 0);
		assert_int_equal(bytes, size->bytes);
	}
	FOR_EACH(text, bad, ARRAY_SIZE(bad))
		assert_int_equal(size_parse(*text, &bytes), -EINVAL);
	assert_int_equal(size_parse("99999999T", &bytes), -ERANGE);
}

static void slips_get_the_nearest_name(void **state)
{
	static const char *const names[] = { "run",	  "report",	"compare",
					     "calibrate", "roof-flops", NULL };

	assert_string_equal(nearest_of("rnu", names), "run");
	assert_string_equal(nearest_of("REPORT", names), "report");
	assert_string_equal(nearest_of("reprot", names), "report");
	assert_string_equal(nearest_of("cal", names), "calibrate");
	assert_string_equal(nearest_of("flops", names), "roof-flops");
	assert_null(nearest_of("x", names));
	assert_null(nearest_of("", names));
	assert_null(nearest_of("frobnicate", names));
}

static void the_best_few_are_kept_in_order(void **state)
{
	static const char *const names[] = { "abcxyf", "abcdex", "ABCDEX",
					     "zzzzzz", "abxyef", "abcdef" };
	struct nearest nearest = { .typed = "abcdef" };

	FOR_EACH(name, names, ARRAY_SIZE(names))
		nearest_offer(&nearest, *name);
	assert_int_equal(nearest.count, 3);
	assert_string_equal(nearest.names[0], "abcdef");
	assert_string_equal(nearest.names[1], "abcdex");
	assert_string_equal(nearest.names[2], "abcxyf");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_are_read),
		cmocka_unit_test(slips_get_the_nearest_name),
		cmocka_unit_test(the_best_few_are_kept_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
