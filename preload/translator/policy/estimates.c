/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/translator/policy/estimates.h"

#include <string.h>

#include "preload/common/base/macro.h"
#include "preload/translator/policy/ratios.h"
#include "preload/translator/run/levels.h"
#include "preload/translator/run/syscalls.h"

/* A shorter burst is mostly its own start, and says nothing of the native rate. */
#define BURST_MIN_NS (NS_PER_MS / 2)
/* If ticks have not come for longer than this, they are being lost. */
#define PENDING_MAX_NS (NS_PER_SECOND / 2)
/* What a burst loses by its start: the tick, and each block that caches and predictors have not
 * seen. */
#define START_NS 50e3
#define START_OF_BLOCK_NS 150
#define ADDED_SHARE_MAX 0.7

#define FLOPS_ERROR_FLOOR 0.03
#define BYTES_ERROR_FLOOR 0.04
#define TRACED_ONLY_ERROR 0.3

/* For the profile: what all threads have run of each counter. */
static struct counter_estimate {
	double runs;
	double variance;
	double doubtful_runs;
	struct translator_profile_entry reported;
} counter_estimates[COUNTERS_MAX];

static double cycle_ns;

static double measure_cycle_ns(void)
{
	const uint64_t rounds = 20000, imul_cycles = 3;
	uint64_t best_ns = UINT64_MAX, value = 1;

	for (int attempt = 0; attempt < 5; attempt++) {
		uint64_t began_ns = kernel_clock_ns(CLOCK_MONOTONIC);

		for (uint64_t i = 0; i < rounds; i++)
			__asm__ volatile("imul %0, %0" : "+r"(value));
		best_ns = MIN(best_ns, kernel_clock_ns(CLOCK_MONOTONIC) - began_ns);
	}
	return (double)best_ns / (double)(rounds * imul_cycles);
}

void estimates_forget(void)
{
	memset(counter_estimates, 0, code_cache.counter_count * sizeof(*counter_estimates));
	ratios_forget();
	levels_forget();
}

void estimate_forget(struct estimate *estimate)
{
	memset(estimate, 0, offsetof(struct estimate, last_counter_rates));
	memset(estimate->last_counter_rates, 0, code_cache.counter_count * sizeof(float));
	memset(estimate->region_work, 0, code_cache.region_count * sizeof(double));
}

/* What a burst's counters add up to. */
struct burst_sums {
	double flops[COUNTER_READ_BYTES];
	double all_flops;
	double work;
	double bytes;
};

static void add_runs(struct estimate *estimate, struct burst_sums *sums, uint32_t index,
		     double runs)
{
	const struct counter *counter = &code_cache.counters[index];
	double work = runs * counter->instructions;

	for (int kind = 0; kind < COUNTER_READ_BYTES; kind++) {
		double flops = runs * counter->flops[kind];

		sums->flops[kind] += flops;
		sums->all_flops += flops;
		estimate->flops[kind] += flops;
	}
	sums->work += work;
	sums->bytes += work * ratio_total(ratio_of(counter->region));
	estimate->region_work[counter->region] += work;
	counter_estimates[index].runs += runs;
	ratios_add_work(counter->region, work);
}

static void add_sums(struct estimate *estimate, const struct burst_sums *sums, uint64_t ns,
		     int batch)
{
	ratios_add_time(ns, batch);
	estimate->work += sums->work;
	estimate->timeline_bytes += sums->bytes;
	estimate->accounted_ns += ns;
}

double estimate_add_tracing(struct estimate *estimate, uint64_t *counters, struct burst_time time,
			    int batch)
{
	struct burst_sums sums = { 0 };

	for (uint32_t i = 1, count = code_cache.counter_count; i < count; i++) {
		const struct counter *counter = &code_cache.counters[i];

		if (!counters[i])
			continue;
		add_runs(estimate, &sums, i, (double)counters[i]);
		if (batch != BATCH_NONE && batch != BATCH_WARMING)
			levels_add_runs(i, (double)counters[i]);
		ratios_add_traced_work(counter->region, batch,
				       (double)counters[i] * counter->instructions);
		counters[i] = 0;
	}
	add_sums(estimate, &sums, time.inside_ns + time.outside_ns, batch);
	estimate->untranslated_ns += time.outside_ns;
	return sums.work;
}

/*
 * The processor runs our instructions beside the program's as far as it can, and the more of them
 * there are, the more they overlap each other. So their share of the time grows less than their
 * cycles do.
 */
static double find_added_ns(const uint64_t *counters, uint32_t count, uint64_t inside_ns)
{
	uint64_t tenths = 0, blocks = 0;
	double added_ns;

	if (cycle_ns == 0)
		cycle_ns = measure_cycle_ns();
	for (uint32_t i = 1; i < count; i++) {
		if (counters[i]) {
			tenths += counters[i] * code_cache.counters[i].added_cycles;
			blocks++;
		}
	}
	added_ns = (double)tenths / 10 * cycle_ns;
	added_ns /= 1 + added_ns / (double)MAX(inside_ns, 1);
	added_ns += START_NS + START_OF_BLOCK_NS * (double)blocks;
	return MIN(added_ns, ADDED_SHARE_MAX * (double)inside_ns);
}

