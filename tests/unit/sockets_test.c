/* SPDX-License-Identifier: BSD-3-Clause */
/* No byte is counted twice, and none of others' is charged to the job. */
#include "tests/lib/model_checks.h"

/* 1 GB at once, and nothing else. */
#define BURST_AT(second) \
	((const struct phase[]){ { 0 }, { second, 1e12 }, { (second) + 0.001 }, { 0 } })

static void test_two_readers_of_a_socket_count_once_and_exactly(void **state)
{
	const struct plan *plan = plan_new(*state, 1, 4, 2);

	fake_read(ADD_PROCESS(*state, plan, .ranks = 2), 0, 0, 10, 2, BURST_AT(0.1));
	fake_read(ADD_PROCESS(*state, plan, .rank = 1, .ranks = 2), 0, 0.02, 10.03, 2,
		  BURST_AT(0.1));
	assert_within(FIGURE(LOAD(*state), DRAM_BYTES)->value, 1e9, 0);
}

static const struct model *overlap(struct dump_builder *builder, const char *job,
				   double first_lateness, double second_lateness,
				   const struct phase *phases)
{
	const struct plan *plan = plan_new(builder, 1, 4, 2);
	struct fake_process *first = ADD_PROCESS(builder, plan, .job = job, .ranks = 2);
	struct fake_process *second = ADD_PROCESS(builder, plan, .job = job, .rank = 1, .ranks = 2);

	first->lateness = first_lateness;
	second->lateness = second_lateness;
	fake_read(first, 0, 0, 7.5, 2, phases);
	fake_read(second, 0, 4.5, 10, 2, phases);
	return LOAD(builder, .job = job);
}

static void test_overlapping_readers_are_joined_where_their_reads_lie_closest(void **state)
{
	const struct model *model = overlap(*state, "in-step", 0, 0, STEADY(1e9, 0));

	assert_figure(FIGURE(model, DRAM_BYTES), 10e9, "measured");
	assert_within(FIGURE(model, DRAM_BYTES)->coverage, 1, 0);

	/* The first is left at 5 s, and the second resumed at 5.02 s. */
	model = overlap(*state, "second-late", 0, 0.02, STEADY(1e9, 0));
	assert_figure(FIGURE(model, DRAM_BYTES), 9.98e9, "measured");
	assert_near(FIGURE(model, DRAM_BYTES)->coverage, 0.998);
	assert_figure(FIGURE(model->sockets[0], DRAM_BYTES_PER_SECOND), 1e9, "measured");

	/* From 4.02 s to 4.5 s: at the common instants, both have counted the same 20 ms. */
	model = overlap(*state, "first-late", 0.02, 0, STEADY(1e9, 0));
	assert_figure(FIGURE(model, DRAM_BYTES), 9.52e9, "measured");
	assert_near(FIGURE(model, DRAM_BYTES)->coverage, 0.952);
	assert_figure(FIGURE(model->sockets[0], DRAM_BYTES_PER_SECOND), 1e9, "measured");
}

static void test_a_burst_between_two_readers_reads_counts_once(void **state)
{
	assert_figure(FIGURE(overlap(*state, "1", 0.001, 0, BURST_AT(7)), DRAM_BYTES), 1e9,
		      "measured");
}

static void test_a_takeover_shows_its_gap(void **state)
{
	const struct plan *plan = plan_new(*state, 1, 4, 2);
	struct fake_process *first = ADD_PROCESS(*state, plan, .ranks = 2, .seconds = 4);
	const struct model *model;

	first->process.ending = ENDING_NONE;
	fake_read(first, 0, 0, 4, 2, STEADY(1e9, 0));
	fake_read(ADD_PROCESS(*state, plan, .rank = 1, .ranks = 2), 0, 5, 10, 1, STEADY(1e9, 0));
	model = LOAD(*state);
	assert_figure(FIGURE(model, DRAM_BYTES), 9e9, "measured");
	assert_near(FIGURE(model, DRAM_BYTES)->coverage, 0.9);
	assert_reason(FIGURE(model, DRAM_BYTES), "reader_gap");
	assert_figure(FIGURE(model, DRAM_BYTES_PER_SECOND), 0.9e9, "measured");
	assert_figure(FIGURE(model->sockets[0], DRAM_BYTES_PER_SECOND), 1e9, "measured");
	assert_contains(warning_of(model, "partial_coverage"), "90.0%");
	assert_true(isnan(model->points[4].bytes_per_second));
}

static void test_delay_at_the_edges_is_no_gap(void **state)
{
	fake_read(ADD_PROCESS(*state, plan_new(*state, 1, 4, 2), .seconds = 2), 0, 0.3, 2.2, 1,
		  BURST_AT(1));
	assert_within(FIGURE(LOAD(*state), DRAM_BYTES)->value, 1e9, 0);
	assert_within(FIGURE(LOAD(*state), DRAM_BYTES)->coverage, 1, 0);
}

