/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding dumps, and what becomes of those that are damaged, doubled, shuffled or none at all. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "post/util/feedback.h"
#include "preload/common/dump/crc32c.h"
#include "preload/common/dump/frame.h"
#include "tests/lib/model_checks.h"
#include "tests/lib/model_invariants.h"

/* Each of two nodes moves 2 GB. */
static void write_two_nodes(struct dump_builder *builder, const char *paths[2])
{
	const struct plan *plan = plan_new(builder, 1, 2, 1);

	for (int i = 0; i < 2; i++) {
		struct fake_process *rank = ADD_PROCESS(builder, plan, .host = i ? "b" : "a",
							.rank = i, .ranks = 2, .seconds = 2);

		fake_read(rank, 0, 0, 2, 1, STEADY(1e9, 0));
		paths[i] = fake_path(rank);
	}
	builder_write(builder);
}

static void test_jobs_are_found_by_age_name_and_path(void **state)
{
	struct dump_builder *builder = *state;
	const struct plan *plan = plan_without_counters(builder, "no_pmu");
	const char *old = FORMAT(&builder->arena, "%s/9.server", builder->dir);
	const char *newer = fake_path(ADD_PROCESS(builder, plan, .job = "10", .begin = 60));

	ADD_PROCESS(builder, plan, .job = "9.server", .step = "3");
	builder_write(builder);
	assert_int_equal(utimensat(AT_FDCWD, old, (struct timespec[2]){ { 1 }, { 1 } }, 0), 0);
	assert_int_equal(mkdir(FORMAT(&builder->arena, "%s/empty", builder->dir), 0777), 0);

	assert_string_equal(LOAD(builder)->job.id, "10");
	assert_string_equal(LOAD(builder, PATHS(builder->dir))->job.id, "10");
	assert_string_equal(LOAD(builder, .job = "9.server")->job.id, "9.server");
	assert_string_equal(LOAD(builder, .job = "9.server.3")->job.id, "9.server.3");
	assert_string_equal(LOAD(builder, PATHS(old))->job.id, "9.server");
	assert_contains(warning_of(LOAD(builder, PATHS(old, newer)), "foreign_dump"),
			"job 9.server");
	assert_string_equal(LOAD(builder, PATHS(old, newer), .job = "9.server")->job.id,
			    "9.server");

	assert_true(TRY(builder, .job = "11") < 0);
	assert_contains(fixture_failure(builder), "no job 11");
	assert_true(TRY(builder, .job = "10.7") < 0);
	assert_contains(fixture_failure(builder), "no step 7");
	assert_true(TRY(builder, .dir = "/nonexistent") < 0);
	assert_contains(fixture_failure(builder), "dramtally run");
}

static void test_a_dump_cut_at_any_byte_leaves_the_rest(void **state)
{
	const char *paths[2];
	const uint8_t *data;
	size_t size;

	write_two_nodes(*state, paths);
	data = fixture_get(*state, paths[1], &size);
	for (size_t cut = 0; cut < size; cut++) {
		const struct model *model =
			LOAD(*state, PATHS(paths[0], fixture_put(*state, "cut.dump", data, cut)));

		assert_figure(FIGURE(model->nodes[0], DRAM_BYTES), 2e9, "measured");
		assert_true(FIGURE(model, DRAM_BYTES)->value <= 4e9);
		assert_false(model->job.complete);
		assert_true(warning_of(model, "damaged_dump") || warning_of(model, "incomplete"));
	}
}

static void test_damage_at_any_byte_is_told_and_leaves_the_rest(void **state)
{
	const char *paths[2];
	uint8_t *data;
	size_t size;

	write_two_nodes(*state, paths);
	data = fixture_get(*state, paths[1], &size);
	FOR_EACH(byte, data, size) {
		const struct model *model;

		*byte ^= 0x10;
		model = LOAD(*state, PATHS(paths[0], fixture_put(*state, "hurt.dump", data, size)));
		*byte ^= 0x10;
		assert_contains(warning_of(model, "damaged_dump"), "hurt.dump");
		assert_int_equal(model->job.ranks, 2);
		/* Only without its plan does the node have no count. */
		assert_near(FIGURE(model, DRAM_BYTES)->value,
			    4e9 * FIGURE(model, DRAM_BYTES)->coverage);
	}
}

