/* SPDX-License-Identifier: BSD-3-Clause */
/* Comparing repeated runs: noise, gates, and which places are the same. */
#include "post/analysis/runs/compare.h"
#include "post/analysis/runs/gates.h"
#include "post/analysis/runs/noise.h"
#include "post/analysis/runs/places.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "tests/lib/unit.h"

#define REPEATS 5
#define FUNCTIONS 20
#define TRIALS 1000

/*
 * The standard deviations that tests/bench/runs.bench has found on a shared virtual machine,
 * rounded up: of a whole run, and of a function beyond that. One run in ten is disturbed far more.
 */
#define RUN_NOISE 0.035
#define FUNCTION_NOISE 0.02
#define DISTURBANCE 0.1
#define SAMPLE_SECONDS 0.008

static struct arena arena;
static unsigned short seed[3] = { 19, 20, 21 };

static int free_arena(void **state)
{
	arena_free(&arena);
	return 0;
}

static struct scatter scatter_of(const double *values, size_t count)
{
	struct scatter scatter = {};

	FOR_EACH(value, values, count)
		scatter_add(&scatter, *value);
	return scatter;
}

#define SCATTER(...) \
	scatter_of((double[]){ __VA_ARGS__ }, sizeof((double[]){ __VA_ARGS__ }) / sizeof(double))

/* The quantiles are those of any table of Student's t. */
static void the_noise_is_students(void **state)
{
	struct scatter five = SCATTER(1, 2, 3, 4, 5), two = SCATTER(1, 3);

	assert_float_equal(noise_of_difference(five, five, 0, 0.05), 2.306, 0.001);
	assert_float_equal(noise_of_difference(five, five, 0, 0.01), 3.355, 0.001);
	assert_float_equal(noise_of_difference(two, SCATTER(7), 0, 0.05), 12.706 * sqrt(3), 0.01);
	assert_float_equal(noise_of_difference(SCATTER(7), SCATTER(1, 2, 3, 4), 0, 0.05),
			   3.182 * sqrt(5.0 / 3 * 1.25), 0.001);
	assert_float_equal(noise_of_difference(five, SCATTER(2, 2, 2), 0, 0.05), 2.776 * sqrt(0.5),
			   0.001);
	assert_float_equal(noise_of_difference(SCATTER(2, 2), SCATTER(2, 2), 1, 0.05), 4.303,
			   0.001);
	assert_true(isnan(noise_of_difference(SCATTER(1), SCATTER(2), 0, 0.05)));
}

static struct model *new_model(double seconds)
{
	static struct model_step step = { .command = "app", .build_id = "" };
	static struct model_node node = { .processor = "" }, *nodes[] = { &node };
	struct model *model = NEW(&arena, struct model, 1);

	model->job = (struct model_job){ .id = "1",
					 .program = "app",
					 .busiest_step = &step,
					 .complete = true,
					 .elapsed_seconds = seconds };
	model->nodes = nodes;
	return model;
}

static double normal(void)
{
	return sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));
}

/* 5 s, of which the first function has a third, and each further one a third of what is left. */
static struct report noisy_run(double slowdown_of_first)
{
	double speed =
		1 + RUN_NOISE * normal() + (erand48(seed) < 0.1) * DISTURBANCE * erand48(seed);
	struct model *model = new_model(0);

	model->functions = NEW(&arena, struct model_function, FUNCTIONS);
	for (int i = 0; i < FUNCTIONS; i++) {
		double share = pow(2.0 / 3, i) / 3;
		double seconds = 5 * share * speed * (1 + FUNCTION_NOISE * normal()) *
				 (i ? 1 : slowdown_of_first);
		double samples = seconds / SAMPLE_SECONDS;

		model->job.elapsed_seconds += seconds;
		samples = round(samples + sqrt(samples * (1 - share)) * normal());
		if (samples > 0)
			model->functions[model->function_count++] =
				(struct model_function){ FORMAT(&arena, "f%d", i), "app",
							 .seconds = samples * SAMPLE_SECONDS };
	}
	return (struct report){ model };
}

static struct comparison compare_noisy_runs(double slowdown_of_first)
{
	struct report *runs;

	arena_reset(&arena);
	runs = NEW(&arena, struct report, 2 * REPEATS);
	for (int i = 0; i < 2 * REPEATS; i++)
		runs[i] = noisy_run(i < REPEATS ? 1 : slowdown_of_first);
	return comparison_of(side_of(runs, REPEATS), side_of(runs + REPEATS, REPEATS), &arena);
}

static bool has_real_change(const struct comparison *comparison, const char *function)
{
	FOR_EACH(change, comparison->changes, comparison->change_count)
		if (change->place && change_is_real(change) &&
		    (!function || text_equal(change->place, function)))
			return true;
	return false;
}

