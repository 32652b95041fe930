/* SPDX-License-Identifier: BSD-3-Clause */
#include <errno.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"
#include "preload/common/settings/settings.h"
#include "preload/common/settings/site_file.h"
#include "tests/lib/unit.h"

static struct arena arena;

static int start_afresh(void **state)
{
	arena_free(&arena);
	FOR_EACH(setting, settings_table, SETTING_COUNT)
		unsetenv(setting->variable);
	return 0;
}

static struct settings load_with_file(const char *text, size_t size)
{
	char path[] = "/tmp/dramtally-conf-XXXXXX";
	AUTO_CLOSE int fd = mkstemp(path);
	struct settings settings;

	assert_int_equal(write(fd, text, size), size);
	setenv(VARIABLE_CONFIG, path, 1);
	settings_load(&settings, &arena);
	unlink(path);
	return settings;
}

#define LOAD(text) load_with_file(text, sizeof(text) - 1)

static void assert_mentions(const char *text, const char *part)
{
	if (!text || !strstr(text, part))
		fail_msg("expected '%s' in: %s", part, text ? text : "(nothing)");
}

static void defaults_record_nothing_extra(void **state)
{
	struct settings settings;

	settings_from_environment(&settings, &arena);
	assert_string_equal(settings.dir, "./dramtally-out");
	assert_false(settings.disable || settings.all || settings.functions || settings.verbose);
	assert_int_equal(settings.interval_ns + settings.longer_than_ns, 0);
	assert_null(settings.warning);
	assert_null(arena.block);
	FOR_EACH(setting, settings_table, SETTING_COUNT)
		assert_int_equal(setting_parse(setting, setting->fallback, &settings), 0);
}

static void durations_are_read_as_people_write_them(void **state)
{
	static const struct {
		const char *text;
		uint64_t ms;
	} good[] = {
		{ "2", 2000 },	     { "0.07", 70 },	  { ".5", 500 },     { "250ms", 250 },
		{ " 1.5 S ", 1500 }, { "5 min", 300000 }, { "2H", 7200000 }, { "1day", 86400000 },
	};
	static const char *const bad[] = { "",		".",	 "-1",
					   "1,5",	"1e3",	 "s",
					   "5 parsecs", "1 s s", "99999999999999999999" };
	uint64_t ns;

	FOR_EACH(row, good, ARRAY_SIZE(good)) {
		assert_int_equal(setting_parse_duration(row->text, &ns), 0);
		assert_int_equal(ns, row->ms * NS_PER_MS);
	}
	FOR_EACH(text, bad, ARRAY_SIZE(bad))
		assert_int_equal(setting_parse_duration(*text, &ns), -EINVAL);
}

static void nonsense_gets_one_message_and_the_default(void **state)
{
	struct settings settings;

	setenv("DRAMTALLY_ALL", "may\033[2Jbe", 1);
	setenv("DRAMTALLY_INTERVAL", "65", 1);
	setenv("DRAMTALLY_VERBOSE", "Yes", 1);
	settings_from_environment(&settings, &arena);
	assert_mentions(settings.warning, "DRAMTALLY_ALL=may?[2Jbe is ignored");
	assert_false(settings.all);
	assert_int_equal(settings.interval_ns, 0);
	assert_true(settings.verbose);
}

static void the_file_is_taken_as_people_type_it(void **state)
{
	struct settings settings = LOAD("\xef\xbb\xbf# ours\r\n\r\n"
					"  Spool=\xc2\xa0/srv/a#b   # shared\r\n"
					"LONGER_THAN\t=\t2 Min\r"
					"; so there\n"
					"export DRAMTALLY_EXCLUDE=\"gdb, # x\" # why\n"
					"interval =\n"
					"functions = ON");

	assert_null(settings.warning);
	assert_string_equal(settings.spool, "/srv/a#b");
	assert_int_equal(settings.longer_than_ns, 120 * NS_PER_SECOND);
	assert_string_equal(settings.exclude, "gdb, # x");
	assert_true(settings.functions);
}

