/* SPDX-License-Identifier: BSD-3-Clause */
#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "preload/common/base/text.h"
#include "preload/libexec/table/processor_table.h"

static struct arena arena;

static void bad_files_get_their_line_and_cause(void **state)
{
	static const struct {
		const char *text;
		unsigned int line;
		const char *cause;
	} cases[] = {
		{ "match = any", 1, "must come first" },
		{ "\n[processor x", 2, "ends with ']'" },
		{ "[cpu x]", 1, "a header is" },
		{ "[processor]", 1, "a header is" },
		{ "[processor x]\nmatch any", 2, "key = value" },
		{ "[processor x]\nmatch =", 2, "has no value" },
		{ "[processor x]\ntitle = x", 1, "needs a 'match'" },
		{ "[processor x]\nmatch = ,", 2, "expected words" },
		{ "[processor x]\nmatch = modle=1", 2, "not 'modle'" },
		{ "[processor x]\nmatch = model=55h", 2, "'55h' is not a number" },
		{ "[processor x]\nmatch = model=9-1", 2, "'9-1' is not a number" },
		{ "[processor x]\nmatch = model=1 model=2", 2, "matched twice" },
		{ "[processor x]\nmatch = any\nflops = nope", 1, "[flops nope], which is not" },
		{ "[processor x]\nmatch = any\n[processor X]", 3, "on line 1 already" },
		{ "[flops x]", 1, "no events" },
		{ "[flops x]\nevent = config=1", 2, "begins with its name" },
		{ "[flops x]\nevent = A 0x1c7", 2, "not '0x1c7'" },
		{ "[flops x]\nevent = A config=1 weight=nan", 2, "above 0" },
		{ "[flops x]\nevent = A config=1 weight=-1", 2, "above 0" },
		{ "[flops x]\nevent = A config=1 width=100", 2, "not '100'" },
		{ "[flops x]\nevent = A config=1 wieght=2", 2, "'wieght'" },
		{ "[flops x]\nevent = A config=1\nevent = a config=2", 3, "already" },
		{ "[flops x]\nevent = A config=1\nbound = upper", 1, "says why" },
		{ "[flops x]\nevent = A config=1\nsum = B config=3 weight=2", 1,
		  "no events of its" },
		{ "[fills x]\nread = A config=1\nlocal = B config=2", 1, "one 'remote'" },
		{ "[fills x]\nread = A config=1 weight=0", 2, "above 0" },
		{ "[memory x]\nboth = A config=1", 1, "pmu =" },
		{ "[memory x]\npmu = a\nread = A config=1", 1, "'read' and 'write'" },
		{ "[memory x]\npmu = a\nboth = A event=1\nchannels = 8", 1, "needs a 'step'" },
	};
	struct table table;

	assert_int_equal(table_load_builtin(&table, &arena), 0);
	FOR_EACH(bad, cases, ARRAY_SIZE(cases)) {
		const struct section *before = table.sections;
		char *text = arena_strndup(&arena, bad->text, SIZE_MAX);
		struct table_error error;

		if (table_parse(&table, text, "site", &arena, &error) != -EINVAL ||
		    error.line != bad->line || !strstr(error.cause, bad->cause))
			fail_msg("%s: line %u: %s", bad->text, error.line, error.cause);
		assert_ptr_equal(table.sections, before);
	}
}

static void values_fill_split_ranges_from_the_lowest_bit(void **state)
{
	struct plan_event event = { 0 };

	assert_int_equal(pmu_place("config:0-7,32-35,59-60", 0x1c7, &event), 0);
	assert_int_equal(pmu_place("config:8-15,24-27", 0x7fe, &event), 0);
	assert_int_equal(event.config, 0x10700fec7);
	assert_int_equal(pmu_place("config1:0-63", UINT64_MAX, &event), 0);
	assert_true(event.config1 == UINT64_MAX);
	assert_int_equal(pmu_place("config:8-15", 0x7fe, &event), -ERANGE);
	assert_int_equal(pmu_place("config:60-64", 1, &event), -EINVAL);
	assert_int_equal(pmu_place("config9:0", 1, &event), -EINVAL);
}

