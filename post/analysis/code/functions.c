/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/code/functions.h"

#include <math.h>

#include "post/analysis/common/warnings.h"
#include "post/model/reasons.h"
#include "preload/common/base/text.h"

/* Each function has a full set of figures, so keep only the costliest. */
#define FUNCTIONS_MAX 10000

/*
 * A function with this share of the CPU time, or of a count, must show in both the native and the
 * simulated run.
 */
#define EVIDENT_TIME_SHARE 0.05
#define EVIDENT_COUNT_SHARE 0.25

/* The translator sees every function that ran. One with nothing but so few accesses gets no row. */
#define NEGLIGIBLE_SHARE 0.001
#define NEGLIGIBLE_BYTES 1e5

/* The first and the last samples of a thread leave some of its cycles out. */
#define WHOLE_COVERAGE 0.9

struct profile {
	const struct model
		*counted; /* the run that the counts are from; NULL if no function has any */
	double seconds;	  /* 0 if none has a time */
	double flops;
	double bytes;
	double accessed_bytes;	       /* in L1; 0 if the levels were not counted */
	double sampled[SAMPLED_COUNT]; /* from the core counters, of all functions */
	const char *changeable; /* a library that ran other code under the simulator, or NULL */
};

static double bytes_of(const struct function_row *row)
{
	return (double)row->sum.read_bytes + (double)row->sum.write_bytes;
}

static bool has_counts(const struct function_row *row)
{
	return row->sum.flops || bytes_of(row) > 0;
}

static bool was_only_simulated(const struct profile *profile, const struct function_row *row)
{
	return !row->time_ns && ((double)row->sum.flops > EVIDENT_COUNT_SHARE * profile->flops ||
				 bytes_of(row) > EVIDENT_COUNT_SHARE * profile->bytes);
}

/* Libraries such as OpenBLAS choose their kernels by the processor, and Valgrind claims another. */
static void find_other_code(struct model *model, struct profile *profile,
			    const struct function_row *rows, size_t count)
{
	FOR_EACH(native, rows, count) {
		if (has_counts(native) ||
		    (double)native->sum.cpu_ns / 1e9 <= EVIDENT_TIME_SHARE * profile->seconds)
			continue;
		FOR_EACH(row, rows, count) {
			if (!was_only_simulated(profile, row) ||
			    !text_equal(row->object, native->object))
				continue;
			profile->changeable = row->object;
			warnings_add(
				&model->state->warnings, &model->arena, why(WHY_OTHER_CODE)->reason,
				"%s ran %s natively and %s under the simulator, so the time and the counts are in different rows. %s",
				row->object, native->name, row->name, why(WHY_OTHER_CODE)->fix);
			return;
		}
	}
}

static struct figure count_of(const struct profile *profile, const struct function_row *row,
			      enum metric metric, double value, uint64_t error)
{
	struct figure figure;

	if (!profile->counted)
		return *why(WHY_NOT_SIMULATED);
	if (profile->changeable && !has_counts(row) && text_equal(row->object, profile->changeable))
		return *why(WHY_OTHER_CODE);
	figure = figure_with_value(&profile->counted->metrics.of[metric], value);
	figure.error = (double)error;
	/* Of a run with estimates, the translator has only what the counters lack. */
	if (figure_known(&figure) && !profile->counted->job.simulated && !figure.has_error)
		return *why(WHY_NOT_SIMULATED);
	return figure;
}