static void bad_lines_are_named_and_the_rest_holds(void **state)
{
	struct settings settings = LOAD("spol = /x\r\nverbose = 1\r\n\r\nspool = here\r\nall\r\n"
					"events = 'a\r\n");

	assert_mentions(settings.warning, "line 1: no setting is called 'spol'");
	assert_mentions(settings.warning, "line 4: spool is 'here', expected a path that starts");
	assert_mentions(settings.warning, "line 5: expected NAME = VALUE");
	assert_mentions(settings.warning, "line 6: the quotes");
	assert_true(settings.verbose);
	assert_string_equal(settings.spool, "");
	assert_mentions(LOAD("\xff\xfe"
			     "a\0l\0l\0")
				.warning,
			"save it as UTF-8");
}

static void a_named_file_must_be_there(void **state)
{
	struct settings settings;

	setenv(VARIABLE_CONFIG, "/nonexistent/site.conf", 1);
	settings_load(&settings, &arena);
	assert_mentions(settings.warning, "/nonexistent/site.conf is ignored");
}

static void users_override_the_site(void **state)
{
	struct settings settings;

	setenv("DRAMTALLY_DISABLE", "0", 1);
	setenv("DRAMTALLY_EXCLUDE", "", 1);
	setenv("DRAMTALLY_INTERVAL", "often", 1);
	settings = LOAD("disable = yes\nexclude = gdb\ninterval = 4\n");
	assert_false(settings.disable);
	assert_string_equal(settings.exclude, "");
	assert_int_equal(settings.interval_ns, 4 * NS_PER_SECOND);
}

static void the_spool_yields_to_the_users_own_directory(void **state)
{
	assert_string_equal(LOAD("dir = out\nspool = /spool\n").dir, "/spool");
	setenv("DRAMTALLY_SPOOL", "", 1);
	assert_string_equal(LOAD("dir = out\nspool = /spool\n").dir, "out");
	unsetenv("DRAMTALLY_SPOOL");
	setenv("DRAMTALLY_DIR", "mine", 1);
	assert_string_equal(LOAD("spool = /spool\n").dir, "mine");
}

static void programs_are_excluded_by_name_or_path(void **state)
{
	const struct settings settings = { .exclude = "gdb,vasp_* /opt/*/bin/?y" };

	assert_true(settings_excludes(&settings, "/usr/bin/gdb"));
	assert_true(settings_excludes(&settings, "vasp_"));
	assert_true(settings_excludes(&settings, "./vasp_std"));
	assert_true(settings_excludes(&settings, "/opt/a/bin/b/bin/py"));
	assert_false(settings_excludes(&settings, "/usr/bin/gdbserver"));
	assert_false(settings_excludes(&settings, "/gdb/app"));
	assert_false(settings_excludes(&settings, "/opt/a/bin/pyc"));
	assert_false(settings_excludes(&settings, ""));
}

static struct settings load_line(const char *name, const char *value)
{
	const char *line = arena_printf(&arena, "%s = %s\n", name, value);

	return load_with_file(line, strlen(line));
}

static void exclusions_are_read_as_people_write_them(void **state)
{
	static const char *const lists[] = {
		"gdb;solver2",
		"solver2; gdb",
		"gdb ; solver2",
		"[gdb, solver2]",
		"[\"gdb\", \"solver2\"]",
		"(gdb solver2)",
		"{gdb,solver2}",
		"\"gdb\", \"solver2\" # x",
		"gdb, 'solver2'",
		"gdb|solver2",
		"gdb:solver2",
		"solver[0-9]",
		"[rs]olver[!1]",
		"[gdb, solver[12]]",
		"/opt/my apps",
		"/opt/my apps/",
		"/opt/*/bin",
		"\"/opt/my apps\", gdb",
		"bin/",
		"bin/solver2",
	};

	FOR_EACH(list, lists, ARRAY_SIZE(lists)) {
		struct settings settings = load_line("exclude", *list);

		if (settings.warning || !settings_excludes(&settings, "/opt/my apps/bin/solver2"))
			fail_msg("not obeyed: %s", *list);
		if (settings_excludes(&settings, "/opt/my apps2/sbin/solver"))
			fail_msg("excludes too much: %s", *list);
	}
}

