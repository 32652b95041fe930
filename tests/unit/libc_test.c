/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/base/macro.h"
#include "tests/lib/libc_agreement.h"
#include "tests/lib/unit.h"

static void random_text(char *text, size_t size, uint64_t *seed)
{
	static const char letters[] = " \t+-00001789999aAfFgxX\xe9";
	size_t length = random_below(seed, size);

	for (size_t i = 0; i < length; i++)
		text[i] = letters[random_below(seed, sizeof(letters) - 1)];
	text[length] = '\0';
}

static void texts_and_numbers_are_as_in_glibc(void **state)
{
	static const char *const edges[] = {
		"9223372036854775807",
		"9223372036854775808",
		"-9223372036854775808",
		"-9223372036854775809",
		"18446744073709551615",
		"18446744073709551616",
		"0x",
		"0xffffffffffffffff",
		"0x10000000000000000",
	};
	uint64_t seed = 1;

	assert_ptr_not_equal(OURS(strtoull), GLIBC(strtoull));
	FOR_EACH(edge, edges, ARRAY_SIZE(edges))
		assert_true(libc_agrees(*edge, "", UINT64_C(1) << 63));
	for (int round = 0; round < 5000; round++) {
		char a[24], b[4];

		random_text(a, sizeof(a), &seed);
		random_text(b, sizeof(b), &seed);
		if (!libc_agrees(a, b, random_next(&seed) >> random_below(&seed, 64)))
			fail_msg("'%s' and '%s'", a, b);
	}
}

static void memory_is_moved_and_set_as_in_glibc(void **state)
{
	uint64_t seed = 2;

	for (int round = 0; round < 5000; round++) {
		size_t to = random_below(&seed, 32), from = random_below(&seed, 32);
		size_t size = random_below(&seed, 32);
		char ours[64], its[64];

		for (size_t i = 0; i < sizeof(ours); i++)
			ours[i] = its[i] = (char)random_next(&seed);
		OURS(memmove)(ours + to, ours + from, size);
		GLIBC(memmove)(its + to, its + from, size);
		assert_memory_equal(ours, its, sizeof(ours));
		OURS(memset)(ours + from, round, size);
		GLIBC(memset)(its + from, round, size);
		assert_memory_equal(ours, its, sizeof(ours));
	}
}

static int compare(const void *a, const void *b)
{
	return *(const short *)a - *(const short *)b;
}

static void sorting_is_as_in_glibc(void **state)
{
	uint64_t seed = 3;

	for (size_t count = 0; count < 300; count++) {
		short ours[300] = { 0 }, its[300] = { 0 };

		for (size_t i = 0; i < count; i++)
			ours[i] = its[i] = (short)random_below(&seed, 200);
		OURS(qsort)(ours, count, sizeof(*ours), compare);
		GLIBC(qsort)(its, count, sizeof(*its), compare);
		assert_memory_equal(ours, its, sizeof(ours));
	}
}

static void errors_have_their_usual_words(void **state)
{
	int known = 0;

	for (int error = 1; error < 134; error++) {
		if (strcmp(OURS(strerror)(error), "Unknown error") == 0)
			continue;
		assert_string_equal(OURS(strerror)(error), GLIBC(strerror)(error));
		known++;
	}
	assert_true(known >= 30);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(texts_and_numbers_are_as_in_glibc),
		cmocka_unit_test(memory_is_moved_and_set_as_in_glibc),
		cmocka_unit_test(sorting_is_as_in_glibc),
		cmocka_unit_test(errors_have_their_usual_words),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
