/* SPDX-License-Identifier: BSD-3-Clause */
/* Who ran, who is missing, where the time went, and how they were placed. */
#include "tests/lib/model_checks.h"

static void test_efficiencies_between_ranks(void **state)
{
	const struct plan *plan = plan_without_counters(*state, "no_pmu");
	const struct model *model;

	/* Of 10 s, they work for 2, 4, 6 and 8. */
	for (int i = 0; i < 4; i++) {
		struct fake_process *rank = ADD_PROCESS(*state, plan, .rank = i, .ranks = 4);

		fake_add_call(rank, (struct dump_call){ "MPI_Send", 5, ns(1), 100 });
		fake_add_call(rank, (struct dump_call){ "MPI_Barrier", 1, ns(7 - 2 * i), 0, true });
		rank->process.mpi_init_ns = ns(i);
	}
	model = LOAD(*state);
	assert_figure(FIGURE(model, LOAD_BALANCE), 5.0 / 8, "measured");
	assert_figure(FIGURE(model, COMMUNICATION_EFFICIENCY), 0.8, "measured");
	assert_figure(FIGURE(model, PARALLEL_EFFICIENCY), 0.5, "measured");
	assert_figure(FIGURE(model, RANK_LOAD_BALANCE), 5.0 / 8, "measured");
	assert_figure(FIGURE(model, MPI_SHARE), 0.5, "measured");
	assert_figure(FIGURE(model, MPI_INIT_SECONDS), 1.5, "measured");
	assert_figure(FIGURE(model, PEAK_MEMORY_BYTES), 4e8, "measured");
	assert_missing(FIGURE(model, OPENMP_IMBALANCE), "no_openmp");
	assert_int_equal(model->slowest[0]->rank, 3);
	assert_string_equal(model->calls[0].name, "MPI_Barrier");
	assert_near(model->calls[0].share, 0.4);
	assert_int_equal(model->calls[1].count, 20);
	assert_int_equal(model->calls[1].bytes, 400);
}

static void test_efficiencies_between_threads(void **state)
{
	struct fake_process *rank = ADD_PROCESS(*state, plan_without_counters(*state, "no_pmu"));
	struct dump_region *region = fake_add_region(rank, REGION_OPENMP, "", 8);
	struct dump_thread *worker = fake_add_thread(rank, THREAD_OPENMP, 1);
	const struct model *model;

	/* 2 s of serial code, then a region in which one thread works for 8 s and one for 4. */
	rank->process.threads->parallel_ns = worker->parallel_ns = region->longest_work_ns = ns(8);
	worker->wait_ns = ns(4);
	region->mean_work_ns = ns(6);
	fake_add_thread(rank, THREAD_OTHER, 2)->cpu_ns = 0;
	model = LOAD(*state);
	assert_int_equal(model->job.threads, 3);
	assert_int_equal(model->nodes[0]->job_cores, 2);
	assert_figure(FIGURE(model, LOAD_BALANCE), 0.7, "measured");
	assert_figure(FIGURE(model, COMMUNICATION_EFFICIENCY), 1, "measured");
	assert_figure(FIGURE(model, OPENMP_SERIAL_SHARE), 0.2, "measured");
	assert_figure(FIGURE(model, OPENMP_IMBALANCE), 0.25, "measured");
	assert_missing(FIGURE(model, MPI_SHARE), "no_mpi");
}

static struct dump_process *second_of_two_ranks(struct dump_builder *builder)
{
	const struct plan *plan = plan_new(builder, 1, 2, 0);

	ADD_PROCESS(builder, plan, .ranks = 2);
	return &ADD_PROCESS(builder, plan, .rank = 1, .ranks = 2)->process;
}

static void test_unrecorded_openmp_leaves_only_the_shares_of_ranks(void **state)
{
	const struct model *model;

	second_of_two_ranks(*state)->openmp_unrecorded = true;
	model = LOAD(*state);
	assert_missing(FIGURE(model, LOAD_BALANCE), "openmp_unrecorded");
	assert_missing(FIGURE(model, OPENMP_IMBALANCE), "openmp_unrecorded");
	assert_figure(FIGURE(model, RANK_LOAD_BALANCE), 1, "measured");
	assert_figure(FIGURE(model, MPI_SHARE), 0, "measured");
}

static void test_unrecorded_mpi_leaves_no_share_of_time(void **state)
{
	const struct model *model;

	second_of_two_ranks(*state)->mpi_unrecorded = true;
	model = LOAD(*state);
	assert_missing(FIGURE(model, PARALLEL_EFFICIENCY), "mpi_unrecorded");
	assert_missing(FIGURE(model, RANK_LOAD_BALANCE), "mpi_unrecorded");
	assert_missing(FIGURE(model, MPI_SHARE), "mpi_unrecorded");
	assert_int_equal(model->slowest_count, 0);
}

