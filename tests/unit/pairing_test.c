/* SPDX-License-Identifier: BSD-3-Clause */
/* Native and simulated runs, and the regions and functions that they have. */
#include <errno.h>

#include "tests/lib/model_checks.h"

enum {
	SIMULATED_FLOPS,
	SIMULATED_READS,
	SIMULATED_WRITES
};

static struct fake_process *simulate(struct dump_builder *builder, struct process_spec spec)
{
	struct fake_process *fake = builder_add(builder, plan_simulated(builder), spec);
	uint64_t *values = fake->process.threads->counts.values;

	values[SIMULATED_FLOPS] = 2e9;
	values[SIMULATED_READS] = 6e9;
	values[SIMULATED_WRITES] = 2e9;
	return fake;
}

#define SIMULATE(builder, ...) \
	simulate(builder, (struct process_spec){ .seconds = 500, __VA_ARGS__ })

static void test_alone_it_has_counts_and_no_rates(void **state)
{
	const struct model *model;

	fake_sample(SIMULATE(*state, .ranks = 1), 1, 1, 0);
	model = LOAD(*state);
	assert_true(model->job.simulated);
	assert_figure(FIGURE(model, DRAM_BYTES), 8e9, "simulated");
	assert_figure(FIGURE(model, ARITHMETIC_INTENSITY), 0.25, "simulated");
	assert_missing(FIGURE(model, DRAM_BYTES_PER_SECOND), "simulated");
	assert_missing(FIGURE(model, MPI_SHARE), "simulated");
	assert_int_equal(model->point_count, 0);
	assert_int_equal(TRY(*state, .options.native_only = true), -ENODATA);
}

static void test_it_fills_in_on_the_native_clock_whichever_is_asked_for(void **state)
{
	const struct plan *plan = plan_without_counters(*state, "no_pmu");

	for (int i = 0; i < 2; i++) {
		ADD_PROCESS(*state, plan, .host = i ? "b" : "a", .rank = i, .ranks = 2);
		SIMULATE(*state, .job = "2", .rank = i, .ranks = 2);
	}
	for (int i = 0; i < 2; i++) {
		const struct model *model = LOAD(*state, .job = i ? "2" : "1");
		struct metrics metrics;

		assert_string_equal(model->job.id, "1");
		assert_string_equal(model->simulation->id, "2");
		assert_figure(FIGURE(model, DRAM_BYTES_PER_SECOND), 1.6e9, "simulated");
		assert_reason(FIGURE(model, DRAM_BYTES), "no_pmu");
		assert_missing(FIGURE(model, PEAK_DRAM_BYTES_PER_SECOND), "simulated");
		assert_figure(FIGURE(model, SCALAR_SHARE), 1, "simulated");
		assert_figure(FIGURE(model->nodes[1], FLOPS_PER_SECOND), 2e8, "simulated");
		model_rank_metrics(model->ranks[1], &metrics);
		assert_figure(&metrics.of[METRIC_ARITHMETIC_INTENSITY], 0.25, "simulated");
	}
	assert_missing(FIGURE(LOAD(*state, .job = "1", .options.native_only = true), FLOPS),
		       "no_pmu");
}

static void test_haswell_takes_only_its_flops_from_a_step_of_the_same_job(void **state)
{
	struct plan *plan = plan_new(*state, 1, 4, 2);
	const struct model *model;

	plan->thread_event_count = EVENT_SCALAR;
	plan->capabilities[SUBJECT_FLOPS] =
		(struct plan_capability){ .reason = "no_event", .fix = "How." };
	fake_read(ADD_PROCESS(*state, plan), 0, 0, 10, 1, STEADY(1e9, 0));
	SIMULATE(*state, .step = "1", .begin = 10);
	model = LOAD(*state);
	assert_int_equal(model->step_count, 1);
	assert_near(model->job.elapsed_seconds, 10);
	assert_figure(FIGURE(model, DRAM_BYTES), 10e9, "measured");
	assert_figure(FIGURE(model, ARITHMETIC_INTENSITY), 0.2, "simulated");
	assert_true(LOAD(*state, .job = "1.1")->job.simulated);
}

