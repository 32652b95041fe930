/* SPDX-License-Identifier: BSD-3-Clause */
#include <linux/perf_event.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>

#include "post/audit/audit.h"
#include "post/calibrate/store.h"
#include "post/commands/calibrate_print.h"
#include "preload/common/counters/open.h"
#include "tests/lib/unit.h"

#define MIB (UINT64_C(1) << 20)

static void streams_do_the_work_that_they_claim(void **state)
{
	enum {
		COUNT = 3 * STREAM_GRAIN / sizeof(double),
		BYTES = COUNT * sizeof(double)
	};
	static double values[COUNT + 1] __attribute__((aligned(STREAM_GRAIN)));

	for (const struct kernel_set *const *set = kernel_sets; *set; set++) {
		if (!(*set)->runs_here())
			continue;
		for (int i = 0; i <= COUNT; i++)
			values[i] = i;
		assert_int_equal((*set)->streams[STREAM_LOAD](values, BYTES), BYTES);
		assert_int_equal((*set)->streams[STREAM_UPDATE](values, BYTES), 2 * BYTES);
		assert_int_equal((*set)->streams[STREAM_AXPY](values, BYTES), 3 * BYTES / 2);
		for (int i = 0, half = COUNT / 2; i < COUNT; i++)
			assert_true(values[i] == (i < half ? -i - 0.5 * (i + half) : -i));
		assert_true(values[COUNT] == COUNT);
	}
}

static void cpus_are_one_to_a_core_and_spread(void **state)
{
	/* Two sockets of six cores; CPU n + 12 is the second thread of CPU n. */
	struct plan_socket sockets[] = { { 0, "0-5,12-17", 6 }, { 7, "6-11,18-23", 6 } };
	const unsigned int expected[] = { 6, 10, 8, 7, 23, 9 };
	uint64_t core_of_cpu[24];
	struct plan plan = {
		.sockets = sockets, .socket_count = 2, .core_of_cpu = core_of_cpu, .cpu_count = 24
	};
	AUTO_ARENA struct arena arena = {};
	struct cpulist allowed;
	struct socket_cores cores;

	for (int cpu = 0; cpu < 24; cpu++)
		core_of_cpu[cpu] = cpu % 12;
	cpulist_parse(&allowed, "0-3,6-10,12-15,18-23");
	cores = machine_find_cores(&plan, &allowed, &arena);
	assert_int_equal(cores.count, 6);
	assert_memory_equal(cores.cpus, expected, sizeof(expected));
	assert_int_equal(cpulist_count(&cores.socket_cpus), 12);
}

static void memory_outgrows_any_cache(void **state)
{
	assert_int_equal(measure_ample_bytes(0), 1024 * MIB);
	assert_int_equal(measure_ample_bytes(128 * MIB), 2048 * MIB);
	assert_int_equal(measure_ample_bytes(480 * MIB), 4096 * MIB);
	assert_int_equal(measure_ample_bytes(1152 * MIB), 4608 * MIB);
}

static void cores_double_up_to_the_socket(void **state)
{
	const uint32_t steps[] = { 0, 1, 2, 4, 8, 16, 18, 0 };

	for (size_t i = 1; i < ARRAY_SIZE(steps); i++)
		assert_int_equal(measure_next_cores(steps[i - 1], 18), steps[i]);
}

static void rates_are_interpolated_and_never_fall(void **state)
{
	struct calibration_point points[] = { { 1, { 10 }, { 5 } },
					      { 4, { 40 }, { 20 } },
					      { 8, { 36 }, { 32 } } };
	struct calibration calibration = { .points = points, .point_count = 3 };
	const double bandwidths[] = { 10, 20, 30, 40, 40, 40, 40, 40 };
	const double peaks[] = { 5, 10, 15, 20, 23, 26, 29, 32 };

	for (uint32_t cores = 1; cores <= 8; cores++) {
		struct calibration_point at = calibration_at(&calibration, cores);

		assert_true(fabs(calibration_bandwidth(&at) - bandwidths[cores - 1]) < 1e-9);
		assert_true(fabs(at.peaks[0] - peaks[cores - 1]) < 1e-9);
	}
}

