/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Jobs on one node of two sockets with 8 cores each. A socket's roofs are 10 GB/s a core up to
 * 40 GB/s (half of that for reads alone), and 16 GFLOP/s a core: 2 in scalar code, 32 in single.
 */
#include <math.h>

#include "post/analysis/verdict/rules.h"
#include "post/calibrate/calibration.h"
#include "post/model/verdict.h"
#include "preload/common/base/text.h"
#include "tests/lib/unit.h"

static char store_path[] = "/tmp/verdict_test.XXXXXX";
static struct plan_socket plan_sockets[] = { { .cores = 8 }, { .id = 1, .cores = 8 } };

static struct plan plan;
static struct model_socket sockets[2], *socket_list[] = { &sockets[0], &sockets[1] };
static struct model_node node, *node_list[] = { &node };
static struct model model;
static struct roof_request request;
static const struct roofs *roofs;
static const struct verdict *verdict;

static void store_calibration(size_t point_count, bool busy)
{
	struct calibration_point points[] = {
		{ 1, { 5e9, 10e9, 9e9 }, { 16e9, 2e9, 32e9, 2e9 } },
		{ 4, { 20e9, 40e9, 36e9 }, { 64e9, 8e9, 128e9, 8e9 } },
		{ 8, { 40e9, 40e9, 36e9 }, { 128e9, 16e9, 256e9, 16e9 } },
	};
	json_t *json = calibration_to_json(&(struct calibration){ { "Paper", 2, 8 },
								  "n9",
								  "2026-01-01",
								  "0",
								  "portable",
								  1,
								  busy,
								  points,
								  point_count });

	assert_int_equal(json_dump_file(json, store_path, 0), 0);
	json_decref(json);
}

static struct figure *set(enum metric metric, double value)
{
	model.metrics.of[metric] = figure_measured(value, "paper");
	return &model.metrics.of[metric];
}

/* One second on all 16 cores, whose roofs are 80 GB/s and 256 GFLOP/s, well below both. */
static int make_job(void **state)
{
	plan = (struct plan){ .processor = "Paper", .sockets = plan_sockets, .socket_count = 2 };
	node = (struct model_node){ "n1", &plan, .job_cores = 16, .sockets = socket_list,
				    .socket_count = 2 };
	for (uint32_t i = 0; i < 2; i++)
		sockets[i] = (struct model_socket){ &node, i, 8, 8, .job_share = 1 };
	model = (struct model){
		.job = { .core_seconds = 16, .ranks = 2, .thread_slots = 16 },
		.nodes = node_list,
		.node_count = 1,
		.sockets = socket_list,
		.socket_count = 2,
	};
	request = (struct roof_request){ store_path };
	set(METRIC_CPU_SECONDS, 16);
	set(METRIC_DRAM_BYTES_PER_SECOND, 8e9);
	set(METRIC_FLOPS, 1e9);
	set(METRIC_FLOPS_PER_SECOND, 1e9);
	store_calibration(3, false);
	return 0;
}

static int free_job(void **state)
{
	arena_free(&model.arena);
	return 0;
}

#define EXPECT(expected_kind, part)                                              \
	do {                                                                     \
		roofs = roofs_find(&model, &request);                            \
		verdict = verdict_reach(&model, roofs, (struct findings){});     \
		assert_string_equal(verdict_name(verdict->kind), expected_kind); \
		if (!strstr(verdict->sentence, part))                            \
			fail_msg("%s", verdict->sentence);                       \
	} while (0)

static void roofs_are_scaled_socket_by_socket(void **state)
{
	sockets[1].job_cores = 2;
	roofs = roofs_find(&model, &request);
	assert_int_equal(roofs->job.cores, 10);
	assert_true(fabs(roofs->job.of[ROOF_BANDWIDTH].value - 60e9) < 1);
	assert_true(fabs(roofs->job.compute.value - 160e9) < 1);
	assert_true(fabs(roofs->sockets[1].of[ROOF_BANDWIDTH].value - 20e9) < 1);

	/* Half of the FLOPs at 160 and half at 320. */
	set(METRIC_SINGLE_SHARE, 0.5);
	assert_true(fabs(roofs_find(&model, &request)->job.compute.value - 640e9 / 3) < 1);
}

static void no_roof_is_guessed(void **state)
{
	set(METRIC_DRAM_BYTES_PER_SECOND, 79e9);
	plan.processor = "Other";
	EXPECT("unknown", "no roof to hold 79.0 GB/s against");
	assert_non_null(strstr(roofs->origin, "dramtally calibrate"));
	assert_non_null(strstr(verdict->advice[0].text, "dramtally calibrate"));

	plan.processor = "Paper";
	store_calibration(2, false);
	EXPECT("unknown", "no roof");
	assert_non_null(strstr(roofs->origin, "only 4 cores"));
	sockets[0].job_cores = sockets[1].job_cores = 4;
	EXPECT("memory", "99% of the 80.0 GB/s");
}

