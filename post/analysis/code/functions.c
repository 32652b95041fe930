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

struct profile {
	const struct model
		*counted; /* the run that the counts are from; NULL if no function has any */
	double seconds;	  /* 0 if none has a time */
	double flops;
	double bytes;
	double accessed_bytes;	/* in L1; 0 if the levels were not counted */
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
	/* Of a run with estimates, what came from counters is not known by function. */
	if (figure_known(&figure) && !profile->counted->job.simulated && !figure.has_error)
		return *why(WHY_NOT_SIMULATED);
	return figure;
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
	FOR_EACH(entry, table->entries, table->count)
		*entry = (struct dump_profile_entry){ entry->code, entry->cpu_ns,
						      .kind = entry->kind,
						      .off_cpu_ns = entry->off_cpu_ns };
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