static void the_best_calibration_is_picked(void **state)
{
	const struct node_kind kind = { "Xeon", 2, 8 }, other = { "Xeon", 1, 8 };
	struct calibration_point few = { 2 }, all = { 8 };
	struct stored items[] = {
		{ { kind, "a", .busy = true, .points = &all, .point_count = 1 } },
		{ { kind, "a", .points = &few, .point_count = 1 } },
		{ { kind, "b", .points = &all, .point_count = 1 } },
		{ { kind, "c", .points = &all, .point_count = 1 } },
	};
	struct store partial = { items, 2 }, whole = { items, 4 };
	AUTO_ARENA struct arena arena = {};

	assert_ptr_equal(store_pick(&partial, &kind, "z", 2), &items[1]);
	assert_ptr_equal(store_pick(&partial, &kind, "z", 3), &items[0]);
	assert_ptr_equal(store_pick(&whole, &kind, "z", 2), &items[2]);
	assert_ptr_equal(store_pick(&whole, &kind, "a", 8), &items[2]);
	assert_ptr_equal(store_pick(&whole, &kind, "c", 8), &items[3]);
	assert_null(store_pick(&whole, &other, "a", 1));

	assert_string_equal(store_file_name(&items[0].calibration, &arena), "xeon-2x8.busy.json");
	assert_string_equal(store_file_name(&items[1].calibration, &arena), "xeon-2x8.only-2.json");
	assert_string_equal(store_file_name(&items[2].calibration, &arena), "xeon-2x8.json");
}

static void a_roof_that_wavers_is_doubted(void **state)
{
	struct calibration_point low = { 8, { 26e9 } }, near = { 8, { 30e9 } },
				 high = { 8, { 51e9 } };
	struct calibration before = { { "Xeon", 2, 8 },	 "n1",		 "2026-01-02T03:04:05Z",
				      .kernels = "avx2", .points = &low, .point_count = 1 };
	struct calibration_run run = { .calibration = before, .conditions.steadiness = 0.9 };
	AUTO_ARENA struct arena arena = {};

	assert_null(calibration_doubt(&run, &arena));
	run.replaced = &before;
	before.points = &near;
	assert_null(calibration_doubt(&run, &arena));
	before.points = &high;
	assert_non_null(strstr(calibration_doubt(&run, &arena),
			       "26.0 GB/s now, and was 51.0 GB/s on n1 on 2026-01-02."));
	before.kernels = "portable";
	assert_null(calibration_doubt(&run, &arena));
	run.conditions.steadiness = 0.6;
	assert_non_null(strstr(calibration_doubt(&run, &arena), "at most 60% of its best"));
}

