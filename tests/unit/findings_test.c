/* SPDX-License-Identifier: BSD-3-Clause */
/* The rules on a made-up job of 10 s, with the gains that docs/user/findings.md gives for them. */
#include "post/analysis/findings/findings.h"

#include "post/analysis/verdict/rules.h"
#include "tests/lib/model_checks.h"

#define ELAPSED 10.0
#define LARGE (64 << 20)

static struct model model;
static struct model_profile profile;
static struct model_node node, *nodes = &node;
static struct roofs roofs;
static struct build optimised = { "app", "/app", "main", "GNU C17 -g -O3" };

static void set_metric(enum metric metric, double value)
{
	model.metrics.of[metric] = figure_measured(value, "");
}

static void begin_job(uint32_t ranks, uint32_t threads)
{
	arena_free(&model.arena);
	node = (struct model_node){ "n0" };
	profile = (struct model_profile){ .window_seconds = ELAPSED * ranks,
					  .processes = ranks,
					  .threads = threads };
	model = (struct model){ .job = { .elapsed_seconds = ELAPSED,
					 .ranks = ranks,
					 .threads = ranks * threads,
					 .thread_slots = ranks * threads },
				.nodes = &nodes,
				.node_count = 1,
				.profile = &profile };
	roofs.job.of[ROOF_BANDWIDTH] = figure_measured(20e9, "");
	if (threads > 1) {
		set_metric(METRIC_OPENMP_SERIAL_SHARE, 0);
		set_metric(METRIC_OPENMP_IMBALANCE, 0);
	}
}

/* So many seconds of each thread of each rank. It may move when the next is added. */
static struct model_stack *spend(const char *function, enum activity_kind activity,
				 const char *callee, double seconds)
{
	struct model_frame *frame = NEW(&model.arena, struct model_frame, 1);
	struct model_stack *stack = APPEND(&model.arena, profile.stacks, profile.stack_count);
	double main = seconds * profile.processes;

	frame->place = (struct place){ function, "app.c", "/app.c", 7 };
	*stack = (struct model_stack){
		frame,	    callee,
		activity,   profile.threads > 1,
		&optimised, .spent = { main, main * (profile.threads - 1), seconds, 250 * main }
	};
	spent_add(&profile.all, &stack->spent);
	return stack;
}

static struct model_loop *loop_in(const char *function, double seconds, struct loop_facts facts)
{
	struct model_stack *stack = spend(function, ACTIVITY_OWN_CODE, NULL, seconds);
	struct model_loop *loop = NEW(&model.arena, struct model_loop, 1);

	*loop = (struct model_loop){ stack->frame->place, .build = &optimised,
				     .spent = stack->spent, .facts = facts,
				     .bytes_per_second = NAN };
	stack->loop = *APPEND(&model.arena, profile.loops, profile.loop_count) = loop;
	return loop;
}

/* Through the large array with this number. */
static struct access_stream *add_stream(struct model_loop *loop, enum access_pattern pattern,
					uint64_t array, const char *mode)
{
	struct access_stream *stream =
		APPEND(&model.arena, loop->facts.streams, loop->facts.stream_count);

	*stream = (struct access_stream){ pattern,
					  8,
					  1,
					  strchr(mode, 'r'),
					  strchr(mode, 'w'),
					  .low = array * LARGE,
					  .high = (array + 1) * LARGE,
					  .bytes = LARGE };
	loop->facts.footprint_bytes += LARGE;
	return stream;
}

static void add_region(const char *function, double calls, double seconds, double mean,
		       double longest)
{
	*APPEND(&model.arena, model.regions, model.region_count) =
		(struct model_region){ function,	REGION_OPENMP, "app.c", 7,
				       (uint64_t)calls, seconds,       1,	2,
				       function,	mean,	       longest };
}