/* It works for half of its life. */
static struct dump_thread *add_passing_worker(struct fake_process *rank, double born,
					      double seconds)
{
	struct dump_thread *worker = fake_add_thread(rank, THREAD_OPENMP, 1);

	worker->born_ns = ns(born);
	worker->lifetime_ns = ns(seconds);
	worker->parallel_ns = worker->cpu_ns = ns(seconds / 2);
	return worker;
}

static void test_threads_that_follow_one_another_count_as_one(void **state)
{
	struct fake_process *rank = ADD_PROCESS(*state, plan_new(*state, 1, 2, 0));
	const struct model *model;

	/*
	 * Each thread is still exiting, for 5 ms, when the next starts. The pool of ended threads
	 * has the rest of the 10 s.
	 */
	for (int i = 0; i < 4; i++)
		add_passing_worker(rank, i * 0.995, 1);
	add_passing_worker(rank, 0, 6)->threads = 600;
	model = LOAD(*state);
	assert_int_equal(model->job.threads, 605);
	assert_near(model->job.thread_slots, 2);
	assert_figure(FIGURE(model, LOAD_BALANCE), (10 + 5) / 2.0 / 10, "measured");
	assert_null(warning_of(model, "oversubscribed"));
	assert_null(warning_of(model, "threads_share_core"));
}

static void test_brief_threads_side_by_side_count_each(void **state)
{
	struct fake_process *rank = ADD_PROCESS(*state, plan_new(*state, 1, 2, 0));
	const struct model *model;

	for (int i = 0; i < 3; i++)
		add_passing_worker(rank, 8 + i * 0.001, 2 - i * 0.001)->parallel_ns = ns(1);
	model = LOAD(*state);
	assert_near(model->job.thread_slots, 4);
	assert_figure(FIGURE(model, LOAD_BALANCE), (10 + 3) / 4.0 / 10, "measured");
	assert_contains(warning_of(model, "oversubscribed"), "4 threads");
}

static void test_programs_in_turn_do_not_wait_for_each_other(void **state)
{
	const struct plan *plan = plan_without_counters(*state, "no_pmu");
	const struct model *model;

	for (int i = 0; i < 3; i++)
		ADD_PROCESS(*state, plan, .begin = 20 * i, .seconds = 5 + i);
	model = LOAD(*state);
	assert_int_equal(model->job.ranks_expected, 3);
	assert_int_equal(model->warning_count, 0);
	assert_figure(FIGURE(model, PARALLEL_EFFICIENCY), 1, "measured");
	assert_figure(FIGURE(model, PEAK_MEMORY_BYTES), 1e8, "measured");
}

static void test_missing_and_unfinished_ranks_are_named(void **state)
{
	static const int present[] = { 0, 1, 2, 4, 8 };
	const struct plan *plan = plan_new(*state, 1, 16, 0);
	const struct model *model;

	FOR_EACH(number, present, ARRAY_SIZE(present)) {
		struct fake_process *rank = ADD_PROCESS(*state, plan, .rank = *number, .ranks = 10);

		rank->process.threads->counts.values[EVENT_SCALAR] = 1e9;
		if (*number != 0)
			rank->process.ending = *number == 4 ? ENDING_ABORT : ENDING_NONE;
	}
	model = LOAD(*state);
	assert_false(model->job.complete);
	assert_int_equal(model->job.ranks, 5);
	assert_int_equal(model->job.ranks_expected, 10);
	assert_string_equal(model->steps->missing_ranks, "3,5-7,9");
	assert_string_equal(model->steps->unfinished_ranks, "1-2,4,8");
	assert_contains(warning_of(model, "incomplete"), "Rank 4 called MPI_Abort");
	assert_figure(FIGURE(model, FLOPS), 5e9, "measured");
	assert_near(FIGURE(model, FLOPS)->coverage, 0.5);
	assert_reason(FIGURE(model, FLOPS), "missing_ranks");
}

static void test_a_long_list_of_ranks_is_cut(void **state)
{
	const struct plan *plan = plan_without_counters(*state, "no_pmu");
	const struct model *model;

	for (int i = 0; i < 100; i++)
		ADD_PROCESS(*state, plan, .rank = 10000 * i, .ranks = 1000000);
	model = LOAD(*state);
	assert_int_equal(model->job.ranks_expected, 1000000);
	assert_contains(model->steps->missing_ranks, "1-9999,10001-19999,");
	assert_contains(model->steps->missing_ranks, "9999,...");
}