static void flags_come_before_calibrations(void **state)
{
	request.gigabytes_per_second = 10;
	EXPECT("memory", "8.00 GB/s is 80% of the 10.0 GB/s");
	assert_true(roofs->sockets[0].of[ROOF_BANDWIDTH].value == 5e9);
	assert_true(roofs->job.compute.value == 256e9);
	assert_int_equal(model.warning_count, 0);

	request.gigabytes_per_second = 4;
	EXPECT("memory", "200%");
	assert_string_equal(model.warnings[0].code, "above_roof");
}

static void memory_binds_at_its_threshold(void **state)
{
	set(METRIC_DRAM_BYTES, 47e9);
	set(METRIC_DRAM_BYTES_PER_SECOND, 47e9);
	EXPECT("memory", "59% of the 80.0 GB/s memory roof, and no other limit is near");
	set(METRIC_RANK_LOAD_BALANCE, 0.7);
	EXPECT("imbalance", "");
	set(METRIC_RANK_LOAD_BALANCE, 1);
	set(METRIC_DRAM_BYTES_PER_SECOND, 31e9);
	EXPECT("none", "39% of the memory roof");
	set(METRIC_DRAM_BYTES_PER_SECOND, 49e9);
	set(METRIC_ARITHMETIC_INTENSITY, 0.125);
	EXPECT("memory", "49.0 GB/s is 61% of the 80.0 GB/s memory roof.");
	assert_int_equal(verdict->advice[0].metric, METRIC_ARITHMETIC_INTENSITY);
	assert_non_null(strstr(verdict->advice[0].text, "meet at 3.2"));
}

static void reads_alone_have_a_lower_roof(void **state)
{
	sockets[0].job_cores = sockets[1].job_cores = 1;
	set(METRIC_DRAM_BYTES, 8e9);
	set(METRIC_DRAM_READ_BYTES, 8e9);
	EXPECT("memory", "80% of the 10.0 GB/s that these cores can read");
}

static void one_full_socket_binds(void **state)
{
	set(METRIC_DRAM_BYTES_PER_SECOND, 38e9);
	sockets[1].metrics.of[METRIC_DRAM_BYTES_PER_SECOND] = figure_measured(38e9, "paper");
	EXPECT("memory", "socket 1 of n1 at 95%");
	assert_non_null(strstr(verdict->advice[0].text, "unevenly"));

	set(METRIC_DRAM_BYTES_PER_SECOND, 0.38e9);
	sockets[1].shared = true;
	sockets[1].job_share = 0.01;
	set(METRIC_FLOPS_PER_SECOND, 200e9);
	EXPECT("compute", "78%");
}

static void a_lower_bound_confirms_but_never_rules_out(void **state)
{
	struct figure *bandwidth = set(METRIC_DRAM_BYTES_PER_SECOND, 60e9);

	bandwidth->quality = QUALITY_ESTIMATED;
	bandwidth->bound = BOUND_LOWER;
	EXPECT("memory", "at least 60.0 GB/s");
	bandwidth->value = 1e6;
	set(METRIC_FLOPS_PER_SECOND, 30e9);
	set(METRIC_FLOPS, 1e12);
	EXPECT("unknown", "only a part of the memory traffic");
	assert_non_null(strstr(verdict->advice[0].text, "only as 1.00 MB/s or more:"));
	set(METRIC_FLOPS_PER_SECOND, 200e9);
	EXPECT("compute", "memory is not ruled out");

	set(METRIC_FLOPS_PER_SECOND, 30e9);
	set(METRIC_DRAM_BYTES_PER_SECOND, 1e6)->coverage = 0.5;
	EXPECT("unknown", "only a part");
}

static void an_upper_bound_confirms_nothing(void **state)
{
	set(METRIC_FLOPS_PER_SECOND, 200e9)->bound = BOUND_UPPER;
	EXPECT("unknown", "may be too high");
}

static void a_vague_estimate_confirms_nothing(void **state)
{
	struct figure *bandwidth = set(METRIC_DRAM_BYTES_PER_SECOND, 60e9);

	bandwidth->has_error = true;
	bandwidth->error = 6e9;
	EXPECT("memory", "60.0 GB/s");
	bandwidth->error = 50e9;
	EXPECT("unknown", "memory may or may not be the limit");
}

static void what_is_unavailable_decides_nothing(void **state)
{
	set(METRIC_DRAM_BYTES_PER_SECOND, 79e9)->quality = QUALITY_UNAVAILABLE;
	set(METRIC_FLOPS_PER_SECOND, 250e9)->quality = QUALITY_UNAVAILABLE;
	set(METRIC_RANK_LOAD_BALANCE, 0)->quality = QUALITY_UNAVAILABLE;
	set(METRIC_INSTRUCTIONS_PER_CYCLE, 4);
	EXPECT("unknown", "neither memory traffic nor FLOPs");
	assert_non_null(strstr(verdict->advice[0].text, "dramtally simulate"));
}

