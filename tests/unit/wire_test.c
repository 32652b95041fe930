/* SPDX-License-Identifier: BSD-3-Clause */
#include <errno.h>

#include "preload/common/base/text.h"
#include "preload/common/dump/process.h"
#include "preload/common/dump/timeline.h"
#include "tests/lib/unit.h"

struct example {
	uint32_t small;
	int64_t negative;
	const char *text;
	double real;
	uint64_t *numbers;
	size_t number_count;
};

/* clang-format off */
static const struct wire_layout newer = WIRE_LAYOUT(struct example,
	WIRE_VALUE(struct example, small),
	WIRE_VALUE(struct example, negative),
	WIRE_VALUE(struct example, text),
	WIRE_VALUE(struct example, real),
	WIRE_NUMBERS(struct example, numbers, number_count, 2));

static const struct wire_layout older = WIRE_LAYOUT(struct example,
	WIRE_ENUM(struct example, small, 7),
	WIRE_VALUE(struct example, negative));
/* clang-format on */

/* Worked out from docs/reference/dump-format.md. The bits of 64.0 are 0x4050 and then zeros. */
static const uint8_t encoded[] = { 13,	 0xac, 0x02, 0x03, 2, 'h',  'i',
				   0xc0, 0xa0, 0x01, 2,	   0, 0x80, 1 };

static void the_bytes_are_as_documented(void **state)
{
	struct example example = { 300, -2, "hi", 64.0, (uint64_t[]){ 0, 128 }, 2 };
	uint8_t bytes[sizeof(encoded)];

	assert_int_equal(wire_encode(&newer, &example, bytes, sizeof(bytes)), sizeof(encoded));
	assert_memory_equal(bytes, encoded, sizeof(encoded));
}

static void an_older_reader_skips_what_it_does_not_know(void **state)
{
	struct example example = { .small = 1 };

	assert_int_equal(wire_decode(&older, &example, encoded, sizeof(encoded), NULL), 0);
	assert_int_equal(example.small, 0);
	assert_int_equal(example.negative, -2);
}

static void a_newer_reader_finds_zero_where_the_writer_had_no_field(void **state)
{
	const uint8_t shorter[] = { 2, 5, 0x03, 0xff, 0xff };
	struct example example;

	memset(&example, 0xff, sizeof(example));
	assert_int_equal(wire_decode(&newer, &example, shorter, sizeof(shorter), NULL), 0);
	assert_string_equal(example.text, "");
	assert_true(example.real == 0 && example.number_count == 0);
}

static void cut_records_and_long_lists_are_refused(void **state)
{
	const uint8_t three_numbers[] = { 8, 0, 0, 0, 0, 3, 1, 2, 3 };
	AUTO_ARENA struct arena arena = { 0 };
	struct example example;

	for (size_t size = 0; size < sizeof(encoded); size++)
		assert_int_equal(wire_decode(&newer, &example, encoded, size, &arena), -EBADMSG);
	assert_int_equal(
		wire_decode(&newer, &example, three_numbers, sizeof(three_numbers), &arena),
		-E2BIG);
}

static uint64_t any_number(uint64_t *seed)
{
	return random_next(seed) >> random_below(seed, 64);
}

static void fill(const struct wire_layout *layout, char *record, uint64_t *seed,
		 struct arena *arena);

static void fill_list(const struct wire_field *field, char *record, uint64_t *seed,
		      struct arena *arena)
{
	size_t size = field->layout ? field->layout->size : sizeof(uint64_t);
	size_t count = random_below(seed, 4);
	char *items = arena_alloc(arena, count, size);

	*(char **)(record + field->offset) = items;
	*(size_t *)(record + field->count_offset) = count;
	for (size_t i = 0; i < count; i++) {
		if (field->layout)
			fill(field->layout, items + i * size, seed, arena);
		else
			((uint64_t *)items)[i] = any_number(seed);
	}
}

static void fill(const struct wire_layout *layout, char *record, uint64_t *seed,
		 struct arena *arena)
{
	FOR_EACH(field, layout->fields, layout->field_count) {
		uint64_t number =
			field->limit ? random_below(seed, field->limit) : any_number(seed);
		void *member = record + field->offset;

		if (field->type == WIRE_LIST || field->type == WIRE_NUMBERS)
			fill_list(field, record, seed, arena);
		else if (field->type == WIRE_RECORD)
			fill(field->layout, member, seed, arena);
		else if (field->type == WIRE_TEXT)
			*(char **)member =
				arena_printf(arena, "%*u", (int)(number % 200), (unsigned)number);
		else if (field->type == WIRE_REAL)
			*(double *)member = (double)number / 7;
		else if (field->type == WIRE_BOOL)
			*(bool *)member = number & 1;
		else
			memcpy(member, &number, field->size);
	}
}

static void assert_same(const struct wire_layout *layout, const char *a, const char *b)
{
	FOR_EACH(field, layout->fields, layout->field_count) {
		const char *left = a + field->offset, *right = b + field->offset;
		size_t count;

		if (field->type == WIRE_RECORD) {
			assert_same(field->layout, left, right);
		} else if (field->type == WIRE_TEXT) {
			assert_string_equal(*(char **)left, *(char **)right);
		} else if (field->type != WIRE_LIST && field->type != WIRE_NUMBERS) {
			assert_memory_equal(left, right, field->size);
		} else {
			count = *(size_t *)(a + field->count_offset);
			assert_int_equal(count, *(size_t *)(b + field->count_offset));
			if (!field->layout)
				assert_memory_equal(*(char **)left, *(char **)right, 8 * count);
			for (size_t i = 0; field->layout && i < count; i++)
				assert_same(field->layout, *(char **)left + i * field->layout->size,
					    *(char **)right + i * field->layout->size);
		}
	}
}

static void any_record_of_the_dump_comes_back_the_same(void **state)
{
	const struct wire_layout *layouts[] = { &dump_process_layout, &plan_layout,
						&dump_sample_layout, &dump_traffic_layout };
	AUTO_ARENA struct arena arena = { 0 };

	for (uint64_t round = 0; round < 2000; round++) {
		const struct wire_layout *layout = layouts[round % ARRAY_SIZE(layouts)];
		char *written = arena_alloc(&arena, 1, layout->size);
		char *read = arena_alloc(&arena, 1, layout->size), *bytes;
		uint64_t seed = round;
		size_t size;

		fill(layout, written, &seed, &arena);
		size = wire_encode(layout, written, NULL, 0);
		bytes = arena_alloc(&arena, size, 1);
		assert_int_equal(wire_encode(layout, written, bytes, size), size);
		assert_int_equal(wire_decode(layout, read, bytes, size, &arena), 0);
		assert_same(layout, written, read);
		arena_reset(&arena);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_bytes_are_as_documented),
		cmocka_unit_test(an_older_reader_skips_what_it_does_not_know),
		cmocka_unit_test(a_newer_reader_finds_zero_where_the_writer_had_no_field),
		cmocka_unit_test(cut_records_and_long_lists_are_refused),
		cmocka_unit_test(any_record_of_the_dump_comes_back_the_same),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
