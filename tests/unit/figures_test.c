/* SPDX-License-Identifier: BSD-3-Clause */
/* From counts to figures and their origins. */
#include "tests/lib/model_checks.h"

static void test_rates_of_a_job_its_node_and_its_sockets(void **state)
{
	const struct plan *plan = plan_new(*state, 2, 4, 2);
	const struct model *model;

	for (uint32_t socket = 0; socket < 2; socket++) {
		struct fake_process *rank =
			ADD_PROCESS(*state, plan, .rank = socket, .ranks = 2, .socket = socket);
		uint64_t *values = rank->process.threads->counts.values;

		values[EVENT_CYCLES] = 20e9;
		values[EVENT_INSTRUCTIONS] = 30e9;
		values[EVENT_SCALAR] = 1e9;
		values[EVENT_VECTOR] = 1e9;
		fake_read(rank, socket, 0, 10, 1, STEADY(3e9 * (socket + 1), 1e9));
		fake_sample(rank, 5e8, 0, 0.25);
	}
	model = LOAD(*state);
	assert_true(model->job.complete);
	assert_int_equal(model->warning_count, 0);
	assert_near(model->job.elapsed_seconds, 10);
	assert_near(model->job.core_seconds, 20);
	assert_figure(FIGURE(model, DRAM_READ_BYTES), 90e9, "measured");
	assert_figure(FIGURE(model, DRAM_WRITE_BYTES), 20e9, "measured");
	assert_figure(FIGURE(model, DRAM_BYTES_PER_SECOND), 11e9, "measured");
	assert_figure(FIGURE(model, FLOPS_PER_SECOND), 1e9, "measured");
	assert_figure(FIGURE(model, ARITHMETIC_INTENSITY), 10.0 / 110, "measured");
	assert_figure(FIGURE(model, INSTRUCTIONS_PER_CYCLE), 1.5, "measured");
	assert_figure(FIGURE(model, VECTOR_256_SHARE), 0.8, "measured");
	assert_figure(FIGURE(model, DOUBLE_SHARE), 1, "measured");
	assert_missing(FIGURE(model, SINGLE_SHARE), "no_event");
	assert_figure(FIGURE(model->nodes[0], DRAM_BYTES), 110e9, "measured");
	assert_figure(FIGURE(model->sockets[1], DRAM_BYTES_PER_SECOND), 7e9, "measured");
	assert_figure(FIGURE(model->sockets[1], ARITHMETIC_INTENSITY), 5.0 / 70, "measured");
	assert_figure(&model->sockets[1]->channels[1].read_bytes, 30e9, "measured");

	assert_int_equal(model->point_count, 10);
	FOR_EACH(point, model->points, model->point_count) {
		assert_near(point->read_bytes_per_second, 9e9);
		assert_near(point->intensity, 1.0 / 11);
		assert_within(point->mpi_share, 0.25, 0.01);
		assert_near(model->sockets[0]->bytes_per_second[point - model->points], 4e9);
	}
}

static void test_a_rank_never_shows_the_controllers_count(void **state)
{
	struct metrics metrics;

	fake_read(ADD_PROCESS(*state, plan_new(*state, 1, 4, 2)), 0, 0, 10, 1, STEADY(1e9, 0));
	model_rank_metrics(LOAD(*state)->ranks[0], &metrics);
	assert_missing(&metrics.of[METRIC_DRAM_BYTES], "not_per_thread");
}

static void test_peaks_of_sockets_that_are_apart_in_time_do_not_add_up(void **state)
{
	struct fake_process *rank = ADD_PROCESS(*state, plan_new(*state, 2, 4, 2));
	const struct model *model;

	fake_read(rank, 0, 0, 10, 1, (struct phase[]){ { 0, 1e9 }, { 3, 8e9 }, { 4, 1e9 }, { 0 } });
	fake_read(rank, 1, 0, 10, 0, (struct phase[]){ { 0, 1e9 }, { 6, 5e9 }, { 7, 1e9 }, { 0 } });
	model = LOAD(*state);
	assert_figure(FIGURE(model->sockets[1], PEAK_DRAM_BYTES_PER_SECOND), 5e9, "measured");
	assert_figure(FIGURE(model, PEAK_DRAM_BYTES_PER_SECOND), 9e9, "measured");
	assert_figure(FIGURE(model, PEAK_INTERVAL_SECONDS), 1, "measured");
}