static void expect_first(const char *kind, const char *function, double gain)
{
	struct findings findings = findings_make(&model, &roofs);

	assert_true(findings.count > 0);
	assert_string_equal(finding_kinds[findings.items->kind].name, kind);
	assert_string_equal(findings.items->place.function ?: "nowhere", function);
	assert_near(findings.items->gain, gain);
}

static void expect_none(void)
{
	assert_int_equal(findings_make(&model, &roofs).count, 0);
}

static struct model_loop *streaming_loop(const char *function, const char *first,
					 const char *second)
{
	struct model_loop *loop =
		loop_in(function, 4, (struct loop_facts){ .vector_operations = 1 });

	add_stream(loop, PATTERN_CONTIGUOUS, 1, first);
	add_stream(loop, PATTERN_CONTIGUOUS, 2, second);
	loop->bytes_per_second = 15e9;
	return loop;
}

static void memory_bound_gains_only_by_fusion(void **state)
{
	struct model_frame caller = { NULL, { "step", "app.c", "/app.c", 20 } };
	struct model_loop *first, *second;

	begin_job(1, 1);
	first = streaming_loop("update", "r", "rw");
	expect_first("memory_bound", "update", 0);
	/* Each loop makes 2.5 passes, and the fused one 3. */
	second = streaming_loop("update", "rw", "r");
	expect_first("memory_bound", "update", 0.8 * 2 / 5);
	second->place.function = "other";
	first->caller = second->caller = &caller;
	expect_first("memory_bound", "step", 0.8 * 2 / 5);
	first->bytes_per_second = second->bytes_per_second = NAN;
	expect_first("memory_bound", "step", 0.8 * 2 / 5 / 2);
	first->bytes_per_second = second->bytes_per_second = 2e9;
	expect_none();
	/* Fills can show that a loop is at the roof, but not that it is below. */
	first->bytes_are_fills = second->bytes_are_fills = true;
	expect_first("memory_bound", "step", 0.8 * 2 / 5 / 2);
	first->bytes_per_second = second->bytes_per_second = 15e9;
	expect_first("memory_bound", "step", 0.8 * 2 / 5);
}

/* Half of the reads take 60% longer: so 1.3 times half the roof's time, of which 0.3 can go. */
static void remote_memory_matters_as_far_as_memory_does(void **state)
{
	begin_job(1, 1);
	set_metric(METRIC_DRAM_BYTES_PER_SECOND, 10e9);
	set_metric(METRIC_REMOTE_SHARE, 0.5);
	expect_first("remote_memory", "nowhere", 0.5 * 0.3);
	model.functions = NEW(&model.arena, struct model_function, model.function_count = 2);
	for (int i = 0; i < 2; i++) {
		model.functions[i] = (struct model_function){ i ? "sweep" : "sum", "app", "" };
		model.functions[i].metrics.of[METRIC_DRAM_READ_BYTES] = figure_measured(1 + i, "");
	}
	expect_first("remote_memory", "sweep", 0.5 * 0.3);
	set_metric(METRIC_REMOTE_SHARE, 0.1);
	expect_none();
	set_metric(METRIC_REMOTE_SHARE, 0.5);
	set_metric(METRIC_DRAM_BYTES_PER_SECOND, 1e9);
	expect_none();
}

/* The loops' one function, which has all the time and moves so much at L2, whose roof is 100 GB/s.
 */
static void count_l2(double bytes_per_second)
{
	struct model_function *function =
		APPEND(&model.arena, model.functions, model.function_count);

	*function =
		(struct model_function){ optimised.function, optimised.object, .seconds = ELAPSED };
	function->metrics.of[METRIC_TIME_SHARE] = figure_measured(1, "");
	function->cache_bytes[CACHE_L2] = figure_measured(bytes_per_second * ELAPSED, "");
	roofs.job.of[ROOF_L2] = figure_measured(100e9, "");
}