static void test_an_unread_socket_makes_the_count_partial(void **state)
{
	const struct model *model;

	fake_read(ADD_PROCESS(*state, plan_new(*state, 2, 4, 2)), 0, 0, 10, 1, STEADY(1e9, 0));
	model = LOAD(*state);
	assert_figure(FIGURE(model, DRAM_BYTES), 10e9, "measured");
	assert_near(FIGURE(model, DRAM_BYTES)->coverage, 0.5);
	assert_missing(FIGURE(model->sockets[1], DRAM_BYTES), "socket_unread");
}

static void test_dies_add_up_to_their_socket(void **state)
{
	struct plan *plan = plan_new(*state, 2, 4, 2);
	const struct model *model;
	struct fake_process *rank;

	plan->socket_count = 1;
	plan->domains[1].socket = 0;
	rank = ADD_PROCESS(*state, plan);
	fake_read(rank, 0, 0, 10, 1, STEADY(1e9, 0));
	fake_read(rank, 1, 0, 10, 1, STEADY(2e9, 0));
	model = LOAD(*state);
	assert_false(model->sockets[0]->shared);
	assert_figure(FIGURE(model->sockets[0], DRAM_BYTES_PER_SECOND), 3e9, "measured");
	assert_figure(FIGURE(model, PEAK_DRAM_BYTES_PER_SECOND), 3e9, "measured");
}

static const struct model *share(struct dump_builder *builder, const char *job, uint32_t threads,
				 double others)
{
	struct fake_process *rank =
		ADD_PROCESS(builder, plan_new(builder, 1, 32, 2), .job = job, .seconds = 100);

	for (uint32_t cpu = 1; cpu < threads; cpu++)
		fake_add_thread(rank, THREAD_OPENMP, cpu);
	fake_read(rank, 0, 0, 100, threads + others, STEADY(1e9, 0));
	return LOAD(builder, .job = job);
}

static void test_others_count_from_a_twentieth(void **state)
{
	const struct model *model;

	assert_figure(FIGURE(share(*state, "a", 20, 1), DRAM_BYTES), 100e9, "measured");
	model = share(*state, "b", 20, 1.25);
	assert_figure(FIGURE(model, DRAM_BYTES), 100e9 * 20 / 21.25, "estimated");
	model = share(*state, "c", 1, 3);
	assert_figure(FIGURE(model, DRAM_BYTES), 25e9, "estimated");
	assert_contains(FIGURE(model, DRAM_BYTES)->source, "CPU time");
	assert_figure(FIGURE(model, SOCKET_DRAM_BYTES), 100e9, "measured");
	assert_figure(FIGURE(model->sockets[0], DRAM_BYTES), 100e9, "measured");
	assert_figure(FIGURE(model, OTHERS_CPU_SECONDS), 300, "measured");
	assert_near(model->points[9].bytes_per_second, 0.25e9);
	assert_contains(warning_of(model, "shared_socket"), "charged 25.0%");
}

static void test_a_socket_that_only_others_used_is_not_charged(void **state)
{
	struct fake_process *rank = ADD_PROCESS(*state, plan_new(*state, 3, 4, 2));
	const struct model *model;

	fake_read(rank, 0, 0, 10, 1, STEADY(1e9, 0));
	fake_read(rank, 1, 0, 10, 4, STEADY(9e9, 0));
	/* Nobody ran on the last, so its traffic is the job's, to memory that lies there. */
	fake_read(rank, 2, 0, 10, 0.04, STEADY(2e9, 0));
	model = LOAD(*state);
	assert_figure(FIGURE(model, DRAM_BYTES), 30e9, "measured");
	assert_figure(FIGURE(model, SOCKET_DRAM_BYTES), 120e9, "measured");
}

static void test_ticks_do_not_make_a_short_job_shared(void **state)
{
	struct fake_process *rank =
		ADD_PROCESS(*state, plan_new(*state, 1, 4, 2), .seconds = 0.051);

	fake_read(rank, 0, 0, 0.051, 1, STEADY(1.28e9, 0))->busy_ns = ns(0.06);
	assert_false(LOAD(*state)->sockets[0]->shared);
}

static void test_shares_by_fills_add_up_to_the_count(void **state)
{
	struct plan *plan = plan_new(*state, 1, 4, 2);
	size_t fills = plan_add_thread_event(*state, plan,
					     (struct plan_event){ "f", ROLE_READ_BYTES, 64 });

	for (int i = 1; i <= 4; i++) {
		const char *job = (const char *[]){ "1", "2", "3", "4" }[i - 1];
		struct fake_process *rank = ADD_PROCESS(*state, plan, .job = job);
		const struct figure *bytes;

		rank->process.threads->counts.values[fills] = (uint64_t)(i * 1e8);
		fake_read(rank, 0, 0, 10, 4, STEADY(6.4e9, 3.6e9));
		bytes = FIGURE(LOAD(*state, .job = job), DRAM_BYTES);
		assert_figure(bytes, i * 10e9, "estimated");
		assert_contains(bytes->source, "fills");
	}
}