/* A figure from the samples of the core counters. The job's own tells whether they counted. */
static struct figure sampled_count(const struct model *model, const struct profile *profile,
				   const struct function_row *row, enum sampled_count count,
				   const struct figure *of_job)
{
	struct figure figure = figure_with_value(of_job, (double)row->sum.sampled[count]);
	double seen =
		profile->sampled[SAMPLED_CYCLES] / figure_value(&model->metrics.of[METRIC_CYCLES]);

	if (!figure_known(&figure))
		return figure;
	if (figure.quality == QUALITY_SIMULATED || figure.has_error ||
	    profile->sampled[count] + profile->sampled[SAMPLED_CYCLES] <= 0)
		return *why(WHY_COUNTERS_NOT_SAMPLED);
	figure.quality = QUALITY_ESTIMATED;
	figure.source = "samples of the core counters";
	if (seen < WHOLE_COVERAGE)
		figure_cover(&figure, seen, why(WHY_COUNTERS_NOT_SAMPLED));
	return figure;
}

static void set_sampled_bytes(struct metrics *metrics, const struct model *model,
			      const struct profile *profile, const struct function_row *row)
{
	struct figure origin = figure_measured(0, NULL), *of = metrics->of;

	of[METRIC_DRAM_WRITE_BYTES] =
		profile->sampled[SAMPLED_WRITE_BYTES] > 0
			? sampled_count(model, profile, row, SAMPLED_WRITE_BYTES, &origin)
			: *why(WHY_NO_WRITES);
	origin.bound = BOUND_LOWER;
	origin.cause = "These are the cores' own fills from DRAM, which lack some prefetches.";
	of[METRIC_DRAM_READ_BYTES] =
		sampled_count(model, profile, row, SAMPLED_READ_BYTES, &origin);
	of[METRIC_DRAM_BYTES] = of[METRIC_DRAM_READ_BYTES];
	if (!figure_known(&of[METRIC_DRAM_WRITE_BYTES]))
		return;
	of[METRIC_DRAM_BYTES].value += of[METRIC_DRAM_WRITE_BYTES].value;
	of[METRIC_DRAM_BYTES].bound = BOUND_NONE;
}

/* Translated code is counted by instruction, so its figures come first. */
static void add_sampled_counts(struct metrics *metrics, const struct model *model,
			       const struct profile *profile, const struct function_row *row)
{
	const struct figure *of_job = model->metrics.of;
	struct figure *of = metrics->of;
	struct figure flops =
		sampled_count(model, profile, row, SAMPLED_FLOPS, &of_job[METRIC_FLOPS]);

	if (!figure_known(&of[METRIC_FLOPS]) && figure_known(&flops))
		of[METRIC_FLOPS] = flops;
	if (!figure_known(&of[METRIC_DRAM_BYTES]) && profile->sampled[SAMPLED_READ_BYTES] > 0)
		set_sampled_bytes(metrics, model, profile, row);
	of[METRIC_CYCLES] =
		sampled_count(model, profile, row, SAMPLED_CYCLES, &of_job[METRIC_CYCLES]);
	of[METRIC_INSTRUCTIONS] = sampled_count(model, profile, row, SAMPLED_INSTRUCTIONS,
						&of_job[METRIC_INSTRUCTIONS]);
	of[METRIC_INSTRUCTIONS_PER_CYCLE] =
		figure_ratio(&of[METRIC_INSTRUCTIONS], &of[METRIC_CYCLES]);
}

/*
 * A function's rates are those that the job would have with all its threads in the function, so
 * that they can be held against the job's roofs.
 */
static void set_metrics(struct metrics *metrics, const struct model *model,
			const struct profile *profile, const struct function_row *row)
{
	double reads = (double)row->sum.read_bytes, writes = (double)row->sum.write_bytes;
	struct figure *of = metrics->of, seconds;

	if (profile->seconds > 0)
		of[METRIC_TIME_SHARE] = figure_measured(
			(double)row->time_ns / 1e9 / profile->seconds, "samples of the CPU clock");
	else
		of[METRIC_TIME_SHARE] =
			*why(model->job.simulated ? WHY_SIMULATED : WHY_NOT_SAMPLED);
	seconds = figure_with_value(&of[METRIC_TIME_SHARE],
				    of[METRIC_TIME_SHARE].value * model->job.elapsed_seconds);
	of[METRIC_FLOPS] =
		count_of(profile, row, METRIC_FLOPS, (double)row->sum.flops, row->sum.flops_error);
	of[METRIC_DRAM_BYTES] = count_of(profile, row, METRIC_DRAM_BYTES, reads + writes,
					 row->sum.read_error + row->sum.write_error);
	of[METRIC_DRAM_READ_BYTES] =
		count_of(profile, row, METRIC_DRAM_READ_BYTES, reads, row->sum.read_error);
	of[METRIC_DRAM_WRITE_BYTES] =
		count_of(profile, row, METRIC_DRAM_WRITE_BYTES, writes, row->sum.write_error);
	add_sampled_counts(metrics, model, profile, row);
	metrics_set_rates(metrics, &seconds);
}

