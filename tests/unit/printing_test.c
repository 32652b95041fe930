/* SPDX-License-Identifier: BSD-3-Clause */
#include <math.h>
#include <string.h>

#include "post/output/chart.h"
#include "post/output/json.h"
#include "post/output/markup.h"
#include "post/output/page/sections.h"
#include "post/output/screen.h"
#include "preload/common/support/word_list.h"
#include "tests/lib/unit.h"

#define TEN "123456789 "

static struct {
	char text[8192];
	struct terminal terminal;
	FILE *file;
	struct arena arena;
} sheet;

static int open_sheet(void **state)
{
	memset(&sheet, 0, sizeof(sheet));
	sheet.terminal.file = sheet.file = fmemopen(sheet.text, sizeof(sheet.text), "w");
	return setvbuf(sheet.file, NULL, _IONBF, 0);
}

static int close_sheet(void **state)
{
	arena_free(&sheet.arena);
	return fclose(sheet.file);
}

static void wrapping_breaks_at_spaces_and_hangs(void **state)
{
	terminal_wrap(&sheet.terminal, STYLE_PLAIN, 2,
		      TEN TEN TEN TEN TEN TEN TEN "1234567890 a\nb");
	assert_string_equal(sheet.text, TEN TEN TEN TEN TEN TEN TEN "1234567890\n  a\n  b\n");
}

static void a_quoted_command_stays_on_one_line(void **state)
{
	terminal_wrap(&sheet.terminal, STYLE_PLAIN, 2,
		      TEN TEN TEN TEN TEN TEN "run `modprobe amd-uncore`.");
	assert_string_equal(sheet.text, TEN TEN TEN TEN TEN TEN "run\n  `modprobe amd-uncore`.\n");
}

static void a_name_is_only_text(void **state)
{
	terminal_print(&sheet.terminal, STYLE_BOLD, "%s", "a\033[2J\r\xc2\x9b caf\xc3\xa9");
	assert_string_equal(sheet.text, "a?[2J??? caf?");
}

static void a_utf8_terminal_gets_letters_and_colour(void **state)
{
	sheet.terminal.unicode = sheet.terminal.colour = true;
	terminal_print(&sheet.terminal, STYLE_BOLD, "%s",
		       terminal_cut("ééabcdéè", 6, &sheet.arena));
	assert_string_equal(sheet.text, "\033[1mé...éè\033[0m");
	assert_int_equal(sheet.terminal.column, 6);
}

static void a_full_screen_loses_the_least_needed_first(void **state)
{
	struct screen screen = { .arena = &sheet.arena };

	screen_add(&screen, NULL, "little")->need = NEED_LITTLE;
	screen_add(&screen, NULL, "much")->need = NEED_MUCH;
	for (int i = 0; i < 22; i++)
		screen_add(&screen, NULL, "always");
	screen_print(&screen, &sheet.terminal, false);
	assert_int_equal(sheet.terminal.lines, 23);
	assert_memory_equal(sheet.text, "much\nalways\n", 12);
}

static void a_line_goes_with_the_one_that_it_continues(void **state)
{
	struct screen screen = { .arena = &sheet.arena };

	screen_add(&screen, "Head", "two\nlines")->need = NEED_MUCH;
	screen_add(&screen, "", "tail")->need = NEED_MUCH;
	for (int i = 0; i < 22; i++)
		screen_add(&screen, NULL, "always");
	screen_print(&screen, &sheet.terminal, false);
	assert_int_equal(sheet.terminal.lines, 22);
}

static void a_word_is_quoted_for_the_shell(void **state)
{
	assert_string_equal(words_quote(&sheet.arena, "runs/80_1.0"), "runs/80_1.0");
	assert_string_equal(words_quote(&sheet.arena, "Ada's runs"), "'Ada'\\''s runs'");
}

static void markup_escapes_each_text(void **state)
{
	markup(sheet.file, "<i title=\"%s\">%zu %.1f%%</i>", "<\"&'>\n", (size_t)3, 0.25 * 10);
	assert_string_equal(sheet.text, "<i title=\"&#60;&#34;&#38;&#39;&#62;?\">3 2.5%</i>");
}

static void prose_sets_commands_as_code(void **state)
{
	markup_prose(sheet.file, "<p>", "It's `a<b`, the job's 'dramtally run'.", "</p>");
	assert_string_equal(
		sheet.text,
		"<p>It&#39;s <code>a&#60;b</code>, the job&#39;s <code>dramtally run</code>.</p>");
}

struct item {
	const char *name;
	double seconds;
	struct figure bytes;
};

static const struct item items[] = {
	{ "=1+1", 1.5, { 2e9, 1, QUALITY_MEASURED, BOUND_NONE, "controllers" } },
	{ "a,\"b\"", NAN, { 3e6, 0.5, QUALITY_ESTIMATED, BOUND_LOWER, "fills" } },
	{ "c", 0, { .reason = "no_pmu" } },
};

static void fill(struct row *row, const void *data)
{
	const struct item *item = data;

	row_text(row, "name", "Name", item->name);
	row_number(row, "seconds", "Time", UNIT_SECONDS, item->seconds);
	row_figure(row, "bytes", "Traffic", UNIT_BYTES, &item->bytes);
}