static void test_a_long_job_keeps_its_busiest_second(void **state)
{
	struct fake_process *rank = ADD_PROCESS(*state, plan_new(*state, 1, 4, 2), .seconds = 3600);
	const struct model *model;

	fake_read(rank, 0, 0, 3600, 1, STEADY(1e9, 0));
	rank->traffic[rank->traffic_count - 5].peak_bytes_per_second = 7e9;
	model = LOAD(*state);
	assert_near(model->points->seconds, 64);
	assert_figure(FIGURE(model, PEAK_DRAM_BYTES_PER_SECOND), 7e9, "measured");
	assert_figure(FIGURE(model, PEAK_INTERVAL_SECONDS), 1, "measured");
}

static void test_without_counters_there_are_reasons_and_no_zeros(void **state)
{
	const struct model *model;

	fake_sample(ADD_PROCESS(*state, plan_without_counters(*state, "no_pmu")), 0, 0, 0);
	model = LOAD(*state);
	for (int metric = 0; metric <= METRIC_INSTRUCTIONS_PER_CYCLE; metric++)
		assert_false(figure_known(&model->metrics.of[metric]));
	assert_missing(FIGURE(model, DRAM_BYTES), "no_pmu");
	assert_missing(FIGURE(model, DRAM_WRITE_BYTES), "no_pmu");
	assert_missing(FIGURE(model, ARITHMETIC_INTENSITY), "no_pmu");
	assert_missing(FIGURE(model->sockets[0], DRAM_BYTES_PER_SECOND), "no_pmu");
	assert_figure(FIGURE(model, CPU_SECONDS), 10, "measured");
	assert_int_equal(model->point_count, 0);
}

static void test_errors_add_up_and_follow_their_values(void **state)
{
	struct figure flops = { 100, 1, QUALITY_ESTIMATED, .has_error = true, .error = 5 };
	struct figure bytes = { 400, 1, QUALITY_ESTIMATED, .has_error = true, .error = 40 };
	struct figure seconds = figure_measured(2, "clocks");

	assert_float_equal(figure_sum(&flops, &bytes).error, 45, 1e-9);
	assert_float_equal(figure_ratio(&flops, &seconds).error, 2.5, 1e-9);
	assert_float_equal(figure_ratio(&flops, &bytes).error, 0.25 * (0.05 + 0.1), 1e-6);
	assert_float_equal(figure_with_value(&bytes, 40).error, 4, 1e-9);
	assert_true(figure_sum(&seconds, &flops).has_error);
	assert_false(figure_sum(&seconds, &seconds).has_error);
}

static void test_a_derived_figure_is_as_weak_as_its_inputs(void **state)
{
	struct fake_process *rank = ADD_PROCESS(*state, plan_new(*state, 1, 4, 2));
	const struct model *model;

	rank->process.threads->counts.values[EVENT_SCALAR] = 1e9;
	rank->process.threads->counts.schedules[GROUP_FLOPS].running_ns /= 2;
	fake_read(rank, 0, 0, 10, 1, STEADY(1e9, 0));
	model = LOAD(*state);
	assert_figure(FIGURE(model, DRAM_BYTES), 10e9, "measured");
	assert_figure(FIGURE(model, FLOPS), 1e9, "scaled");
	assert_figure(FIGURE(model, ARITHMETIC_INTENSITY), 0.1, "scaled");
}

static size_t add_fills(struct dump_builder *builder, struct plan *plan)
{
	return plan_add_thread_event(builder, plan,
				     (struct plan_event){ "fills", ROLE_READ_BYTES, 64 });
}

static void test_the_estimate_is_a_lower_bound_and_its_intensity_an_upper_one(void **state)
{
	struct plan *plan = plan_new(*state, 1, 4, 0);
	size_t fills = add_fills(*state, plan);
	const struct model *model;
	struct fake_process *rank;

	plan->capabilities[SUBJECT_BYTES] = (struct plan_capability){
		QUALITY_ESTIMATED, BOUND_LOWER, "fills", "paranoid", "Why.", .fix = "How.",
	};
	rank = ADD_PROCESS(*state, plan);
	rank->process.threads->counts.values[fills] = 1e8;
	rank->process.threads->counts.values[EVENT_SCALAR] = 3.2e9;
	fake_sample(rank, 3.2e8, 6.4e8, 0);
	model = LOAD(*state);
	assert_figure(FIGURE(model, DRAM_BYTES), 6.4e9, "estimated");
	assert_int_equal(FIGURE(model, DRAM_BYTES_PER_SECOND)->bound, BOUND_LOWER);
	assert_reason(FIGURE(model, DRAM_BYTES_PER_SECOND), "paranoid");
	assert_missing(FIGURE(model, DRAM_WRITE_BYTES), "paranoid");
	assert_figure(FIGURE(model, ARITHMETIC_INTENSITY), 0.5, "estimated");
	assert_int_equal(FIGURE(model, ARITHMETIC_INTENSITY)->bound, BOUND_UPPER);
	assert_figure(FIGURE(model->sockets[0], DRAM_BYTES_PER_SECOND), 6.4e8, "estimated");
	assert_near(model->points[3].bytes_per_second, 6.4e8);
	assert_true(isnan(model->points[3].write_bytes_per_second));
}