static void test_any_difference_is_named_and_with_overrides_it(void **state)
{
	static const char *const differences[] = {
		"build id", "arguments",	"directory", "ranks",
		"threads",  "collective calls", "state",
	};
	struct dump_builder *builder = *state;

	for (size_t i = 0; i < ARRAY_SIZE(differences); i++) {
		const char *job = FORMAT(&builder->arena, "native%zu", i);
		const char *simulated_run = FORMAT(&builder->arena, "simulated%zu", i);
		struct fake_process *native = ADD_PROCESS(
			builder, plan_without_counters(builder, "no_pmu"), .job = job, .ranks = 1);
		struct dump_process *process = &native->process;
		const struct model *model;

		process->program =
			SIMULATE(builder, .job = simulated_run, .ranks = 1)->process.program = job;
		process->build_id = i == 0 ? "ff" : process->build_id;
		process->arguments_hash = i == 1;
		process->directory = i == 2 ? "/elsewhere" : process->directory;
		if (i == 3)
			ADD_PROCESS(builder, native->plan, .job = job, .ranks = 1);
		if (i == 4)
			fake_add_thread(native, THREAD_OPENMP, 1);
		fake_add_call(native, (struct dump_call){ "MPI_Any", 3, .collective = i == 5 });
		process->ending = i == 6 ? ENDING_NONE : ENDING_COMPLETE;

		model = LOAD(builder, .job = job);
		assert_missing(FIGURE(model, FLOPS), "no_pmu");
		assert_contains(warning_of(model, "runs_differ"), differences[i]);
		model = LOAD(builder, .job = job, .with = simulated_run);
		assert_figure(FIGURE(model, FLOPS_PER_SECOND), 2e8, "simulated");
		assert_contains(warning_of(model, "pairing_forced"), differences[i]);
	}
	assert_true(TRY(builder, .job = "native0", .with = "native1") < 0);
	assert_contains(fixture_failure(builder), "both native");
}

static void test_a_cache_too_large_for_the_node_is_doubted_where_it_matters(void **state)
{
	/* The node has 8 cores, for which 128 MiB would be credible. */
	static const struct {
		uint64_t cache_mib, memory_mib;
		bool doubted;
	} cases[] = { { 260, 200, true },
		      { 260, 1000, true },
		      { 128, 200, false },
		      { 260, 100, false },
		      { 260, 1040, false } };
	struct dump_builder *builder = *state;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *job = FORMAT(&builder->arena, "native%zu", i);
		const char *simulated_run = FORMAT(&builder->arena, "simulated%zu", i);
		struct plan *plan = plan_simulated(builder);

		plan->simulated_cache_bytes = cases[i].cache_mib << 20;
		builder_add(builder, plan,
			    (struct process_spec){ .job = simulated_run, .seconds = 500 });
		ADD_PROCESS(builder, plan_without_counters(builder, "no_pmu"), .job = job)
			->process.peak_memory_bytes = cases[i].memory_mib << 20;
		assert_int_equal(warning_of(LOAD(builder, .job = job, .with = simulated_run),
					    "doubtful_cache") != NULL,
				 cases[i].doubted);
	}
}

static void test_a_step_without_a_simulated_run_makes_the_figure_partial(void **state)
{
	const struct plan *plan = plan_without_counters(*state, "no_pmu");
	const struct model *model;

	ADD_PROCESS(*state, plan);
	ADD_PROCESS(*state, plan, .step = "1", .begin = 10, .seconds = 30)->process.arguments_hash =
		1;
	SIMULATE(*state, .job = "2");
	model = LOAD(*state, .job = "1");
	assert_figure(FIGURE(model, FLOPS), 2e9, "simulated");
	assert_near(FIGURE(model, FLOPS)->coverage, 0.25);
}

static void test_a_native_run_that_lacks_nothing_is_left_alone(void **state)
{
	fake_read(ADD_PROCESS(*state, plan_new(*state, 1, 4, 2)), 0, 0, 10, 1, STEADY(1e9, 0));
	SIMULATE(*state, .job = "2");
	assert_null(LOAD(*state, .job = "1")->simulation);
	assert_true(LOAD(*state, .job = "2")->job.simulated);
}

static void test_only_the_matching_step_gives_its_counts_to_the_code(void **state)
{
	fake_add_region(ADD_PROCESS(*state, plan_without_counters(*state, "no_pmu")), REGION_USER,
			"a", 1);
	for (int i = 1; i <= 2; i++) {
		struct fake_process *fake =
			SIMULATE(*state, .step = i == 1 ? "1" : "2", .begin = 1000 * i);

		fake->process.arguments_hash = i - 1;
		fake_add_region(fake, REGION_USER, "a", 50)->counts.values[SIMULATED_FLOPS] =
			100 * i;
	}
	assert_figure(FIGURE(LOAD(*state)->regions, FLOPS), 100, "simulated");
}