static void text_marks_bounds_and_gaps(void **state)
{
	table_print_text(&sheet.terminal, &TABLE_OF(items, 3, fill, NULL));
	assert_string_equal(sheet.text,
			    "Name     Time     Traffic\n"
			    "=1+1   1.50 s     2.00 GB\n"
			    "a,\"b\"       -  >=3.00 MB*\n"
			    "c         0 s           -\n"
			    "\n"
			    "Traffic: estimated, fills.\n"
			    "* Partial: some of the time, threads or sockets were not counted.\n");
}

static void a_column_with_nothing_in_it_becomes_a_note(void **state)
{
	table_print_text(&sheet.terminal, &TABLE_OF(items + 2, 1, fill, NULL));
	assert_string_equal(sheet.text,
			    "Name  Time\nc      0 s\n\nTraffic: unavailable (no_pmu).\n");
}

static void fill_wide(struct row *row, const void *data)
{
	row_text(row, NULL, "Key", "k");
	row_number(row, NULL, TEN TEN TEN TEN "first", UNIT_COUNT, 1);
	row_number(row, NULL, TEN TEN TEN TEN "other", UNIT_COUNT, 2);
}

static void a_wide_table_goes_on_below(void **state)
{
	struct table table = TABLE_OF(items, 1, fill_wide, NULL);
	char expected[512];

	table.naming_cells = 1;
	table_print_text(&sheet.terminal, &table);
	snprintf(expected, sizeof(expected), "Key  %sfirst\nk%49d\n\nKey  %sother\nk%49d\n",
		 TEN TEN TEN TEN, 1, TEN TEN TEN TEN, 2);
	assert_string_equal(sheet.text, expected);
}

#define CSV_HEAD "name,seconds,bytes,bytes_quality,least_coverage,lower_bounds,upper_bounds\n"

static void csv_quotes_and_disarms_names(void **state)
{
	table_print_csv(sheet.file, &TABLE_OF(items, 3, fill, NULL));
	assert_string_equal(sheet.text, CSV_HEAD "'=1+1,1.5,2000000000,measured,1,,\n"
						 "\"a,\"\"b\"\"\",,3000000,estimated,0.5,bytes,\n"
						 "c,0,,unavailable,,,\n");
}

static void an_empty_table_keeps_its_head(void **state)
{
	table_print_csv(sheet.file, &TABLE_OF(items, 0, fill, NULL));
	json_stream_table(&(struct json_stream){ sheet.file }, "rows",
			  &TABLE_OF(items, 0, fill, NULL));
	assert_string_equal(sheet.text, CSV_HEAD "{\n  \"rows\": []");
}

static void json_has_null_for_what_is_missing(void **state)
{
	json_stream_table(&(struct json_stream){ sheet.file }, "rows",
			  &TABLE_OF(items + 2, 1, fill, NULL));
	assert_string_equal(
		sheet.text,
		"{\n  \"rows\": [\n    {\"name\": \"c\", \"seconds\": 0, \"metrics\": {\"bytes\": {\"value\": null, "
		"\"quality\": \"unavailable\", \"source\": null, \"coverage\": 0, \"bound\": null, "
		"\"reason\": \"no_pmu\", \"cause\": null, \"fix\": null}}}\n  ]");
}

static void axes_end_on_round_numbers(void **state)
{
	struct axis decades = axis_logarithmic(0.03, 40, UNIT_RATIO);

	assert_float_equal(decades.least, 0.01, 1e-9);
	assert_float_equal(axis_share(&decades, 1), 0.5, 1e-9);
	assert_float_equal(axis_linear(73, UNIT_RATIO).most, 80, 1e-9);
	assert_float_equal(axis_of_time(3600).step, 600, 1e-9);
	assert_float_equal(axis_of_time(12).step, 2, 1e-9);
}

static void a_sample_keeps_both_extremes(void **state)
{
	static const double values[] = { 5, 1, NAN, 9, 3, 7, 2, 8, 4, 6, 0 };
	static const size_t expected[] = { 3, 7, 8, 10 }; /* 9, then 8 and 4 of 8..1, then 0 */
	struct page page = { .arena = &sheet.arena };
	size_t *chosen;

	assert_int_equal(page_sample(&page, values, ARRAY_SIZE(values), 4, &chosen), 4);
	assert_memory_equal(chosen, expected, sizeof(expected));
	assert_int_equal(page_sample(&page, values, ARRAY_SIZE(values), 10, &chosen), 10);
	assert_int_equal(chosen[2], 3);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_sheet, close_sheet)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(wrapping_breaks_at_spaces_and_hangs),
		TEST(a_quoted_command_stays_on_one_line),
		TEST(a_name_is_only_text),
		TEST(a_utf8_terminal_gets_letters_and_colour),
		TEST(a_full_screen_loses_the_least_needed_first),
		TEST(a_line_goes_with_the_one_that_it_continues),
		TEST(a_word_is_quoted_for_the_shell),
		TEST(markup_escapes_each_text),
		TEST(prose_sets_commands_as_code),
		TEST(text_marks_bounds_and_gaps),
		TEST(a_column_with_nothing_in_it_becomes_a_note),
		TEST(a_wide_table_goes_on_below),
		TEST(csv_quotes_and_disarms_names),
		TEST(an_empty_table_keeps_its_head),
		TEST(json_has_null_for_what_is_missing),
		TEST(axes_end_on_round_numbers),
		TEST(a_sample_keeps_both_extremes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