static void no_two_processors_claim_one_model(void **state)
{
	struct table table;

	assert_int_equal(table_load_builtin(&table, &arena), 0);
	for (struct section *first = table.sections; first; first = first->next)
		for (struct section *other = first->next; first->matches && other;
		     other = other->next) {
			bool overlap = other->matches && !processor_is_unknown(other) &&
				       !first->matches->vendor == !other->matches->vendor;

			for (int i = 0; overlap && i < CPU_NUMBER_COUNT; i++) {
				const struct cpulist *a = first->matches->numbers[i];
				const struct cpulist *b = other->matches->numbers[i];

				overlap = !a || !b;
				for (int n = -1; !overlap && (n = cpulist_next(a, n)) >= 0;)
					overlap = cpulist_has(b, (unsigned int)n);
			}
			if (overlap)
				fail_msg("%s and %s overlap", first->name, other->name);
		}
}

/* Intel's formats, which are those of every event that libpfm4 has a code for. */
static struct plan_event code_of(const struct table_event *entry)
{
	struct plan_event event = { 0 };

	FOR_EACH(term, entry->terms.items, entry->terms.count) {
		const char *format = text_equal(term->name, "event")	? "config:0-7"
				     : text_equal(term->name, "umask")	? "config:8-15"
				     : text_equal(term->name, "config") ? "config:0-63"
									: "config1:0-63";

		assert_int_equal(pmu_place(format, term->value, &event), 0);
	}
	return event;
}

/* 1 if libpfm4 has the event, and then it must have the same code. */
static int compare_with_libpfm(const char *pmu, const struct table_event *entry)
{
	const uint64_t mode_bits = 0x530000; /* user, kernel, interrupt and enable */
	uint64_t codes[4] = { 0 };
	pfm_pmu_encode_arg_t argument = { .codes = codes, .count = 4, .size = sizeof(argument) };
	const char *name = arena_printf(&arena, "%s::%s", pmu, entry->name);
	struct plan_event ours;

	if (pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_NONE, &argument) != PFM_SUCCESS)
		return 0;
	ours = code_of(entry);
	if ((codes[0] & ~mode_bits) != ours.config || codes[1] != ours.config1)
		fail_msg("%s is 0x%jx,0x%jx in libpfm4", name, (uintmax_t)(codes[0] & ~mode_bits),
			 (uintmax_t)codes[1]);
	return 1;
}

static bool libpfm_has_pmu(const char *name)
{
	for (pfm_pmu_t pmu = 0; pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t info = { .size = sizeof(info) };

		if (pfm_get_pmu_info(pmu, &info) == PFM_SUCCESS && text_equal(info.name, name))
			return true;
	}
	return false;
}

static int compare_set(const struct section *processor, const struct section *set)
{
	const struct table_event *further[] = { set->sums, set->writes, set->localities };
	int compared = 0;

	for (const struct table_event *entry = set->events; entry; entry = entry->next) {
		int found = 0;

		FOR_EACH(pmu, processor->libpfm.items, processor->libpfm.count)
			found += compare_with_libpfm(*pmu, entry);
		/* A misspelt name must not slip through as one that libpfm4 lacks. */
		if (!found && set->kind == SECTION_FLOPS && processor->libpfm.count &&
		    libpfm_has_pmu(processor->libpfm.items[0]))
			fail_msg("libpfm4 lacks %s on %s", entry->name, processor->name);
		compared += found;
	}
	FOR_EACH(list, further, ARRAY_SIZE(further))
		for (const struct table_event *entry = *list; entry; entry = entry->next)
			FOR_EACH(pmu, processor->libpfm.items, processor->libpfm.count)
				compared += compare_with_libpfm(*pmu, entry);
	return compared;
}

static void raw_codes_equal_libpfm4s(void **state)
{
	struct table table;
	int compared = 0;

	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	assert_int_equal(pfm_initialize(), PFM_SUCCESS);
	assert_int_equal(table_load_builtin(&table, &arena), 0);
	for (struct section *processor = table.sections; processor; processor = processor->next)
		for (enum section_kind kind = 0; kind < SECTION_PROCESSOR; kind++)
			FOR_EACH(name, processor->sets[kind].items, processor->sets[kind].count)
				compared += compare_set(processor, table_find(&table, kind, *name));
	/* Even release 4.10 knows this many. */
	if (libpfm_has_pmu("skx"))
		assert_in_range(compared, 50, 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bad_files_get_their_line_and_cause),
		cmocka_unit_test(values_fill_split_ranges_from_the_lowest_bit),
		cmocka_unit_test(no_two_processors_claim_one_model),
		cmocka_unit_test(raw_codes_equal_libpfm4s),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
