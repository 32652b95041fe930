/* SPDX-License-Identifier: BSD-3-Clause */
/* Jobs whose time comes in pieces: a socket that is read in many turns, and a job that was stopped.
 */
#include "preload/common/dump/writer.h"
#include "preload/lib/api/source.h"
#include "tests/lib/model_checks.h"

#define TURNS 200

DECLARE_SECTION(struct domain_source, dramtally_domain_sources);

static void count_frame(void *sink, enum frame_type type, const struct wire_layout *layout,
			const void *record)
{
	*(size_t *)sink += type == FRAME_PAST_PERIOD;
}

/* No kernel has the events, but each turn is a read period all the same. */
static void test_a_process_reads_a_socket_for_any_number_of_turns(void **state)
{
	const struct domain_source *source = SECTION_ITEMS(dramtally_domain_sources)[0];
	struct dump_builder *builder = *state;
	struct plan *plan = plan_new(builder, 1, 4, 1);
	struct settings settings = { .own_counters = true };
	struct dump_process process = {};
	size_t past_periods = 0;
	void *reader;

	FOR_EACH(event, plan->domains->events, plan->domains->event_count)
		event->type = INT32_MAX;
	reader = source->create(&(struct domain_context){ .plan = plan,
							  .settings = &settings,
							  .arena = &builder->arena,
							  .add_frame = count_frame,
							  .sink = &past_periods });
	for (int turn = 0; turn < TURNS; turn++) {
		source->open(reader);
		source->begin(reader);
		source->end(reader);
		source->close(reader);
	}
	source->describe(reader, &(struct totals){ .process = &process, .arena = &builder->arena });
	assert_int_equal(process.read_period_count + past_periods, TURNS);
	assert_true(process.read_period_count <= 64);
}

/* The totals may be older than a period's own frame, and then have it too. */
static void test_periods_that_left_the_totals_count_once(void **state)
{
	struct fake_process *fake = ADD_PROCESS(*state, plan_new(*state, 1, 4, 2));
	struct frame_buffer frames = {};
	struct dump_writer writer;

	for (int second = 0; second < 10; second++)
		assert_int_equal(
			frame_buffer_add(
				&frames, FRAME_PAST_PERIOD, &dump_past_period_layout,
				&(struct dump_past_period){ fake->process.key,
							    *fake_read(fake, 0, second, second + 1,
								       1, STEADY(64e6, 0)) }),
			0);
	fake->process.read_period_count = 3;
	builder_write(*state);
	assert_int_equal(dump_writer_open(&writer, fake_path(fake)), 0);
	assert_int_equal(dump_writer_append(&writer, &frames), 0);
	dump_writer_close(&writer);
	frame_buffer_free(&frames);
	assert_figure(FIGURE(LOAD(*state), DRAM_BYTES), 640e6, "measured");
}

/* It is stopped from second 10 to 90 of 100, and one rank spends that inside an MPI call. */
static void test_a_pause_is_in_no_time_and_no_rate(void **state)
{
	static const struct phase phases[] = { { 0, 1e9 }, { 10 }, { 90, 1e9 }, { 0 } };
	struct dump_pause pause = { ns(BOOT_SECONDS + 10), ns(BOOT_SECONDS + 90) };
	const struct plan *plan = plan_new(*state, 1, 4, 2);
	const struct model *model;

	for (int rank = 0; rank < 2; rank++) {
		struct fake_process *fake =
			ADD_PROCESS(*state, plan, .rank = rank, .ranks = 2, .seconds = 100);

		fake->process.pauses = &pause;
		fake->process.pause_count = 1;
		fake_add_call(fake, (struct dump_call){ "MPI_Barrier", 1, ns(rank ? 85 : 5) });
		if (rank == 0)
			fake_read(fake, 0, 0, 100, 2, phases);
	}
	model = LOAD(*state);
	assert_near(model->job.elapsed_seconds, 20);
	assert_near(model->job.core_seconds, 40);
	assert_near(FIGURE(model, MPI_SHARE)->value, 0.25);
	assert_near(FIGURE(model, PARALLEL_EFFICIENCY)->value, 0.75);
	assert_within(FIGURE(model, DRAM_BYTES_PER_SECOND)->value, 1e9, 0.01);
	assert_contains(warning_of(model, "suspended"), "80.0 s");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FIXTURE(test_a_process_reads_a_socket_for_any_number_of_turns),
		WITH_FIXTURE(test_periods_that_left_the_totals_count_once),
		WITH_FIXTURE(test_a_pause_is_in_no_time_and_no_rate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