static void test_exec_continues_a_process(void **state)
{
	const struct plan *plan = plan_new(*state, 1, 4, 0);
	struct fake_process *before = ADD_PROCESS(*state, plan, .seconds = 2);
	struct fake_process *after = ADD_PROCESS(*state, plan, .begin = 2, .seconds = 3);
	const struct model *model;

	before->process.ending = ENDING_EXEC;
	after->process.lineage = before->process.lineage;
	after->process.program = "/bin/second";
	before->process.threads->counts.values[EVENT_SCALAR] = 1;
	after->process.threads->counts.values[EVENT_SCALAR] = 2;
	model = LOAD(*state);
	assert_true(model->job.complete);
	assert_int_equal(model->job.ranks, 1);
	assert_int_equal(model->job.threads, 1);
	assert_string_equal(model->job.program, "second");
	assert_near(model->ranks[0]->seconds, 5);
	assert_figure(FIGURE(model, FLOPS), 3, "measured");
}

static void test_wrappers_are_no_ranks_and_spawned_worlds_are(void **state)
{
	const struct plan *plan = plan_without_counters(*state, "no_pmu");
	const struct model *model;

	ADD_PROCESS(*state, plan)->process.program = "/usr/bin/python3";
	for (int i = 0; i < 3; i++)
		ADD_PROCESS(*state, plan, .rank = i % 2, .ranks = 2);
	ADD_PROCESS(*state, plan, .ranks = 1);
	model = LOAD(*state);
	assert_string_equal(model->job.program, "solver");
	assert_int_equal(model->job.ranks, 4);
	assert_int_equal(model->job.ranks_expected, 5);
	assert_string_equal(model->steps->missing_ranks, "1");
	assert_int_equal(model->ranks[4]->rank, -1);
}

static void test_every_task_being_rank_0(void **state)
{
	const struct plan *plan = plan_without_counters(*state, "no_pmu");
	const struct model *model;

	for (int i = 0; i < 3; i++) {
		struct dump_process *process =
			&ADD_PROCESS(*state, plan, .rank = i, .ranks = 1)->process;

		process->rank = 0;
		process->task = i;
		process->tasks = 3;
	}
	model = LOAD(*state);
	assert_true(model->job.complete);
	assert_int_equal(model->warning_count, 1);
	assert_contains(warning_of(model, "every_task_rank_0"), "rank 0 of 1");
}

/* Two ranks of two threads on 2 x 4 cores, which are CPUs 0-7, and their siblings 8-15. */
static const struct model *place(struct dump_builder *builder, const char *job,
				 const char *const affinities[4])
{
	struct plan *plan = plan_new(builder, 2, 4, 0);

	plan->sockets[0].cpus = "0-3,8-11";
	plan->sockets[1].cpus = "4-7,12-15";
	for (uint64_t core = 0; core < 8; core++)
		*APPEND(&builder->arena, plan->core_of_cpu, plan->cpu_count) = core;
	for (int i = 0; i < 2; i++) {
		struct fake_process *rank =
			ADD_PROCESS(builder, plan, .job = job, .rank = i, .ranks = 2, .socket = i);

		fake_add_thread(rank, THREAD_OPENMP, 4 * i)->affinity = affinities[2 * i + 1];
		rank->process.threads->affinity = affinities[2 * i];
	}
	return LOAD(builder, .job = job);
}

static void test_mistakes_in_binding(void **state)
{
	const struct model *model = place(*state, "a", (const char *[]){ "0", "1", "4-7", "4-7" });

	assert_int_equal(model->warning_count, 0);
	assert_int_equal(model->nodes[0]->job_cores, 4);
	model = place(*state, "b", (const char *[]){ "0", "1", "4", "4" });
	assert_contains(warning_of(model, "threads_share_core"), "2 threads shared 1 core");
	assert_int_equal(model->sockets[1]->job_cores, 1);
	model = place(*state, "c", (const char *[]){ "0", "8", "4", "5" });
	assert_non_null(warning_of(model, "threads_share_core"));
	model = place(*state, "d", (const char *[]){ "0-15", "0-15", "0-15", "0-15" });
	assert_int_equal(model->warning_count, 1);
	assert_contains(warning_of(model, "unbound_ranks"), "2 of 2 ranks");
}

static void test_many_nodes_do_not_repeat_a_warning_and_outliers_are_found(void **state)
{
	const struct plan *plan = plan_new(*state, 1, 4, 2);
	struct dump_builder *builder = *state;
	const struct model *model;

	for (int i = 0; i < 12; i++)
		fake_read(ADD_PROCESS(builder, plan, .host = FORMAT(&builder->arena, "n%d", i),
				      .rank = i, .ranks = 12),
			  0, 0, 10, 2, STEADY(i == 10 ? 1e9 : 4e9, 0));
	model = LOAD(builder);
	assert_int_equal(model->warning_count, 3);
	assert_contains(model->warnings[2].message, "9 more");
	assert_string_equal(model->nodes[2]->host, "n2");
	assert_int_equal(model->outlier_count, 1);
	assert_string_equal(model->outliers[0]->node->host, "n10");
}