static void test_steps_in_turn_leave_out_the_time_between(void **state)
{
	const struct plan *plan = plan_new(*state, 1, 4, 2);
	const struct model *model;

	fake_read(ADD_PROCESS(*state, plan, .step = "10", .begin = 30), 0, 30, 40, 1,
		  STEADY(3e9, 0));
	fake_read(ADD_PROCESS(*state, plan, .step = "9"), 0, 0, 10.01, 1, BURST_AT(9.99));
	model = LOAD(*state);
	assert_near(model->job.elapsed_seconds, 20);
	assert_near(model->job.end_time - model->job.begin_time, 40);
	assert_figure(FIGURE(model, DRAM_BYTES_PER_SECOND), 31e9 / 20, "measured");
	assert_figure(FIGURE(model, PEAK_MEMORY_BYTES), 1e8, "measured");
	assert_string_equal(model->steps[0].id, "9");
	assert_within(FIGURE(&model->steps[0], DRAM_BYTES)->value, 1e9, 0);
	assert_figure(FIGURE(&model->steps[1], DRAM_BYTES_PER_SECOND), 3e9, "measured");
	assert_true(isnan(model->points[20].bytes_per_second));
}

static void test_steps_side_by_side_total_the_socket_once(void **state)
{
	const struct plan *plan = plan_new(*state, 1, 4, 2);
	struct fake_process *reader = ADD_PROCESS(*state, plan);
	const struct model *model;

	/* From 5 s on, both steps run; only the first reads. */
	fake_read(reader, 0, 0, 10, 1, (struct phase[]){ { 0, 1e9 }, { 5, 4e9 }, { 0 } })->busy_ns =
		ns(15);
	FOR_EACH(traffic, reader->traffic, reader->traffic_count)
		traffic->busy_ms *= traffic->begin_us >= ns(BOOT_SECONDS + 5) / 1000 ? 2 : 1;
	ADD_PROCESS(*state, plan, .step = "1", .begin = 5, .seconds = 5);
	model = LOAD(*state);
	assert_figure(FIGURE(model, DRAM_BYTES), 25e9, "measured");
	assert_figure(FIGURE(model, PEAK_MEMORY_BYTES), 2e8, "measured");
	assert_figure(FIGURE(&model->steps[0], DRAM_BYTES), 15e9, "estimated");
	assert_figure(FIGURE(&model->steps[1], DRAM_BYTES), 10e9, "estimated");

	model = LOAD(*state, .job = "1.1");
	assert_string_equal(model->job.id, "1.1");
	assert_int_equal(model->step_count, 1);
	assert_figure(FIGURE(model, DRAM_BYTES_PER_SECOND), 2e9, "estimated");
	assert_figure(FIGURE(model, SOCKET_DRAM_BYTES), 20e9, "measured");
	assert_near(model->points[0].bytes_per_second, 2e9);
}

static void test_an_energy_counter_that_stands_still_is_no_measurement(void **state)
{
	struct plan *plan = plan_new(*state, 1, 4, 2);
	const struct model *model;

	plan_add_socket_event(*state, plan, 0,
			      (struct plan_event){ "package", ROLE_PACKAGE_JOULES, 1 });
	plan->capabilities[SUBJECT_ENERGY].quality = QUALITY_MEASURED;
	fake_read(ADD_PROCESS(*state, plan), 0, 0, 10, 1, STEADY(1e9, 0));
	model = LOAD(*state);
	assert_missing(FIGURE(model, PACKAGE_JOULES), "not_reported");
	assert_missing(FIGURE(model, ENERGY_JOULES), "not_reported");
	assert_false(figure_known(FIGURE(model, POWER_WATTS)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FIXTURE(test_two_readers_of_a_socket_count_once_and_exactly),
		WITH_FIXTURE(test_overlapping_readers_are_joined_where_their_reads_lie_closest),
		WITH_FIXTURE(test_a_burst_between_two_readers_reads_counts_once),
		WITH_FIXTURE(test_a_takeover_shows_its_gap),
		WITH_FIXTURE(test_delay_at_the_edges_is_no_gap),
		WITH_FIXTURE(test_an_unread_socket_makes_the_count_partial),
		WITH_FIXTURE(test_dies_add_up_to_their_socket),
		WITH_FIXTURE(test_others_count_from_a_twentieth),
		WITH_FIXTURE(test_a_socket_that_only_others_used_is_not_charged),
		WITH_FIXTURE(test_ticks_do_not_make_a_short_job_shared),
		WITH_FIXTURE(test_shares_by_fills_add_up_to_the_count),
		WITH_FIXTURE(test_steps_in_turn_leave_out_the_time_between),
		WITH_FIXTURE(test_steps_side_by_side_total_the_socket_once),
		WITH_FIXTURE(test_an_energy_counter_that_stands_still_is_no_measurement),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