static void fail_all(struct dump_counts *counts, enum fault fault)
{
	FOR_EACH(schedule, counts->schedules, counts->schedule_count)
		*schedule =
			(struct dump_schedule){ .missed_ns = schedule->counted_ns, .fault = fault };
}

static void test_events_that_never_ran_are_no_count(void **state)
{
	struct fake_process *rank = ADD_PROCESS(*state, plan_new(*state, 1, 4, 2));
	const struct model *model;

	fail_all(&rank->process.threads->counts, FAULT_NEVER_RAN);
	fail_all(&fake_read(rank, 0, 0, 10, 1, STEADY(0, 0))->counts, FAULT_READ_FAILED);
	model = LOAD(*state);
	assert_missing(FIGURE(model, FLOPS), "counters_busy");
	assert_missing(FIGURE(model, DRAM_BYTES), "read_failed");
	assert_missing(&model->sockets[0]->channels[0].bytes, "read_failed");
	assert_non_null(warning_of(model, "counters_busy"));
	assert_int_equal(model->point_count, 0);
}

static void test_fills_that_counted_nothing_are_no_estimate(void **state)
{
	struct plan *plan = plan_new(*state, 1, 4, 0);

	add_fills(*state, plan);
	ADD_PROCESS(*state, plan);
	assert_missing(FIGURE(LOAD(*state), DRAM_BYTES), "nothing_counted");
}

static void test_fills_stand_in_for_controllers_that_failed(void **state)
{
	struct plan *plan = plan_new(*state, 1, 4, 2);
	size_t fills = add_fills(*state, plan);
	struct fake_process *rank = ADD_PROCESS(*state, plan);
	const struct model *model;

	rank->process.threads->counts.values[fills] = 1e8;
	fail_all(&fake_read(rank, 0, 0, 10, 1, STEADY(0, 0))->counts, FAULT_NEVER_RAN);
	model = LOAD(*state);
	assert_figure(FIGURE(model, DRAM_BYTES), 6.4e9, "estimated");
	assert_reason(FIGURE(model, DRAM_BYTES), "counters_busy");
}

static void test_threads_without_descriptors_are_not_made_up(void **state)
{
	struct fake_process *rank = ADD_PROCESS(*state, plan_new(*state, 1, 4, 2));
	const struct model *model;

	rank->process.threads->counts.values[EVENT_SCALAR] = 1e9;
	for (uint32_t cpu = 1; cpu < 4; cpu++)
		fail_all(&fake_add_thread(rank, THREAD_OPENMP, cpu)->counts,
			 FAULT_DESCRIPTOR_LIMIT);
	fake_read(rank, 0, 0, 10, 4, STEADY(1e9, 0));
	model = LOAD(*state);
	assert_figure(FIGURE(model, FLOPS), 1e9, "measured");
	assert_near(FIGURE(model, FLOPS)->coverage, 0.25);
	assert_reason(FIGURE(model, FLOPS), "descriptor_limit");
	assert_int_equal(FIGURE(model, ARITHMETIC_INTENSITY)->bound, BOUND_LOWER);
	assert_int_equal(FIGURE(model->sockets[0], ARITHMETIC_INTENSITY)->bound, BOUND_LOWER);
}

static void test_the_reason_is_that_of_the_widest_gap(void **state)
{
	struct fake_process *rank = ADD_PROCESS(*state, plan_new(*state, 1, 4, 0));

	rank->process.threads->counts.schedules[GROUP_FLOPS] =
		(struct dump_schedule){ ns(9.9), ns(9.9), ns(0.1), FAULT_NEVER_RAN };
	fail_all(&fake_add_thread(rank, THREAD_OPENMP, 1)->counts, FAULT_DESCRIPTOR_LIMIT);
	assert_reason(FIGURE(LOAD(*state), FLOPS), "descriptor_limit");
}