static void a_loop_is_held_to_the_cache_that_it_uses(void **state)
{
	const struct loop_facts scalar = { .scalar_operations = 2, .number_bytes = 8 };

	begin_job(1, 1);
	loop_in("sum", ELAPSED, scalar);
	count_l2(10e9);
	expect_first("not_vectorised", "sum", 0.75);
	model.function_count = 0;
	count_l2(70e9);
	expect_first("not_vectorised", "sum", 1 - 0.7);

	begin_job(1, 1);
	for (int i = 0; i < 2; i++) {
		struct model_loop *loop = loop_in("twice", ELAPSED / 2, (struct loop_facts){});

		add_stream(loop, PATTERN_CONTIGUOUS, 1, "r")->bytes = 200e3;
		loop->facts.footprint_bytes = 200e3;
	}
	count_l2(20e9);
	expect_none();
	model.function_count = 0;
	count_l2(70e9);
	expect_first("memory_bound", "twice", 0.5);
	assert_non_null(
		strstr(findings_make(&model, &roofs).items->evidence, "70% of the L2 roof"));
}

static void strides_and_scattered_loads_matter_only_beyond_the_cache(void **state)
{
	struct access_stream *stream;

	begin_job(1, 1);
	stream = add_stream(
		loop_in("mix", 8,
			(struct loop_facts){
				.stalls = { [STALL_STRIDED] = 1, [STALL_INDIRECT] = 0.5 } }),
		PATTERN_STRIDED, 1, "r");
	stream->line_use = 0.125;
	expect_first("strided_access", "mix", 0.8 * 0.875);
	stream->pattern = PATTERN_CHASED;
	expect_first("latency_bound", "mix", 0.8 * 0.5 * 0.9);
	stream->bytes = 1e5;
	expect_none();
	stream->pattern = PATTERN_STRIDED;
	expect_none();
}

static void threads_that_fight_over_lines_or_locks(void **state)
{
	begin_job(1, 2);
	loop_in("count", 3, (struct loop_facts){ .stalls[STALL_SHARED_LINE] = 1 });
	expect_first("false_sharing", "count", 0.3 * 0.8);
	spend("score", ACTIVITY_LOCK, "GOMP_critical_start", 4);
	expect_first("lock_contention", "score", 0.4);
}

static void a_scalar_loop_gains_unless_it_is_a_recurrence(void **state)
{
	struct model_loop *loop;

	begin_job(1, 1);
	loop = loop_in("dot", 8,
		       (struct loop_facts){ .scalar_operations = 2,
					    .number_bytes = 4,
					    .dependence = DEPENDENCE_REDUCTION });
	expect_first("not_vectorised", "dot", 0.8 * 7 / 8);
	assert_contains(findings_make(&model, &roofs).items->advice, "#pragma omp simd reduction");
	loop->facts.dependence = DEPENDENCE_RECURRENCE;
	expect_none();
}

/* As in a force kernel: one long list of neighbours, and many small tables of coefficients. */
static void small_tables_do_not_make_a_loop_wait_for_memory(void **state)
{
	struct model_loop *loop;

	begin_job(1, 1);
	loop = loop_in("pairs", 8,
		       (struct loop_facts){ .scalar_operations = 12, .number_bytes = 8 });
	add_stream(loop, PATTERN_CONTIGUOUS, 1, "r");
	for (int table = 2; table < 8; table++)
		add_stream(loop, PATTERN_INDIRECT, table, "r")->bytes = 64;
	expect_first("not_vectorised", "pairs", 0.8 * 0.3 * 3 / 4);
	FOR_EACH(stream, loop->facts.streams, loop->facts.stream_count)
		*stream = (struct access_stream){ PATTERN_INDIRECT, .bytes = LARGE };
	expect_first("latency_bound", "pairs", 0);
	loop->bytes_per_second = 1e9;
	expect_first("not_vectorised", "pairs", 0.8 * 0.3 * 3 / 4);
	loop->facts.stalls[STALL_INDIRECT] = 0.5;
	expect_first("latency_bound", "pairs", 0.8 * 0.5 * 0.75);
}