static void false_alarms_are_rare_over_all_functions(void **state)
{
	int alarms = 0;

	for (int i = 0; i < TRIALS; i++) {
		struct comparison comparison = compare_noisy_runs(1);

		alarms += has_real_change(&comparison, NULL);
	}
	assert_in_range(alarms, 1, TRIALS / 20);
}

static void a_large_function_that_is_a_fifth_slower_is_mostly_found(void **state)
{
	int found = 0;

	for (int i = 0; i < TRIALS / 5; i++) {
		struct comparison comparison = compare_noisy_runs(1.2);

		found += has_real_change(&comparison, "f0");
	}
	assert_in_range(found, TRIALS / 5 * 7 / 10, TRIALS / 5);
}

static struct side side_taking(const double *seconds, size_t count)
{
	struct report *runs = NEW(&arena, struct report, count);

	for (size_t i = 0; i < count; i++)
		runs[i].model = new_model(seconds[i]);
	return side_of(runs, count);
}

static bool fails_above_5_percent(const double a[3], const double b[3], size_t count)
{
	struct comparison comparison =
		comparison_of(side_taking(a, count), side_taking(b, count), &arena);
	struct gate gate = { "elapsed_seconds", 0.05 };

	comparison_judge(&comparison, &gate, 1, &arena);
	return comparison.failed;
}

static void a_gate_fails_only_on_a_change_that_is_large_and_real(void **state)
{
	const double steady[] = { 10, 10.1, 9.9 }, noisy[] = { 12, 9, 12 };

	assert_true(fails_above_5_percent(steady, (double[]){ 11, 11.1, 10.9 }, 3));
	assert_false(fails_above_5_percent(steady, (double[]){ 10.4, 10.41, 10.39 }, 3));
	assert_false(fails_above_5_percent(steady, noisy, 3));
	assert_true(fails_above_5_percent(steady, noisy, 1));
	assert_true(side_taking(steady, 3).typical->model->job.elapsed_seconds == 10);
}

/* A region of one function. Lists of them end with a zeroed one. */
struct sketch {
	unsigned int line;
	uint64_t code_bytes;
	double seconds;
};

/* For each of A's regions, the line of its match in B, or 0. */
static const char *match(const struct sketch *a, const struct sketch *b)
{
	const struct model *models[2];
	struct matched_places places;
	const char *lines = "";

	for (int i = 0; i < 2; i++) {
		struct model *model = new_model(1);

		for (const struct sketch *sketch = i ? b : a; sketch->line; sketch++)
			*APPEND(&arena, model->regions, model->region_count) =
				(struct model_region){ "relax",
						       REGION_OPENMP,
						       .line = sketch->line,
						       .function = "relax",
						       .code_bytes = sketch->code_bytes,
						       .seconds = sketch->seconds };
		models[i] = model;
	}
	places = places_match(models, 2, CHANGE_OF_REGION, &arena);
	for (; a->line; a++)
		FOR_EACH(place, places.items, places.count)
			if ((*place)->in_run[0] && (*place)->in_run[0]->line == a->line)
				lines = FORMAT(&arena, "%s %u", lines,
					       (*place)->in_run[1] ? (*place)->in_run[1]->line : 0);
	return lines;
}

#define REGIONS(...) ((const struct sketch[]){ __VA_ARGS__, {} })

static void regions_are_followed_through_edits(void **state)
{
	const struct sketch *before = REGIONS({ 10, 100, 5 }, { 14, 200, 1 });
	const struct sketch *twins = REGIONS({ 10, 100, 5 }, { 14, 100, 1 });

	assert_string_equal(match(twins, REGIONS({ 14, 100, 5 }, { 18, 100, 1 })), " 14 18");
	assert_string_equal(match(twins, REGIONS({ 14, 120, 2.5 }, { 18, 140, 2 })), " 14 18");
	assert_string_equal(match(twins, REGIONS({ 10, 100, 1 })), " 0 10");
	assert_string_equal(match(before, REGIONS({ 10, 200, 1 }, { 14, 100, 5 })), " 14 10");
	assert_string_equal(match(before, REGIONS({ 10, 50, 5 }, { 14, 100, 5 }, { 18, 200, 1 })),
			    " 14 18");
	assert_string_equal(match(before, REGIONS({ 10, 50, 0.1 }, { 14, 130, 4 }, { 18, 200, 1 })),
			    " 14 18");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_noise_is_students),
		cmocka_unit_test(false_alarms_are_rare_over_all_functions),
		cmocka_unit_test(a_large_function_that_is_a_fifth_slower_is_mostly_found),
		cmocka_unit_test(a_gate_fails_only_on_a_change_that_is_large_and_real),
		cmocka_unit_test(regions_are_followed_through_edits),
	};

	return cmocka_run_group_tests(tests, NULL, free_arena);
}