/* How far a figure may be wrong, as a share of it, if this share of its burst was taken for ours.
 */
static double doubt_of_correction(double share)
{
	return share * (0.3 + 2 * share);
}

/* One sample's part of the variance. Before the first there is no rate, so all of it is in doubt.
 */
static double variance_of(double rate, double last_rate, double native_ns)
{
	double doubt = (rate - last_rate) * native_ns;

	return doubt * doubt / 2;
}

static void add_sample(struct sampled_sum *sum, double rate, double native_ns)
{
	sum->variance += variance_of(rate, sum->last_rate, native_ns);
	sum->last_rate = rate;
}

/* Turns the distances that induction variables have moved into runs. Returns how many counters
 * there are. */
static uint32_t settle_inductions(uint64_t *counters)
{
	uint32_t count = code_cache.counter_count;

	for (uint32_t i = 1; i < count; i++)
		if (counters[i] && code_cache.counters[i].increment)
			counters[i] = (uint64_t)MAX(
				(int64_t)counters[i] / code_cache.counters[i].increment, 0);
	return count;
}

void estimate_add_counting(struct estimate *estimate, uint64_t *counters, struct burst_time time)
{
	uint32_t count = settle_inductions(counters);
	uint64_t burst_ns = time.inside_ns + time.outside_ns;
	double added_ns = find_added_ns(counters, count, time.inside_ns);
	uint64_t *stood_for_ns = &estimate->native_ns[stratum_of(burst_ns)];
	double native_ns = (double)*stood_for_ns, own_ns = (double)burst_ns - added_ns;
	double weight, all_ns = native_ns + own_ns, doubt;
	struct burst_sums sums = { 0 };

	if (burst_ns < BURST_MIN_NS) {
		estimate_add_tracing(estimate, counters, time, BATCH_NONE);
		return;
	}
	weight = all_ns / own_ns;
	doubt = doubt_of_correction(added_ns / (double)burst_ns) * native_ns / all_ns;
	for (uint32_t i = 1; i < count; i++) {
		double runs = (double)counters[i] * weight;
		float *last_rate = &estimate->last_counter_rates[i];

		if (!counters[i] && *last_rate == 0)
			continue;
		add_runs(estimate, &sums, i, runs);
		counter_estimates[i].variance += variance_of(runs / all_ns, *last_rate, native_ns);
		counter_estimates[i].doubtful_runs += runs * doubt;
		*last_rate = (float)(runs / all_ns);
		counters[i] = 0;
	}
	for (int kind = 0; kind < COUNTER_READ_BYTES; kind++)
		estimate->last_rates[kind] = sums.flops[kind] / all_ns;
	add_sample(&estimate->flop_samples, sums.all_flops / all_ns, native_ns);
	add_sample(&estimate->byte_samples, sums.bytes / all_ns, native_ns);
	add_sums(estimate, &sums, *stood_for_ns + burst_ns, BATCH_NONE);
	estimate->doubtful_flops += sums.all_flops * doubt;
	estimate->doubtful_work += sums.work * doubt;
	estimate->counting_ns += (double)time.inside_ns;
	estimate->added_ns += added_ns;
	estimate->untranslated_ns += (uint64_t)((double)time.outside_ns * weight);
	*stood_for_ns = 0;
	estimate->bursts++;
}

/* Close to Student's t for 95%. */
static double scatter_error(double variance, uint32_t samples)
{
	return (2 + 8.0 / MAX(samples, 1)) * square_root(variance);
}

static double combine_errors(double a, double b, double c)
{
	return square_root(a * a + b * b + c * c);
}

/* Long intervals that no burst has stood for add nothing to a total, but could have added this
 * share. */
static double unsampled_share(const struct estimate *estimate)
{
	return (double)estimate->native_ns[STRATUM_LONG] / (double)estimate->accounted_ns;
}

static void total_flops(const struct estimate *estimate, double pending_ns, uint64_t *values)
{
	double all = 0, pending = estimate->flop_samples.last_rate * pending_ns;

	for (int kind = 0; kind < COUNTER_READ_BYTES; kind++) {
		values[kind] =
			(uint64_t)(estimate->flops[kind] + estimate->last_rates[kind] * pending_ns);
		all += (double)values[kind];
	}
	values[VALUE_FLOPS_ERROR] = (uint64_t)combine_errors(
		scatter_error(estimate->flop_samples.variance, estimate->bursts),
		estimate->doubtful_flops + FLOPS_ERROR_FLOOR * all,
		pending + all * unsampled_share(estimate));
}