static void test_regions_add_up_over_ranks(void **state)
{
	const struct plan *plan = plan_new(*state, 1, 4, 2);
	const struct model *model;

	for (int i = 0; i < 2; i++) {
		struct fake_process *rank = ADD_PROCESS(*state, plan, .rank = i, .ranks = 2);
		struct dump_region *region = fake_add_region(rank, REGION_USER, "solve", 4 + 2 * i);

		region->counts.values[EVENT_VECTOR] = 1e9;
		region->socket_calls = i;
		region->socket_read_bytes = 6400 * i;
		region = fake_add_region(rank, REGION_OPENMP, "", 2);
		region->counted_time_ns /= 4;
		region->counts.values[EVENT_SCALAR] = 1e8;
		fake_add_region(rank, REGION_OPENMP, "", 1)->counted_time_ns = 0;
		if (i)
			fake_read(rank, 0, 0, 10, 2, STEADY(1e9, 0));
	}
	model = LOAD(*state);
	assert_int_equal(model->region_count, 3);
	assert_string_equal(model->regions[0].name, "solve");
	assert_int_equal(model->regions[0].count, 2);
	assert_figure(FIGURE(&model->regions[0], TIME_SHARE), 0.5, "measured");
	assert_figure(FIGURE(&model->regions[0], FLOPS_PER_SECOND), 8e9 / 5, "measured");
	assert_figure(FIGURE(&model->regions[0], SOCKET_DRAM_BYTES), 6400, "measured");
	assert_contains(model->regions[1].name, "solver+0x2000");
	assert_figure(FIGURE(&model->regions[1], FLOPS), 2e8, "measured");
	assert_near(FIGURE(&model->regions[1], FLOPS)->coverage, 0.25);
	assert_figure(FIGURE(&model->regions[1], FLOPS_PER_SECOND), 4e8, "measured");
	assert_missing(FIGURE(&model->regions[2], FLOPS), "short_region");
	assert_non_null(warning_of(model, "unnamed_code"));
}

static void test_functions_have_native_times_and_simulated_counts(void **state)
{
	struct fake_process *native = ADD_PROCESS(*state, plan_without_counters(*state, "no_pmu"));
	const struct model *model;

	fake_add_profile_entry(native, (struct dump_profile_entry){ { 0, 0x1000 }, ns(8) });
	fake_add_profile_entry(
		native, (struct dump_profile_entry){ { -1 }, ns(2), .kind = PROFILE_ENTRY_MPI });
	model = LOAD(*state);
	assert_figure(FIGURE(&model->functions[0], TIME_SHARE), 0.8, "measured");
	assert_missing(FIGURE(&model->functions[0], FLOPS), "not_simulated");
	assert_true(model->functions[1].waiting);

	fake_add_profile_entry(SIMULATE(*state, .job = "2"),
			       (struct dump_profile_entry){ { 0, 0x1000 }, 0, 1.6e9, 3e9, 1e9 });
	model = LOAD(*state);
	assert_figure(FIGURE(&model->functions[0], FLOPS_PER_SECOND), 2e8, "simulated");
	assert_figure(FIGURE(&model->functions[0], ARITHMETIC_INTENSITY), 0.4, "simulated");
}

static void test_a_function_that_the_simulator_never_ran_has_no_counts(void **state)
{
	struct fake_process *native = ADD_PROCESS(*state, plan_without_counters(*state, "no_pmu"));
	const struct model *model;

	fake_add_profile_entry(native, (struct dump_profile_entry){ { 0, 0x1000 }, ns(10) });
	fake_add_profile_entry(SIMULATE(*state, .job = "2"),
			       (struct dump_profile_entry){ { 0, 0x2000 }, 0, 1.6e9, 3e9, 1e9 });
	model = LOAD(*state);
	assert_missing(FIGURE(&model->functions[0], FLOPS), "other_code");
	assert_figure(FIGURE(&model->functions[1], FLOPS), 1.6e9, "simulated");
	assert_contains(warning_of(model, "other_code"), "0x1000 natively");
}

/* Its workers follow one another throughout its window. */
static void add_relay(struct fake_process *rank, int workers)
{
	uint64_t window_ns = rank->process.end_ns - rank->process.begin_ns;

	for (int i = 0; i < workers; i++) {
		struct dump_thread *worker = fake_add_thread(rank, THREAD_OPENMP, 1);

		worker->born_ns = window_ns * i / workers;
		worker->lifetime_ns = window_ns / workers;
	}
}

static void test_it_is_chance_how_many_threads_follow_one_another(void **state)
{
	add_relay(ADD_PROCESS(*state, plan_without_counters(*state, "no_pmu")), 5);
	add_relay(SIMULATE(*state, .job = "2"), 3);
	assert_non_null(LOAD(*state, .job = "1")->simulation);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FIXTURE(test_alone_it_has_counts_and_no_rates),
		WITH_FIXTURE(test_it_fills_in_on_the_native_clock_whichever_is_asked_for),
		WITH_FIXTURE(test_haswell_takes_only_its_flops_from_a_step_of_the_same_job),
		WITH_FIXTURE(test_any_difference_is_named_and_with_overrides_it),
		WITH_FIXTURE(test_a_cache_too_large_for_the_node_is_doubted_where_it_matters),
		WITH_FIXTURE(test_a_step_without_a_simulated_run_makes_the_figure_partial),
		WITH_FIXTURE(test_a_native_run_that_lacks_nothing_is_left_alone),
		WITH_FIXTURE(test_only_the_matching_step_gives_its_counts_to_the_code),
		WITH_FIXTURE(test_regions_add_up_over_ranks),
		WITH_FIXTURE(test_functions_have_native_times_and_simulated_counts),
		WITH_FIXTURE(test_a_function_that_the_simulator_never_ran_has_no_counts),
		WITH_FIXTURE(test_it_is_chance_how_many_threads_follow_one_another),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