static void test_kinds_of_core_are_not_scaled_to_each_other(void **state)
{
	struct plan *plan = plan_new(*state, 1, 4, 0);
	size_t small =
		plan_add_thread_event(*state, plan, (struct plan_event){ "c", ROLE_CYCLES, 1 });
	const struct model *model;
	struct dump_counts *counts;

	/* The small cores count cycles and no FLOPs, and had 4 of the thread's 10 s. */
	plan->groups[2].set = plan->groups[GROUP_CYCLES].set;
	counts = &ADD_PROCESS(*state, plan)->process.threads->counts;
	counts->schedules[GROUP_CYCLES] = (struct dump_schedule){ ns(6), ns(6) };
	counts->schedules[2] = (struct dump_schedule){ ns(4), ns(4) };
	counts->schedules[GROUP_FLOPS] = (struct dump_schedule){ ns(6), ns(6), ns(4) };
	counts->values[EVENT_CYCLES] = 18e9;
	counts->values[small] = 8e9;
	counts->values[EVENT_SCALAR] = 1e9;
	model = LOAD(*state);
	assert_figure(FIGURE(model, CYCLES), 26e9, "measured");
	assert_near(FIGURE(model, CYCLES)->coverage, 1);
	assert_figure(FIGURE(model, FLOPS), 1e9, "measured");
	assert_near(FIGURE(model, FLOPS)->coverage, 0.6);
	assert_near(FIGURE(model, INSTRUCTIONS)->coverage, 0.6);
}

static void test_intensity_is_of_the_nodes_that_counted_both(void **state)
{
	const struct plan *plans[] = { plan_new(*state, 1, 4, 2), plan_new(*state, 1, 4, 0) };
	const struct model *model;

	for (int i = 0; i < 2; i++) {
		struct fake_process *rank =
			ADD_PROCESS(*state, plans[i], .host = i ? "b" : "a", .rank = i, .ranks = 2);

		rank->process.threads->counts.values[EVENT_SCALAR] = 1e9;
		fake_sample(rank, 1e8, 0, 0);
		if (i == 0)
			fake_read(rank, 0, 0, 10, 1, STEADY(1e9, 0));
	}
	model = LOAD(*state);
	assert_figure(FIGURE(model, FLOPS), 2e9, "measured");
	assert_near(FIGURE(model, DRAM_BYTES)->coverage, 0.5);
	assert_figure(FIGURE(model, ARITHMETIC_INTENSITY), 0.1, "measured");
	assert_near(FIGURE(model, ARITHMETIC_INTENSITY)->coverage, 0.5);
	assert_near(model->points[5].intensity, 0.1);
}

static void test_hbm_energy_and_users_events(void **state)
{
	static const uint64_t values[] = { 1e9, UINT64_C(1500) << 32, UINT64_C(500) << 32, 7, 8 };
	struct plan *plan = plan_new(*state, 1, 4, 2);
	size_t misses =
		plan_add_thread_event(*state, plan, (struct plan_event){ "MISS", ROLE_USER, 1 });
	const struct model *model;
	struct fake_process *rank;

	plan_add_socket_event(
		*state, plan, 0,
		(struct plan_event){ "hbm", ROLE_READ_BYTES, 32, .memory = MEMORY_HBM });
	plan_add_socket_event(*state, plan, 0,
			      (struct plan_event){ "package", ROLE_PACKAGE_JOULES, 0x1p-32 });
	plan_add_socket_event(*state, plan, 0,
			      (struct plan_event){ "ram", ROLE_DRAM_JOULES, 0x1p-32 });
	for (int channel = 0; channel < 2; channel++)
		plan_add_socket_event(*state, plan, 0,
				      (struct plan_event){ "CAS:RD", ROLE_USER, 1 });
	plan->hbm_capability.quality = QUALITY_ESTIMATED;
	rank = ADD_PROCESS(*state, plan);
	rank->process.threads->counts.values[misses] = 40;
	fake_add_thread(rank, THREAD_OPENMP, 1)->counts.values[misses] = 2;
	memcpy(fake_read(rank, 0, 0, 10, 2, STEADY(1e9, 0))->counts.values + 4, values,
	       sizeof(values));
	model = LOAD(*state);
	assert_figure(FIGURE(model, DRAM_BYTES), 10e9 + 32e9, "estimated");
	assert_figure(FIGURE(model, DDR_BYTES), 10e9, "measured");
	assert_figure(FIGURE(model, HBM_BYTES_PER_SECOND), 3.2e9, "estimated");
	assert_int_equal(model->sockets[0]->channels[2].memory, MEMORY_HBM);
	assert_figure(FIGURE(model, DRAM_JOULES), 500, "measured");
	assert_figure(FIGURE(model, POWER_WATTS), 200, "measured");
	assert_int_equal(model->event_count, 2);
	assert_figure(&model->events[0].count, 15, "measured");
	assert_figure(&model->sockets[0]->events[0], 15, "measured");
	assert_figure(&model->events[1].count, 42, "measured");
	assert_near(
		model_thread_event(*model->ranks, (*model->ranks)->threads + 1, model->events + 1)
			.value,
		2);
}