/* Even a simulated run only samples what misses L1 and L2, so those figures keep their errors. */
static void set_cache_bytes(struct model_function *function, const struct profile *profile,
			    const struct function_row *row)
{
	for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
		struct figure *bytes = &function->cache_bytes[level];

		*bytes = profile->accessed_bytes > 0 ? count_of(profile, row, METRIC_DRAM_BYTES,
								(double)row->sum.cache_bytes[level],
								row->sum.cache_errors[level])
						     : *why(WHY_NOT_SIMULATED);
		bytes->has_error |= figure_known(bytes) && level != CACHE_L1;
	}
}

/* A simulated run's counts are exact, and take their place. */
static void drop_estimates(struct profile_table *table)
{
	FOR_EACH(entry, table->entries, table->count) {
		struct dump_profile_entry kept = { entry->code, entry->cpu_ns, .kind = entry->kind,
						   .off_cpu_ns = entry->off_cpu_ns };

		memcpy(kept.sampled, entry->sampled, sizeof(kept.sampled));
		*entry = kept;
	}
}

void functions_finish(struct model *model, struct symbols *symbols)
{
	struct job_state *state = model->state;
	const struct model *counted = model;
	struct profile profile = { 0 };
	struct function_row *rows;
	size_t count;

	if (state->simulated_code && state->simulated_code->state->entries.table.count) {
		drop_estimates(&state->entries.table);
		profile_sums_join(&state->entries, &state->simulated_code->state->entries);
		counted = state->simulated_code;
	}
	count = profile_sums_to_functions(&state->entries, symbols, &model->arena, &rows);
	FOR_EACH(row, rows, count) {
		profile.seconds += (double)row->time_ns / 1e9;
		profile.flops += (double)row->sum.flops;
		profile.bytes += bytes_of(row);
		profile.accessed_bytes += (double)row->sum.cache_bytes[CACHE_L1];
		for (int i = 0; i < SAMPLED_COUNT; i++)
			profile.sampled[i] += (double)row->sum.sampled[i];
		if (has_counts(row) || row->sum.cache_bytes[CACHE_L1])
			profile.counted = counted;
	}
	if (counted != model)
		find_other_code(model, &profile, rows, count);
	count = MIN(count, FUNCTIONS_MAX);
	model->functions = NEW(&model->arena, struct model_function, count);
	FOR_EACH(row, rows, count) {
		struct model_function *function = &model->functions[model->function_count];

		if (!row->time_ns && !has_counts(row) &&
		    (double)row->sum.cache_bytes[CACHE_L1] <
			    fmax(NEGLIGIBLE_SHARE * profile.accessed_bytes, NEGLIGIBLE_BYTES))
			continue;
		model->function_count++;
		function->name = row->name;
		function->object = row->object;
		function->file = "";
		function->inclusive_seconds = NAN;
		function->waiting = row->sum.kind != PROFILE_ENTRY_CODE;
		function->seconds = profile.seconds > 0 ? (double)row->time_ns / 1e9 : NAN;
		set_metrics(&function->metrics, model, &profile, row);
		set_cache_bytes(function, &profile, row);
	}
}