static void slow_arithmetic_of_three_sorts(void **state)
{
	begin_job(1, 1);
	loop_in("decay", 3, (struct loop_facts){ .vector_operations = 2, .number_bytes = 8 });
	expect_none();
	profile.usage.met_denormals = true;
	expect_first("slow_arithmetic", "decay", 0);
	loop_in("scale", 2,
		(struct loop_facts){ .divisions = 1,
				     .has_invariant_divisor = true,
				     .stalls[STALL_DIVISION] = 1 });
	expect_first("slow_arithmetic", "scale", 0.2 * 0.9);
	spend("wall", ACTIVITY_MATH, "pow", 4);
	expect_first("slow_arithmetic", "wall", 0.4 * 0.95);
}

static void a_build_or_a_library_is_one_finding_for_all_routines(void **state)
{
	const struct build debug = { "app", "/app", "main", "", true };

	begin_job(1, 1);
	spend("a", ACTIVITY_OWN_CODE, NULL, 1)->build = &debug;
	spend("b", ACTIVITY_OWN_CODE, NULL, 2)->build = &debug;
	expect_first("unoptimised_build", "b", 0.3 * 0.88);
	loop_in("solve", 6, (struct loop_facts){ .number_bytes = 8, .is_legacy_sse = true })
		->is_in_library = true;
	profile.stacks[2].activity = ACTIVITY_LINEAR_ALGEBRA;
	profile.stacks[2].callee = "dgemm_";
	expect_first("slow_library", "solve", 0.6 * 0.9);
	/* A library that has wide kernels too does know the processor. */
	loop_in("multiply", 0.1, (struct loop_facts){ .vector_bits = 512 })->is_in_library = true;
	expect_first("unoptimised_build", "b", 0.3 * 0.88);
}

static void time_in_the_c_library_goes_to_its_caller(void **state)
{
	begin_job(1, 1);
	set_metric(METRIC_PEAK_MEMORY_BYTES, 1e10);
	spend("fill", ACTIVITY_PAGE_FAULT, NULL, 2);
	expect_none();
	set_metric(METRIC_PEAK_MEMORY_BYTES, 1e8);
	expect_first("allocation", "fill", 0.2 * 0.95);
	spend("observe", ACTIVITY_COPY, "memmove", 3);
	expect_first("needless_copies", "observe", 0.3 * 0.95);
	spend("record", ACTIVITY_IO, "fflush", 4);
	expect_first("io_bound", "record", 0.4 * 0.9);
}

static void serial_code_gains_what_the_other_threads_could_do(void **state)
{
	struct model_stack *serial;

	begin_job(1, 4);
	spend("grow", ACTIVITY_OWN_CODE, NULL, 6)->is_in_region = false;
	expect_none();
	serial = spend("absorb", ACTIVITY_OWN_CODE, NULL, 4);
	serial->is_in_region = false;
	serial->spent.other_seconds = 0;
	expect_first("serial_section", "absorb", 0.4 * 3 / 4);
}

static void forks_and_joins_are_not_imbalance(void **state)
{
	begin_job(1, 2);
	add_region("induce", 100, 8, 5, 8);
	expect_first("thread_imbalance", "induce", 0.3);
	model.regions->count = 4000000;
	expect_first("fine_grained_regions", "induce", 0.3);
	set_metric(METRIC_OPENMP_IMBALANCE, 0.375);
	assert_int_equal(verdict_reach(&model, &roofs, findings_make(&model, &roofs))->kind,
			 VERDICT_NONE);
}