static void patterns_that_could_never_match_are_refused(void **state)
{
	static const char *const lists[] = { "vasp_{std,gam}", "^vasp$", "~/bin/x", "$HOME/x",
					     "[gdb, x",	       "a[1,2]", "“gdb”",   "!gdb" };

	FOR_EACH(list, lists, ARRAY_SIZE(lists))
		assert_mentions(load_line("exclude", *list).warning, "line 1: exclude is");
}

static void a_delay_of_zero_is_never_silently_off(void **state)
{
	assert_mentions(load_line("longer-than", "0").warning, "a bare 0 could mean either");
	assert_int_equal(load_line("longer-than", "0s").longer_than_ns, 1);
	assert_int_equal(load_line("longer-than", "off").longer_than_ns, 0);
	assert_null(load_line("shortest-job", "0").warning);
}

static void a_size_needs_its_unit(void **state)
{
	assert_int_equal(load_line("default-memory", "1.5 GiB ; each").default_memory_bytes,
			 3U << 29);
	assert_int_equal(load_line("default-memory", "2000m").default_memory_bytes, 2000U << 20);
	assert_mentions(load_line("default-memory", "2000").warning, "a size with its unit");
}

static void variables_lose_the_quotes_that_a_file_left_them(void **state)
{
	struct settings settings;

	setenv("DRAMTALLY_DIR", "\"/my dumps\"\r", 1);
	setenv("DRAMTALLY_DISABLE", "'1'", 1);
	setenv("DRAMTALLY_EXCLUDE", "\"gdb\",\"x\"", 1);
	settings_from_environment(&settings, &arena);
	assert_null(settings.warning);
	assert_string_equal(settings.dir, "/my dumps");
	assert_true(settings.disable && settings_excludes(&settings, "x"));
}

static void policy_goes_by_user_account_and_partition(void **state)
{
	const struct dump_job job = { .user = "ada", .account = "chem", .partition = "gpu-a" };
	const char *uid = arena_printf(&arena, "%u", getuid());
	const struct {
		const char *name, *list;
		bool admits;
	} rows[] = {
		{ "only-users", "bob; ADA", true },
		{ "only-users", "adam", false },
		{ "only-users", uid, true },
		{ "exclude-users", uid, false },
		{ "exclude-users", "bob", true },
		{ "only-accounts", "phys", false },
		{ "exclude-accounts", "[Chem]", false },
		{ "only-partitions", "gpu*", true },
		{ "exclude-partitions", "gpu*", false },
		{ "exclude-partitions", "gpu", true },
	};

	FOR_EACH(row, rows, ARRAY_SIZE(rows)) {
		struct settings settings = load_line(row->name, row->list);

		if (settings.warning || settings_admit(&settings, &job) != row->admits)
			fail_msg("misjudged: %s = %s", row->name, row->list);
	}
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup(name, start_afresh)
	const struct CMUnitTest tests[] = {
		TEST(defaults_record_nothing_extra),
		TEST(durations_are_read_as_people_write_them),
		TEST(nonsense_gets_one_message_and_the_default),
		TEST(the_file_is_taken_as_people_type_it),
		TEST(bad_lines_are_named_and_the_rest_holds),
		TEST(a_named_file_must_be_there),
		TEST(users_override_the_site),
		TEST(the_spool_yields_to_the_users_own_directory),
		TEST(programs_are_excluded_by_name_or_path),
		TEST(exclusions_are_read_as_people_write_them),
		TEST(patterns_that_could_never_match_are_refused),
		TEST(a_delay_of_zero_is_never_silently_off),
		TEST(a_size_needs_its_unit),
		TEST(variables_lose_the_quotes_that_a_file_left_them),
		TEST(policy_goes_by_user_account_and_partition),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