static void counts_are_judged_by_what_the_table_claims(void **state)
{
	static const struct {
		enum audit_subject subject;
		enum quality quality;
		enum bound bound;
		bool counts_others;
		double ratio;
		enum audit_result result;
	} cases[] = {
		{ AUDIT_FLOPS, QUALITY_MEASURED, BOUND_NONE, false, 1.03, AUDIT_PASSED },
		{ AUDIT_FLOPS, QUALITY_SCALED, BOUND_NONE, false, 0.9, AUDIT_FAILED },
		{ AUDIT_FLOPS, QUALITY_ESTIMATED, BOUND_UPPER, false, 1.2, AUDIT_PASSED },
		{ AUDIT_FLOPS, QUALITY_ESTIMATED, BOUND_UPPER, false, 2, AUDIT_FAILED },
		{ AUDIT_FLOPS, QUALITY_ESTIMATED, BOUND_LOWER, false, 0.5, AUDIT_FAILED },
		{ AUDIT_BYTES, QUALITY_MEASURED, BOUND_NONE, false, 1.1, AUDIT_PASSED },
		{ AUDIT_BYTES, QUALITY_MEASURED, BOUND_NONE, false, 2, AUDIT_FAILED },
		{ AUDIT_BYTES, QUALITY_MEASURED, BOUND_NONE, true, 2, AUDIT_UNCLEAR },
		{ AUDIT_BYTES, QUALITY_MEASURED, BOUND_NONE, true, 0.5, AUDIT_FAILED },
		{ AUDIT_BYTES, QUALITY_UNAVAILABLE, BOUND_NONE, false, 0, AUDIT_UNCLEAR },
		{ AUDIT_BYTES, QUALITY_ESTIMATED, BOUND_LOWER, false, 0.5, AUDIT_FAILED },
		{ AUDIT_BYTES, QUALITY_ESTIMATED, BOUND_UPPER, false, 2, AUDIT_PASSED },
		{ AUDIT_BYTES, QUALITY_ESTIMATED, BOUND_UPPER, false, 4, AUDIT_FAILED },
		{ AUDIT_FILLS, QUALITY_ESTIMATED, BOUND_LOWER, false, 0.4, AUDIT_PASSED },
		{ AUDIT_FILLS, QUALITY_ESTIMATED, BOUND_LOWER, false, 0, AUDIT_FAILED },
		{ AUDIT_FILLS, QUALITY_ESTIMATED, BOUND_LOWER, false, 2, AUDIT_FAILED },
	};

	FOR_EACH(one, cases, ARRAY_SIZE(cases)) {
		struct figure counted = { one->ratio, 1, one->quality, one->bound };

		assert_int_equal(audit_judge(one->subject, &counted, 1, one->counts_others),
				 one->result);
	}
}

/* The last of twelve channels, of which the first so many count 100 and the rest nothing. */
static enum audit_result judge_last_channel(size_t full, double last, double known_work)
{
	double counts[12] = { [11] = last };
	struct channel_standard standard;

	FOR_EACH(count, counts, full)
		*count = 100;
	standard = audit_measure_channels(counts, ARRAY_SIZE(counts));
	standard.ratio = (100 * (double)full + last) / known_work;
	standard.is_even = true;
	return audit_judge_channel(&standard, last);
}

static void a_dead_channel_is_told_from_an_empty_one(void **state)
{
	assert_int_equal(judge_last_channel(11, 100, 1200), AUDIT_PASSED);
	assert_int_equal(judge_last_channel(11, 0, 1200), AUDIT_FAILED);
	assert_int_equal(judge_last_channel(11, 50, 1200), AUDIT_FAILED);
	assert_int_equal(judge_last_channel(11, 200, 1200), AUDIT_FAILED);
	assert_int_equal(judge_last_channel(6, 0, 1200), AUDIT_FAILED);
	/* Four slots are empty; one has a smaller module. */
	assert_int_equal(judge_last_channel(8, 0, 800), AUDIT_PASSED);
	assert_int_equal(judge_last_channel(11, 50, 1150), AUDIT_PASSED);
	/* Others' traffic hides the total. */
	assert_int_equal(judge_last_channel(8, 0, 400), AUDIT_UNCLEAR);
	assert_int_equal(judge_last_channel(11, 0, 400), AUDIT_FAILED);
	assert_int_equal(judge_last_channel(11, NAN, 1200), AUDIT_UNCLEAR);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(streams_do_the_work_that_they_claim),
		cmocka_unit_test(cpus_are_one_to_a_core_and_spread),
		cmocka_unit_test(memory_outgrows_any_cache),
		cmocka_unit_test(cores_double_up_to_the_socket),
		cmocka_unit_test(rates_are_interpolated_and_never_fall),
		cmocka_unit_test(the_best_calibration_is_picked),
		cmocka_unit_test(a_roof_that_wavers_is_doubted),
		cmocka_unit_test(counts_are_judged_by_what_the_table_claims),
		cmocka_unit_test(a_dead_channel_is_told_from_an_empty_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