static void test_idle_channels_are_normal_and_a_lopsided_socket_is_not(void **state)
{
	static const uint64_t reads[][4] = { { 1e8, 1e8, 1e4, 0 }, { 4e8, 1e8, 1e8, 1e8 } };

	for (int lopsided = 0; lopsided < 2; lopsided++) {
		const char *job = lopsided ? "lopsided" : "even";
		struct fake_process *rank =
			ADD_PROCESS(*state, plan_new(*state, 1, 4, 4), .job = job);
		struct dump_read_period *read_period = fake_read(rank, 0, 0, 10, 1, STEADY(0, 0));
		const char *warning;

		for (int channel = 0; channel < 4; channel++)
			read_period->counts.values[2 * channel] = reads[lopsided][channel];
		warning = warning_of(LOAD(*state, .job = job), "lopsided_channels");
		assert_contains(warning, lopsided ? "uncore_imc_0 carried 57.1%" : "nothing");
	}
}

static void test_threads_that_wander_give_no_socket_an_intensity(void **state)
{
	struct fake_process *rank = ADD_PROCESS(*state, plan_new(*state, 2, 4, 2));
	const struct model *model;

	rank->process.threads->socket = -1;
	rank->process.threads->counts.values[EVENT_SCALAR] = 1e9;
	rank->process.socket_cpu_ns[0] = rank->process.socket_cpu_ns[1] = ns(5);
	fake_read(rank, 0, 0, 10, 0.5, STEADY(1e9, 0));
	fake_read(rank, 1, 0, 10, 0.5, STEADY(1e9, 0));
	model = LOAD(*state);
	assert_missing(FIGURE(model->sockets[0], ARITHMETIC_INTENSITY), "unbound_threads");
	assert_figure(FIGURE(model->nodes[0], ARITHMETIC_INTENSITY), 0.05, "measured");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FIXTURE(test_rates_of_a_job_its_node_and_its_sockets),
		WITH_FIXTURE(test_a_rank_never_shows_the_controllers_count),
		WITH_FIXTURE(test_peaks_of_sockets_that_are_apart_in_time_do_not_add_up),
		WITH_FIXTURE(test_a_long_job_keeps_its_busiest_second),
		WITH_FIXTURE(test_without_counters_there_are_reasons_and_no_zeros),
		cmocka_unit_test(test_errors_add_up_and_follow_their_values),
		WITH_FIXTURE(test_a_derived_figure_is_as_weak_as_its_inputs),
		WITH_FIXTURE(test_the_estimate_is_a_lower_bound_and_its_intensity_an_upper_one),
		WITH_FIXTURE(test_events_that_never_ran_are_no_count),
		WITH_FIXTURE(test_fills_that_counted_nothing_are_no_estimate),
		WITH_FIXTURE(test_fills_stand_in_for_controllers_that_failed),
		WITH_FIXTURE(test_threads_without_descriptors_are_not_made_up),
		WITH_FIXTURE(test_the_reason_is_that_of_the_widest_gap),
		WITH_FIXTURE(test_kinds_of_core_are_not_scaled_to_each_other),
		WITH_FIXTURE(test_intensity_is_of_the_nodes_that_counted_both),
		WITH_FIXTURE(test_hbm_energy_and_users_events),
		WITH_FIXTURE(test_idle_channels_are_normal_and_a_lopsided_socket_is_not),
		WITH_FIXTURE(test_threads_that_wander_give_no_socket_an_intensity),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