static void begin_ranks(uint32_t ranks, double load_balance, double communication,
			uint64_t bytes_of_call)
{
	static const struct model_rank busiest = { .rank = 1 };
	static struct model_call call;
	static struct model_call_site site;
	double in_mpi = 1 - load_balance * communication;

	begin_job(ranks, 1);
	call = (struct model_call){
		"MPI_Send", false, 1000000, in_mpi * ELAPSED * ranks, 1000000 * bytes_of_call,
		true,	    in_mpi
	};
	model.calls = &call;
	model.call_count = 1;
	model.slowest[0] = &busiest;
	model.slowest_count = ranks > 1;
	set_metric(METRIC_RANK_LOAD_BALANCE, load_balance);
	set_metric(METRIC_RANK_COMMUNICATION_EFFICIENCY, communication);
	set_metric(METRIC_MPI_SHARE, in_mpi);
	site = (struct model_call_site){ { "trade", "", "" }, call };
	model.call_sites = &site;
	model.call_site_count = 1;
	spend("trade", ACTIVITY_MPI, "MPI_Send", in_mpi * ELAPSED);
}

static void ranks_wait_for_the_busiest_or_for_small_messages(void **state)
{
	begin_ranks(2, 0.7, 1, 8000);
	spend("even", ACTIVITY_OWN_CODE, NULL, 4);
	spend("uneven", ACTIVITY_OWN_CODE, NULL, 3)->spent.busiest_seconds = 6;
	expect_first("rank_imbalance", "uneven", 0.3);
	begin_ranks(2, 1, 0.6, 8);
	expect_first("small_messages", "trade", 0.4 * 0.95);
	model.call_site_count = 0;
	expect_first("small_messages", "nowhere", 0.4 * 0.95);
	begin_ranks(2, 1, 0.6, 8000);
	expect_none();
}

static void one_rank_and_starved_ranks_do_not_communicate(void **state)
{
	begin_ranks(1, 1, 0.6, 8);
	expect_none();
	assert_int_equal(verdict_reach(&model, &roofs, (struct findings){})->kind, VERDICT_UNKNOWN);

	begin_ranks(2, 1, 0.6, 8);
	node.crowding = (struct model_crowding){ 2, 1, true };
	spend("work", ACTIVITY_OWN_CODE, NULL, 1);
	spend("work", ACTIVITY_NO_CPU, NULL, 5);
	expect_first("oversubscribed", "work", 0.5);
	assert_int_equal(findings_make(&model, &roofs).count, 1);
	model.profile = NULL;
	expect_first("oversubscribed", "nowhere", 0.5);
	assert_int_equal(verdict_reach(&model, &roofs, findings_make(&model, &roofs))->kind,
			 VERDICT_UNKNOWN);
	model.job.core_seconds = ELAPSED;
	set_metric(METRIC_CPU_SECONDS, ELAPSED / 100);
	assert_false(job_lacks_cpus(&model));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(memory_bound_gains_only_by_fusion),
		cmocka_unit_test(remote_memory_matters_as_far_as_memory_does),
		cmocka_unit_test(a_loop_is_held_to_the_cache_that_it_uses),
		cmocka_unit_test(strides_and_scattered_loads_matter_only_beyond_the_cache),
		cmocka_unit_test(threads_that_fight_over_lines_or_locks),
		cmocka_unit_test(a_scalar_loop_gains_unless_it_is_a_recurrence),
		cmocka_unit_test(small_tables_do_not_make_a_loop_wait_for_memory),
		cmocka_unit_test(slow_arithmetic_of_three_sorts),
		cmocka_unit_test(a_build_or_a_library_is_one_finding_for_all_routines),
		cmocka_unit_test(time_in_the_c_library_goes_to_its_caller),
		cmocka_unit_test(serial_code_gains_what_the_other_threads_could_do),
		cmocka_unit_test(forks_and_joins_are_not_imbalance),
		cmocka_unit_test(ranks_wait_for_the_busiest_or_for_small_messages),
		cmocka_unit_test(one_rank_and_starved_ranks_do_not_communicate),
	};
	int failures = cmocka_run_group_tests(tests, NULL, NULL);

	arena_free(&model.arena);
	return failures;
}
