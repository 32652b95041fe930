/* SPDX-License-Identifier: BSD-3-Clause */
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/cpulist.h"
#include "preload/common/base/maps.h"
#include "preload/common/base/spawn.h"
#include "preload/common/base/text.h"
#include "tests/lib/unit.h"

/* As with a clock that passes a deadline between two reads: the time left would wrap around. */
static void min_and_max_read_each_argument_once(void **state)
{
	uint64_t now = 9, deadline = 10;

	assert_int_equal(deadline - MIN(now++, deadline), 1);
	assert_int_equal(MAX(1, MIN(MAX(now++, 2), 20)), 10);
	assert_int_equal(now, 11);
	assert_true(MAX(1, 1.5) == 1.5);
}

static void cpu_lists_are_read_and_written_as_the_kernel_does(void **state)
{
	static const char *const bad[] = { "3-1", "1,,2", "a", "1-", "-1", "4096", "0 1" };
	struct cpulist list;
	char text[16];

	assert_int_equal(cpulist_parse(&list, "0-3,8,63-64"), 0);
	assert_int_equal(cpulist_count(&list), 7);
	assert_int_equal(cpulist_next(&list, 8), 63);
	assert_int_equal(cpulist_next(&list, 64), -1);
	assert_int_equal(cpulist_format(&list, text, sizeof(text)), 0);
	assert_string_equal(text, "0-3,8,63-64");
	assert_int_equal(cpulist_format(&list, text, 9), -ENAMETOOLONG);
	assert_string_equal(text, "0-3,8");
	FOR_EACH(wrong, bad, ARRAY_SIZE(bad))
		assert_int_equal(cpulist_parse(&list, *wrong), -EINVAL);
}

static void only_printable_text_stays(void **state)
{
	static const char *const cases[][2] = {
		{ "n\303\266de \342\202\254 \360\237\230\200",
		  "n\303\266de \342\202\254 \360\237\230\200" },
		{ "\033[2J\n\177", "?[2J??" },
		{ "\302\233x", "??x" },				   /* CSI */
		{ "\342\200\256x\342\200\254", "???x???" },	   /* right-to-left override */
		{ "\300\233 \355\240\200 \342\202", "?? ??? ??" }, /* overlong, surrogate, cut */
	};

	FOR_EACH(pair, cases, ARRAY_SIZE(cases)) {
		AUTO_FREE char *text = strdup((*pair)[0]);

		text_make_printable(text);
		assert_string_equal(text, (*pair)[1]);
	}
}

static void numbers_are_whole_or_refused(void **state)
{
	uint64_t value = 0;

	assert_int_equal(text_to_u64("010", &value), 0);
	assert_int_equal(value, 10);
	assert_int_equal(text_to_u64("0xCF05", &value), 0);
	assert_int_equal(value, 0xcf05);
	assert_int_equal(text_to_u64("-1", &value), -EINVAL);
	assert_int_equal(text_to_u64("1k", &value), -EINVAL);
	assert_int_equal(text_to_u64("18446744073709551616", &value), -ERANGE);
}

static void the_hash_is_fnv_1a(void **state)
{
	assert_int_equal(hash_bytes(HASH_START, "foobar", 6), UINT64_C(0x85944171f73967e8));
}

static void an_arena_gives_zeroed_memory_after_a_reset_too(void **state)
{
	static const char zeros[100];
	AUTO_ARENA struct arena arena = { 0 };

	for (int i = 0; i < 5000; i++) {
		char *memory = arena_alloc(&arena, 1, sizeof(zeros));

		assert_memory_equal(memory, zeros, sizeof(zeros));
		memset(memory, 1, sizeof(zeros));
		if (i % 1000 == 0)
			arena_reset(&arena);
	}
	assert_null(arena_alloc(&arena, SIZE_MAX / 2, 4));
}

static void the_file_at_an_address_is_found(void **state)
{
	char path[PATH_MAX];

	assert_int_equal(maps_find_file((uintptr_t)the_file_at_an_address_is_found, path), 0);
	assert_string_equal(text_base_name(path), "base_test");
	assert_int_equal(maps_find_file(1, path), -ENOENT);
}

static int capture(const char *script, uint64_t patience_ns, size_t *size)
{
	AUTO_ARENA struct arena arena = { 0 };
	const char *argv[] = { "/bin/sh", "-c", script, NULL },
		   *envp[] = { "PATH=/usr/bin:/bin", NULL };
	void *output;

	return spawn_capture(argv, envp, clock_now() + patience_ns, &arena, &output, size);
}

static void a_helper_gives_its_output_and_status_even_with_sigchld_ignored(void **state)
{
	size_t size = 0;
	int status;

	signal(SIGCHLD, SIG_IGN);
	status = capture("head -c 300000 /dev/zero; exit 3", 60 * NS_PER_SECOND, &size);
	signal(SIGCHLD, SIG_DFL);
	assert_int_equal(WEXITSTATUS(status), 3);
	assert_int_equal(size, 300000);
}

static void a_helper_that_hangs_is_killed_and_reaped(void **state)
{
	size_t size;

	assert_int_equal(capture("exec sleep 600", 50 * NS_PER_MS, &size), -ETIMEDOUT);
	assert_int_equal(waitpid(-1, NULL, WNOHANG | __WALL), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(min_and_max_read_each_argument_once),
		cmocka_unit_test(cpu_lists_are_read_and_written_as_the_kernel_does),
		cmocka_unit_test(only_printable_text_stays),
		cmocka_unit_test(numbers_are_whole_or_refused),
		cmocka_unit_test(the_hash_is_fnv_1a),
		cmocka_unit_test(an_arena_gives_zeroed_memory_after_a_reset_too),
		cmocka_unit_test(the_file_at_an_address_is_found),
		cmocka_unit_test(a_helper_gives_its_output_and_status_even_with_sigchld_ignored),
		cmocka_unit_test(a_helper_that_hangs_is_killed_and_reaped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