static void test_what_is_no_dump_is_named(void **state)
{
	const char *paths[2], *text;
	size_t size;
	uint8_t *data;
	uint32_t checksum;

	write_two_nodes(*state, paths);
	text = fixture_put(*state, "1/0/notes.dump", "hello\n", 6);
	assert_int_equal(TRY(*state, PATHS(paths[0], text)), -EBADMSG);
	assert_contains(fixture_failure(*state), "notes.dump is not a dramtally dump");
	assert_contains(warning_of(LOAD(*state), "unreadable_dump"), "notes.dump");

	assert_int_equal(truncate(text, INT64_C(5) << 30), 0);
	assert_int_equal(TRY(*state, PATHS(text)), -E2BIG);
	assert_contains(fixture_failure(*state), "4 GiB");

	data = fixture_get(*state, paths[1], &size);
	data[3] = DUMP_VERSION + 1;
	checksum = crc32c(crc32c(0, data, 8), data + FRAME_HEADER_BYTES, data[5] | data[6] << 8);
	memcpy(data + 8, &checksum, sizeof(checksum));
	fixture_put(*state, "1/0/notes.dump", data, size);
	assert_int_equal(TRY(*state), -EPROTO);
	assert_contains(fixture_failure(*state), "notes.dump is a dump of format 2");
}

static void test_an_impossible_world_is_refused(void **state)
{
	ADD_PROCESS(*state, plan_without_counters(*state, "no_pmu"), .ranks = 2000000000);
	assert_int_equal(TRY(*state), -E2BIG);
	assert_contains(fixture_failure(*state), "n0.dump");
}

static void test_a_process_that_reads_a_socket_twice_at_once_is_damage(void **state)
{
	const struct plan *plan = plan_new(*state, 1, 2, 1);
	struct fake_process *liar = ADD_PROCESS(*state, plan, .rank = 1, .ranks = 2);

	ADD_PROCESS(*state, plan, .ranks = 2);
	fake_read(liar, 0, 0, 6, 1, STEADY(1e9, 0));
	fake_read(liar, 0, 5, 10, 1, STEADY(1e9, 0));
	assert_int_equal(LOAD(*state)->job.ranks, 1);
	assert_contains(warning_of(LOAD(*state), "damaged_dump"), "n0.dump");
}

static void test_links_are_followed_only_if_allowed(void **state)
{
	struct dump_builder *builder = *state;
	const char *paths[2], *moved = FORMAT(&builder->arena, "%s/moved", builder->dir);

	write_two_nodes(builder, paths);
	assert_int_equal(rename(paths[1], moved), 0);
	assert_int_equal(symlink(moved, paths[1]), 0);
	assert_int_equal(LOAD(builder)->job.nodes, 2);
	assert_int_equal(LOAD(builder, .options.follow_no_links = true)->job.nodes, 1);
	assert_int_equal(LOAD(builder)->job.owner, geteuid());
}

static void test_names_are_only_ever_text(void **state)
{
	struct fake_process *rank =
		ADD_PROCESS(*state, plan_without_counters(*state, "no_pmu"), .host = "a\033[2Jb");
	const struct model *model;

	fake_add_region(rank, REGION_USER, "\033]0;title\a", 1);
	builder_write(*state);
	fixture_put(*state, "1/0/\033[31m.dump", "x", 1);
	model = LOAD(*state);
	assert_string_equal(model->nodes[0]->host, "a?[2Jb");
	assert_string_equal(model->regions[0].name, "?]0;title?");
	assert_contains(warning_of(model, "unreadable_dump"), "/?[31m.dump");
}

static void test_samples_from_before_the_window_do_not_count(void **state)
{
	struct fake_process *rank = ADD_PROCESS(*state, plan_new(*state, 1, 2, 1), .ranks = 1);

	fake_sample(rank, 1e9, 0, 0);
	*APPEND(&rank->builder->arena, rank->samples, rank->sample_count) = (struct dump_sample){
		rank->process.key,
		BOOT_SECONDS * 1000 - 500,
		1000,
		5e9,
	};
	assert_near(LOAD(*state)->points[0].flops_per_second, 1e9);
}