static void weak_figures_are_named(void **state)
{
	set(METRIC_DRAM_BYTES_PER_SECOND, 70e9)->quality = QUALITY_SIMULATED;
	EXPECT("memory", "simulated");
	assert_int_equal(verdict->quality, QUALITY_SIMULATED);

	set(METRIC_DRAM_BYTES_PER_SECOND, 70e9);
	store_calibration(3, true);
	EXPECT("memory", "estimated");
	assert_non_null(strstr(roofs->origin, "busy"));
}

static void compute_binds_in_three_ways(void **state)
{
	set(METRIC_FLOPS_PER_SECOND, 192e9);
	EXPECT("compute", "192 GFLOP/s is 75% of the 256 GFLOP/s compute roof.");

	set(METRIC_FLOPS_PER_SECOND, 24e9);
	EXPECT("none", "9.4% of the compute roof");
	set(METRIC_SCALAR_SHARE, 1);
	EXPECT("compute", "75% of the 32.0 GFLOP/s roof for scalar code");
	assert_int_equal(verdict->advice[0].metric, METRIC_SCALAR_SHARE);

	set(METRIC_FLOPS_PER_SECOND, 5e9);
	set(METRIC_DRAM_BYTES_PER_SECOND, 0);
	EXPECT("compute", "only 0.0% of the memory roof");
	set(METRIC_CPU_SECONDS, 4);
	EXPECT("none", "ran for only 25%");
}

static void the_greatest_loss_binds(void **state)
{
	set(METRIC_MPI_SHARE, 0.3);
	set(METRIC_RANK_COMMUNICATION_EFFICIENCY, 0.8);
	EXPECT("none", "");
	set(METRIC_RANK_COMMUNICATION_EFFICIENCY, 0.7);
	EXPECT("communication", "30%");
	/* Of 100 s, the busiest rank works for 70 and the mean one for 45.5, and then for 38.5. */
	set(METRIC_RANK_LOAD_BALANCE, 0.65);
	EXPECT("communication", "30%");
	set(METRIC_RANK_LOAD_BALANCE, 0.55);
	EXPECT("imbalance", "only 55% of the busiest rank's work");
	set(METRIC_OPENMP_IMBALANCE, 0.4);
	EXPECT("imbalance", "only 55%");
	set(METRIC_OPENMP_IMBALANCE, 0.6);
	EXPECT("imbalance", "threads spend 60%");
	/* Seven of eight threads are idle. */
	set(METRIC_OPENMP_SERIAL_SHARE, 0.8);
	EXPECT("serial", "idles 70%");
	assert_int_equal(verdict->advice_count, 3);
	assert_int_equal(verdict->advice[0].metric, METRIC_OPENMP_SERIAL_SHARE);
	assert_int_equal(verdict->advice[1].metric, METRIC_RANK_LOAD_BALANCE);
	assert_int_equal(verdict->advice[2].metric, METRIC_MPI_SHARE);
}

static void advice_names_what_no_verdict_covers(void **state)
{
	set(METRIC_OPENMP_IMBALANCE, 0.05);
	set(METRIC_PARALLEL_EFFICIENCY, 0.5);
	EXPECT("none", "");
	assert_int_equal(verdict->advice[1].metric, METRIC_PARALLEL_EFFICIENCY);

	/* A tenth of the roof, in an eighth of the time. */
	set(METRIC_DRAM_BYTES, 8e9);
	set(METRIC_CPU_SECONDS, 2);
	EXPECT("none", "ran for only");
	assert_int_equal(verdict->advice[0].metric, METRIC_CPU_SECONDS);
	assert_non_null(strstr(verdict->advice[1].text, "memory is the next limit"));
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, make_job, free_job)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(roofs_are_scaled_socket_by_socket),
		CASE(no_roof_is_guessed),
		CASE(flags_come_before_calibrations),
		CASE(memory_binds_at_its_threshold),
		CASE(reads_alone_have_a_lower_roof),
		CASE(one_full_socket_binds),
		CASE(a_lower_bound_confirms_but_never_rules_out),
		CASE(an_upper_bound_confirms_nothing),
		CASE(a_vague_estimate_confirms_nothing),
		CASE(what_is_unavailable_decides_nothing),
		CASE(weak_figures_are_named),
		CASE(compute_binds_in_three_ways),
		CASE(the_greatest_loss_binds),
		CASE(advice_names_what_no_verdict_covers),
	};
	AUTO_CLOSE int fd = mkstemp(store_path);
	int failures = cmocka_run_group_tests(tests, NULL, NULL);

	unlink(store_path);
	return fd < 0 || failures;
}