static void test_two_sockets_that_differ_are_no_outliers(void **state)
{
	const struct plan *plan = plan_new(*state, 2, 4, 2);
	const struct model *model;

	for (uint32_t i = 0; i < 2; i++)
		fake_read(ADD_PROCESS(*state, plan, .rank = (int)i, .ranks = 2, .socket = i), i, 0,
			  10, 1, STEADY(i ? 1e9 : 9e9, 0));
	model = LOAD(*state);
	assert_near(model->median_socket_bytes_per_second, 5e9);
	assert_int_equal(model->outlier_count, 0);
}

static void test_skewed_clocks_give_no_wrong_rate(void **state)
{
	static const double skews[] = { 0, 0.7, -3600 };
	const struct plan *plan = plan_new(*state, 1, 4, 2);
	const struct model *model;

	for (int i = 0; i < 3; i++)
		fake_read(ADD_PROCESS(*state, plan, .host = (const char *[]){ "a", "b", "c" }[i],
				      .rank = i, .ranks = 3, .skew = skews[i]),
			  0, 0, 10, 1, STEADY(1e9, 0));
	/* By the next step, the clock of one has been set back by a day. */
	fake_read(ADD_PROCESS(*state, plan, .host = "b", .step = "1", .begin = 10, .skew = -86400),
		  0, 10, 20, 1, STEADY(3e9, 0));
	model = LOAD(*state);
	assert_near(model->job.elapsed_seconds, 20);
	assert_within(model->job.begin_time, EPOCH_SECONDS, 0);
	assert_figure(FIGURE(model, DRAM_BYTES_PER_SECOND), 3e9, "measured");
	assert_figure(FIGURE(model, PEAK_DRAM_BYTES_PER_SECOND), 3e9, "measured");
	assert_contains(warning_of(model, "clock_skew"), "clock of c");
}

static void test_a_requeued_job_gives_no_wrong_rate(void **state)
{
	const struct plan *plan = plan_new(*state, 1, 4, 2);

	/* It runs again after a reboot, and then on a node whose clock is behind. */
	for (uint32_t run = 0; run < 3; run++) {
		struct fake_process *rank =
			ADD_PROCESS(*state, plan, .host = run < 2 ? "a" : "b", .ranks = 1,
				    .restarts = run, .skew = run == 1 ? 500 : 0);

		rank->process.boot = run;
		rank->process.ending = run < 2 ? ENDING_NONE : ENDING_COMPLETE;
		fake_read(rank, 0, 0, 10, 1, STEADY(1e9, 0));
	}
	assert_true(LOAD(*state)->job.complete);
	assert_near(LOAD(*state)->job.elapsed_seconds, 30);
	assert_figure(FIGURE(LOAD(*state), DRAM_BYTES_PER_SECOND), 1e9, "measured");
	assert_contains(warning_of(LOAD(*state), "requeued"), "2 times");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FIXTURE(test_efficiencies_between_ranks),
		WITH_FIXTURE(test_efficiencies_between_threads),
		WITH_FIXTURE(test_unrecorded_openmp_leaves_only_the_shares_of_ranks),
		WITH_FIXTURE(test_unrecorded_mpi_leaves_no_share_of_time),
		WITH_FIXTURE(test_threads_that_follow_one_another_count_as_one),
		WITH_FIXTURE(test_brief_threads_side_by_side_count_each),
		WITH_FIXTURE(test_programs_in_turn_do_not_wait_for_each_other),
		WITH_FIXTURE(test_missing_and_unfinished_ranks_are_named),
		WITH_FIXTURE(test_a_long_list_of_ranks_is_cut),
		WITH_FIXTURE(test_exec_continues_a_process),
		WITH_FIXTURE(test_wrappers_are_no_ranks_and_spawned_worlds_are),
		WITH_FIXTURE(test_every_task_being_rank_0),
		WITH_FIXTURE(test_mistakes_in_binding),
		WITH_FIXTURE(test_many_nodes_do_not_repeat_a_warning_and_outliers_are_found),
		WITH_FIXTURE(test_two_sockets_that_differ_are_no_outliers),
		WITH_FIXTURE(test_skewed_clocks_give_no_wrong_rate),
		WITH_FIXTURE(test_a_requeued_job_gives_no_wrong_rate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