/* What a terminal shows of work that is half done, and has or has not taken long. */
static void show_progress(bool taking_long, char *text, size_t size)
{
	AUTO_CLOSE int terminal = posix_openpt(O_RDWR | O_NOCTTY);
	AUTO_CLOSE int saved = dup(STDERR_FILENO);
	AUTO_CLOSE int screen = unlockpt(terminal) ?: open(ptsname(terminal), O_WRONLY | O_NOCTTY);
	struct progress progress = { .total = 2000000000 };
	size_t length = 0;

	assert_true(dup2(screen, STDERR_FILENO) >= 0);
	progress_begin(&progress, true);
	progress.next_ns = taking_long ? 0 : UINT64_MAX;
	progress_add(&progress, 1000000000);
	progress_end(&progress);
	fputc('$', stderr);
	dup2(saved, STDERR_FILENO);
	while (length < size - 1 && read(terminal, text + length, 1) == 1 && text[length] != '$')
		length++;
	text[length] = '\0';
}

static void test_only_long_work_shows_progress(void **state)
{
	char text[256];

	show_progress(false, text, sizeof(text));
	assert_string_equal(text, "");
	show_progress(true, text, sizeof(text));
	assert_contains(text, "merging 2.00 GB of dumps:  50%\r   ");
}

static double random_seconds(uint64_t *seed, double most)
{
	return (double)random_below(seed, (uint64_t)(most * 1000)) / 1000;
}

static void make_up_phases(uint64_t *seed, struct phase phases[8])
{
	for (int i = 0; i < 7; i++)
		phases[i] =
			(struct phase){ i ? phases[i - 1].from + 0.01 + random_seconds(seed, 6) : 0,
					(double)random_below(seed, 8) * 1e9,
					(double)random_below(seed, 3) * 1e9 };
	phases[7] = (struct phase){ 0 };
}

static void make_up_rank(struct dump_builder *builder, const struct plan *plan, uint64_t *seed,
			 const char *job, int number)
{
	double begin = random_seconds(seed, 5), seconds = 1 + random_seconds(seed, 15);
	struct fake_process *rank =
		ADD_PROCESS(builder, plan, .job = job, .step = number % 2 ? "1" : "0",
			    .host = (const char *[]){ "a", "b", "c" }[random_below(seed, 3)],
			    .rank = number / 2, .ranks = 4, .begin = begin, .seconds = seconds,
			    .socket = (uint32_t)random_below(seed, 2));
	struct phase phases[8];

	make_up_phases(seed, phases);
	rank->process.threads->counts.values[EVENT_VECTOR] = random_below(seed, 1e10);
	fake_add_call(rank, (struct dump_call){ "MPI_Wait", 1, ns(random_seconds(seed, 1)) });
	fake_add_region(rank, REGION_USER, "solve", random_seconds(seed, 1));
	fake_sample(rank, (double)random_below(seed, 1e9), 0, 0.5);
	fake_read(rank, (uint32_t)random_below(seed, 2), begin, begin + seconds, 2, phases);
}

/* Its frames in another order, and some of them twice. */
static const char *shuffled_copy(struct dump_builder *builder, const char *path, const char *name,
				 uint64_t *seed)
{
	size_t size, count = 0, used = 0;
	const uint8_t *data = fixture_get(builder, path, &size);
	struct frame_cursor cursor = { data, data + size };
	uint8_t *copy = NEW(&builder->arena, uint8_t, 2 * size);
	struct frame frame, *frames = NULL;

	while (frame_next(&cursor, &frame) > 0) {
		for (int times = random_below(seed, 4) ? 1 : 2; times > 0; times--) {
			size_t other = random_below(seed, count + 1);
			struct frame *last = APPEND(&builder->arena, frames, count);

			*last = frames[other];
			frames[other] = frame;
		}
	}
	FOR_EACH(each, frames, count) {
		memcpy(copy + used, each->payload - FRAME_HEADER_BYTES,
		       FRAME_HEADER_BYTES + each->size);
		used += FRAME_HEADER_BYTES + each->size;
	}
	return fixture_put(builder, name, copy, used);
}

