/* SPDX-License-Identifier: BSD-3-Clause */
/* The writer of dumps against their reader. */

#include <errno.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"
#include "preload/common/dump/crc32c.h"
#include "preload/common/dump/process.h"
#include "preload/common/dump/timeline.h"
#include "preload/common/dump/writer.h"
#include "tests/lib/unit.h"

#define WRITERS 3

/* The check value of the algorithm, and RFC 3720's example of 32 ascending bytes. */
static void the_checksum_is_crc32c(void **state)
{
	uint8_t ascending[32];

	for (size_t i = 0; i < sizeof(ascending); i++)
		ascending[i] = (uint8_t)i;
	assert_int_equal(crc32c(0, "123456789", 9), 0xe3069283);
	assert_int_equal(crc32c_portable(0, "123456789", 9), 0xe3069283);
	assert_int_equal(crc32c(crc32c(0, ascending, 3), ascending + 3, 29), 0x46dd794e);
}

static void intervals_grow_with_the_age_from_1_to_64_seconds(void **state)
{
	static const uint64_t seconds[][2] = { { 2, 1 },     { 39, 1 },	   { 40, 2 },
					       { 1279, 32 }, { 1280, 64 }, { 604800, 64 } };

	FOR_EACH(pair, seconds, ARRAY_SIZE(seconds))
		assert_int_equal(timeline_interval_ns((*pair)[0] * NS_PER_SECOND),
				 (*pair)[1] * NS_PER_SECOND);
}

struct contents {
	size_t frames;
	size_t samples;
	size_t damaged_places;
	uint64_t newest[WRITERS];
};

static struct contents read_dump(const uint8_t *data, size_t size)
{
	struct frame_cursor cursor = { data, data + size };
	AUTO_ARENA struct arena arena = { 0 };
	struct contents contents = { 0 };
	struct dump_process process;
	struct frame frame;

	while (frame_next(&cursor, &frame) > 0) {
		contents.frames++;
		contents.samples += frame.type == FRAME_SAMPLE;
		if (frame.type != FRAME_PROCESS)
			continue;
		assert_int_equal(wire_decode(&dump_process_layout, &process, frame.payload,
					     frame.size, &arena),
				 0);
		contents.newest[process.key] = MAX(contents.newest[process.key], process.sequence);
	}
	contents.damaged_places = cursor.damaged_places;
	return contents;
}

static uint8_t dump[1 << 20];

/*
 * Several processes write in a random order, with totals that grow irregularly. Returns the size.
 */
static size_t write_dump(uint64_t seed, int rounds, struct contents *written)
{
	char directory[] = "/tmp/dramtally-test-XXXXXX", path[64], command[512] = "";
	struct dump_writer writers[WRITERS];
	struct frame_buffer frames = { 0 };
	size_t length = 0, size;
	FILE *file;

	assert_non_null(mkdtemp(directory));
	text_format(path, sizeof(path), "%s/host.dump", directory);
	FOR_EACH(writer, writers, WRITERS)
		assert_int_equal(dump_writer_open(writer, path), 0);
	*written = (struct contents){ .samples = (size_t)rounds };
	for (int round = 0; round < rounds; round++) {
		uint64_t key = round < 2 * WRITERS ? (uint64_t)round % WRITERS
						   : random_below(&seed, WRITERS);

		for (size_t more = random_below(&seed, 8); more && length < sizeof(command) - 1;
		     more--)
			command[length++] = 'x';
		frames.used = 0;
		frame_buffer_add(
			&frames, FRAME_PROCESS, &dump_process_layout,
			&(struct dump_process){ key, ++written->newest[key], .command = command });
		assert_int_equal(dump_writer_update(&writers[key], &frames), 0);
		frames.used = 0;
		frame_buffer_add(&frames, FRAME_SAMPLE, &dump_sample_layout,
				 &(struct dump_sample){ key, .flops = random_next(&seed) });
		assert_int_equal(dump_writer_append(&writers[key], &frames), 0);
	}
	FOR_EACH(writer, writers, WRITERS)
		dump_writer_close(writer);
	frame_buffer_free(&frames);

	file = fopen(path, "r");
	size = fread(dump, 1, sizeof(dump), file);
	fclose(file);
	unlink(path);
	rmdir(directory);
	return size;
}

static void writers_that_share_a_file_lose_nothing(void **state)
{
	for (uint64_t seed = 0; seed < 20; seed++) {
		struct contents written, read = read_dump(dump, write_dump(seed, 300, &written));

		assert_int_equal(read.damaged_places, 0);
		assert_int_equal(read.samples, written.samples);
		assert_memory_equal(read.newest, written.newest, sizeof(read.newest));
		/* The totals are overwritten, and only now and then move to a larger slot. */
		assert_in_range(read.frames - read.samples, 2 * WRITERS, 12 * WRITERS);
	}
}

static void a_damaged_byte_costs_one_frame_and_at_most_the_last_totals(void **state)
{
	struct contents written;
	size_t size = write_dump(1, 12, &written), frames = read_dump(dump, size).frames;

	for (size_t at = 0; at < size; at++) {
		struct contents read;

		dump[at] ^= 1U << at % 8;
		read = read_dump(dump, size);
		dump[at] ^= 1U << at % 8;
		assert_int_equal(read.frames, frames - 1);
		assert_int_equal(read.damaged_places, 1);
		for (int key = 0; key < WRITERS; key++)
			assert_in_range(read.newest[key], written.newest[key] - 1,
					written.newest[key]);
	}
}

static void a_cut_dump_gives_every_frame_before_the_cut(void **state)
{
	struct contents written;
	size_t size = write_dump(2, 12, &written), whole = 0;

	for (size_t cut = 1; cut <= size; cut++) {
		struct contents read = read_dump(dump, cut);

		whole += read.damaged_places == 0;
		assert_int_equal(read.frames, whole);
	}
	assert_true(whole > written.samples);
}

static void a_file_of_false_headers_is_refused(void **state)
{
	static const uint8_t header[] = { 0xd7, 'D', 'T', 1, FRAME_SAMPLE, 0, 0, 8 };
	struct frame_cursor cursor = { dump, dump + sizeof(dump) };
	struct frame frame;

	for (size_t at = 0; at < sizeof(dump); at += sizeof(header))
		memcpy(dump + at, header, sizeof(header));
	assert_int_equal(frame_next(&cursor, &frame), -E2BIG);
}

static void a_reader_that_skips_the_stacks_skips_nothing_else(void **state)
{
	const struct wire_field *skipped =
		dump_process_layout.fields + DUMP_PROCESS_FIELDS_BEFORE_STACKS;

	assert_int_equal(dump_process_layout.field_count, DUMP_PROCESS_FIELDS_BEFORE_STACKS + 3);
	assert_int_equal(skipped[0].offset, offsetof(struct dump_process, stack_nodes));
	assert_int_equal(skipped[1].offset, offsetof(struct dump_process, snapshots));
	assert_int_equal(skipped[2].offset, offsetof(struct dump_process, call_sites));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_checksum_is_crc32c),
		cmocka_unit_test(intervals_grow_with_the_age_from_1_to_64_seconds),
		cmocka_unit_test(writers_that_share_a_file_lose_nothing),
		cmocka_unit_test(a_damaged_byte_costs_one_frame_and_at_most_the_last_totals),
		cmocka_unit_test(a_cut_dump_gives_every_frame_before_the_cut),
		cmocka_unit_test(a_reader_that_skips_the_stacks_skips_nothing_else),
		cmocka_unit_test(a_file_of_false_headers_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