static void total_bytes(const struct estimate *estimate, double pending_ns, uint64_t *values)
{
	double scale = 1 + pending_ns / (double)estimate->accounted_ns, error, all;
	struct ratio bytes = { 0 };

	for (uint32_t region = 1; region < code_cache.region_count; region++) {
		double work = estimate->region_work[region] * scale;

		bytes.read += work * ratio_of(region).read;
		bytes.write += work * ratio_of(region).write;
	}
	all = ratio_total(bytes);
	error = combine_errors(
		scatter_error(estimate->byte_samples.variance, estimate->bursts),
		all * (ratios_error() + (scale - 1) + unsampled_share(estimate)),
		all * (BYTES_ERROR_FLOOR + estimate->doubtful_work / MAX(estimate->work, 1)));
	/* So far the data fits the cache, and we have seen only some of its first touches. */
	if (!ratios_model_has_filled()) {
		error += all + ratios_unseen_bytes() * estimate->work / MAX(ratios_all_work(), 1);
		bytes = (struct ratio){ (double)estimate->cold.read_bytes,
					(double)estimate->cold.write_bytes };
	}
	values[COUNTER_READ_BYTES] = (uint64_t)bytes.read;
	values[COUNTER_WRITE_BYTES] = (uint64_t)bytes.write;
	values[VALUE_READ_ERROR] = (uint64_t)(error * (bytes.read + 1) / (ratio_total(bytes) + 2));
	values[VALUE_WRITE_ERROR] = (uint64_t)error - values[VALUE_READ_ERROR];
	values[VALUE_TIMELINE_BYTES] = (uint64_t)(estimate->timeline_bytes +
						  estimate->byte_samples.last_rate * pending_ns);
}

void estimate_read(struct estimate *estimate, uint64_t pending_ns, struct translator_counts *counts)
{
	struct translator_counts *reported = &estimate->reported;
	struct translator_counts now = { .has_flops = estimate->bursts > 0 };
	uint64_t lost_ns;

	pending_ns += estimate->native_ns[STRATUM_USUAL];
	lost_ns = now.has_flops ? pending_ns - MIN(pending_ns, PENDING_MAX_NS) : 0;
	now.untranslated_ns = MAX(estimate->untranslated_ns + lost_ns, reported->untranslated_ns);
	now.has_bytes = now.has_flops && ratios_are_known();
	if (now.has_flops)
		total_flops(estimate, (double)(pending_ns - lost_ns), now.values);
	if (now.has_bytes)
		total_bytes(estimate, (double)(pending_ns - lost_ns), now.values);
	*counts = now;
	counts->untranslated_ns -= reported->untranslated_ns;
	for (int i = 0; i < VALUE_COUNT; i++)
		counts->values[i] -= reported->values[i];
	*reported = now;
}

/* A block that only tracing counts is taken to have run in proportion to the rest of its region. */
static void describe_levels(uint32_t index, double runs_error,
			    struct translator_profile_entry *entry)
{
	const struct counter *counter = &code_cache.counters[index];
	double runs = counter_estimates[index].runs;

	if (counter->is_traced_only) {
		runs *= ratio_of_all_to_traced(counter->region);
		runs_error = TRACED_ONLY_ERROR * runs;
	}
	levels_describe(index, runs, runs_error + FLOPS_ERROR_FLOOR * runs, entry);
}

static struct translator_profile_entry entry_of(uint32_t index)
{
	const struct counter *counter = &code_cache.counters[index];
	const struct counter_estimate *estimate = &counter_estimates[index];
	double runs_error = scatter_error(estimate->variance, 10) + estimate->doubtful_runs;
	double flops = (double)counter_flops(counter),
	       work = estimate->runs * counter->instructions;
	double work_error = runs_error * counter->instructions +
			    work * (ratio_error_of(counter->region) + BYTES_ERROR_FLOOR);
	struct ratio ratio = ratio_of(counter->region);
	struct translator_profile_entry entry = {
		{ counter->pc, (uint64_t)(estimate->runs * flops), (uint64_t)(work * ratio.read),
		  (uint64_t)(work * ratio.write) },
		(uint64_t)((runs_error + FLOPS_ERROR_FLOOR * estimate->runs) * flops),
		(uint64_t)(work_error * ratio.read),
		(uint64_t)(work_error * ratio.write),
	};

	if (ratios_are_known())
		describe_levels(index, runs_error, &entry);
	return entry;
}

void estimates_take_profile(void (*add)(const struct translator_profile_entry *entry))
{
	levels_update();
	for (uint32_t i = 1; i < code_cache.counter_count; i++) {
		struct translator_profile_entry now;

		if (counter_estimates[i].runs == 0)
			continue;
		now = entry_of(i);
		report_change(&counter_estimates[i].reported, &now, add);
	}
}