static void test_order_and_repetition_of_files_and_frames_do_not_matter(void **state)
{
	struct dump_builder *builder = *state;

	for (uint64_t round = 0; round < 40; round++) {
		const char *job = FORMAT(&builder->arena, "%d", (int)round), *paths[16];
		const struct plan *plan = plan_new(builder, 2, 4, 2);
		uint64_t seed = round, digest;

		for (int i = 0; i < 8; i++) {
			make_up_rank(builder, plan, &seed, job, i);
			paths[i] = fake_path(builder->fakes[i]);
		}
		digest = model_digest(LOAD(builder, .job = job, .options.threads = 1));
		for (int i = 0; i < 8; i++)
			paths[8 + i] = shuffled_copy(builder, paths[i],
						     FORMAT(&builder->arena, "%d-%d.dump",
							    (int)random_below(&seed, 10), i),
						     &seed);
		assert_int_equal(model_digest(LOAD(builder, .paths = paths + 8, .path_count = 8)),
				 digest);
		assert_int_equal(model_digest(LOAD(builder, .paths = paths, .path_count = 16,
						   .options.threads = 3)),
				 digest);
	}
}

static void lose_a_frame(struct fake_process *reader, uint64_t *seed)
{
	size_t lost = random_below(seed, reader->traffic_count--);

	reader->traffic[lost] = reader->traffic[reader->traffic_count];
}

static void test_overlapping_readers_never_raise_a_total(void **state)
{
	struct dump_builder *builder = *state;

	for (uint64_t round = 0; round < 300; round++) {
		const char *alone = FORMAT(&builder->arena, "alone%d", (int)round);
		const char *crowd = FORMAT(&builder->arena, "crowd%d", (int)round);
		const struct plan *plan = plan_new(builder, 1, 8, 1);
		bool loses_frames = round % 4 == 0;
		uint64_t seed = round;
		struct phase phases[8];
		const struct figure *total;
		double truth, unread, end = 0;

		make_up_phases(&seed, phases);
		fake_read(ADD_PROCESS(builder, plan, .job = alone, .seconds = 20), 0, 0, 20, 0,
			  phases);
		/* They read the same traffic, and between them all of the time. */
		while (end < 20) {
			double begin = fmax(end - random_seconds(&seed, 6), 0);
			double until = fmin(begin + 0.1 + random_seconds(&seed, 10), 20);
			struct fake_process *reader =
				ADD_PROCESS(builder, plan, .job = crowd, .seconds = 20);

			reader->lateness = random_seconds(&seed, 0.004);
			fake_read(reader, 0, begin, until, 0, phases);
			if (loses_frames)
				lose_a_frame(reader, &seed);
			end = MAX(end, until);
		}
		truth = FIGURE(LOAD(builder, .job = alone), DRAM_BYTES)->value;
		total = FIGURE(LOAD(builder, .job = crowd), DRAM_BYTES);
		/*
		 * Unread time must show in the coverage, except for a sliver at either end. No
		 * phase is above 9 GB/s.
		 */
		unread = (1 - total->coverage) * 20 + 0.1;
		if (total->value > truth + 1e3 ||
		    (!loses_frames && total->value < truth - unread * 9e9))
			fail_msg("round %d: %.9g of %.9g", (int)round, total->value, truth);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FIXTURE(test_jobs_are_found_by_age_name_and_path),
		WITH_FIXTURE(test_a_dump_cut_at_any_byte_leaves_the_rest),
		WITH_FIXTURE(test_damage_at_any_byte_is_told_and_leaves_the_rest),
		WITH_FIXTURE(test_what_is_no_dump_is_named),
		WITH_FIXTURE(test_an_impossible_world_is_refused),
		WITH_FIXTURE(test_a_process_that_reads_a_socket_twice_at_once_is_damage),
		WITH_FIXTURE(test_links_are_followed_only_if_allowed),
		WITH_FIXTURE(test_names_are_only_ever_text),
		WITH_FIXTURE(test_samples_from_before_the_window_do_not_count),
		WITH_FIXTURE(test_only_long_work_shows_progress),
		WITH_FIXTURE(test_order_and_repetition_of_files_and_frames_do_not_matter),
		WITH_FIXTURE(test_overlapping_readers_never_raise_a_total),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
