/* SPDX-License-Identifier: BSD-3-Clause */
#include <errno.h>

#include "post/util/dates.h"
#include "preload/common/base/macro.h"
#include "tests/lib/unit.h"

#define NOW 1773479702 /* 2026-03-14 10:15:02 in central Europe */

static void dates_are_read_as_sacct_reads_them(void **state)
{
	static const char *const rows[][2] = {
		{ "2026-01-02", "2026-01-02 00:00:00 +0100" },
		{ "2025-07-02T03:04", "2025-07-02 03:04:00 +0200" },
		{ "2026-01-02 03:04:05", "2026-01-02 03:04:05 +0100" },
		{ "0102", "2026-01-02 00:00:00 +0100" },
		{ "010224", "2024-01-02 00:00:00 +0100" },
		{ "0102-03:04", "2026-01-02 03:04:00 +0100" },
		{ "01/02", "2026-01-02 00:00:00 +0100" },
		{ "12/24", "2025-12-24 00:00:00 +0100" },
		{ "12.31.25", "2025-12-31 00:00:00 +0100" },
		{ "31.12.2025", "2025-12-31 00:00:00 +0100" },
		{ "02.02.2026 08:30", "2026-02-02 08:30:00 +0100" },
		{ "1.3.", "2026-03-01 00:00:00 +0100" },
		{ "2026/01/02", "2026-01-02 00:00:00 +0100" },
		{ "2026.01.02", "2026-01-02 00:00:00 +0100" },
		{ "20260102", "2026-01-02 00:00:00 +0100" },
		{ "now-1month", "2026-02-11 10:15:02 +0100" },
		{ "now-3m", "2026-03-14 10:12:02 +0100" },
		{ "1/2/2025", "2025-01-02 00:00:00 +0100" },
		{ "01/02/25-13:30:01", "2025-01-02 13:30:01 +0100" },
		{ "08:30", "2026-03-14 08:30:00 +0100" },
		{ "8:30 pm", "2026-03-14 20:30:00 +0100" },
		{ "12:00:01AM", "2026-03-14 00:00:01 +0100" },
		{ "Today", "2026-03-14 00:00:00 +0100" },
		{ "noon", "2026-03-14 12:00:00 +0100" },
		{ "teatime", "2026-03-14 16:00:00 +0100" },
		{ "tomorrow", "2026-03-15 00:00:00 +0100" },
		{ "now", "2026-03-14 10:15:02 +0100" },
		{ "now-62", "2026-03-14 10:14:00 +0100" },
		{ "NOW-2weeks", "2026-02-28 10:15:02 +0100" },
		{ "now+1hour", "2026-03-14 11:15:02 +0100" },
	};

	FOR_EACH(row, rows, ARRAY_SIZE(rows)) {
		time_t result;

		if (date_parse((*row)[0], NOW, &result) < 0)
			fail_msg("refused: %s", (*row)[0]);
		assert_string_equal(date_format((double)result, "%F %T %z").text, (*row)[1]);
	}
}

static void what_is_no_time_is_refused(void **state)
{
	static const char *const texts[] = { "",	 "2026-02-30", "24/12",	      "2026",
					     "25:00",	 "13:00 pm",   "2026-01-02T", "now-",
					     "nowadays", "01-02-2026", "2026-01-02x", "26-01-02",
					     "12" };
	time_t result;

	FOR_EACH(text, texts, ARRAY_SIZE(texts))
		if (date_parse(*text, NOW, &result) != -EINVAL)
			fail_msg("taken: %s", *text);
}

static void what_has_two_meanings_is_refused_as_such(void **state)
{
	static const char *const texts[] = { "01.02.2027", "1.2.27", "01.02", "01.02.2027 08:30",
					     "now-3M" };
	time_t result;

	FOR_EACH(text, texts, ARRAY_SIZE(texts))
		if (date_parse(*text, NOW, &result) != -ENOTUNIQ)
			fail_msg("not found ambiguous: %s", *text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(dates_are_read_as_sacct_reads_them),
		cmocka_unit_test(what_is_no_time_is_refused),
		cmocka_unit_test(what_has_two_meanings_is_refused_as_such),
	};

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	tzset();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
