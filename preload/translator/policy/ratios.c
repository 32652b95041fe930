/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/translator/policy/ratios.h"

#include <string.h>

#include "preload/common/base/macro.h"
#include "preload/translator/run/traffic.h"

/* With one batch nothing is known of the scatter, and with two, little. */
#define ERROR_OF_ONE_BATCH 1.0
#define LEAST_OF_FAIR_SHARE 0.1
#define LEAST_ERROR_OF_TWO_BATCHES 0.2
/* How much slower tracing is taken to be at most. */
#define TRACING_SLOWDOWN_MAX 3

struct traced {
	double work;
	struct ratio bytes;
};

static struct region_ratio {
	double work;
	struct traced batches[BATCHES + 1];
	bool has_ratio; /* not if it is newer than the last update */
	struct ratio ratio;
	double error;
} regions[REGIONS_MAX];

static struct {
	unsigned int batches; /* a bit for each that has been measured */
	double work;
	double updated_work; /* at the last update */
	double ns;
	double traced_ns;
	double traced_share;
	struct ratio ratio; /* for code that tracing has missed */
	/* Of regions that moved bytes and have no counter. It is spread over all work. */
	struct ratio stray;
	double error;
} program;

void ratios_forget(void)
{
	memset(regions, 0, code_cache.region_count * sizeof(*regions));
	memset(&program, 0, sizeof(program));
}

void ratios_add_work(uint32_t region, double work)
{
	regions[region].work += work;
	program.work += work;
}

void ratios_add_time(uint64_t ns, int batch)
{
	program.ns += (double)ns;
	program.traced_ns += batch == BATCH_NONE || batch == BATCH_WARMING ? 0 : (double)ns;
}

void ratios_add_traced_work(uint32_t region, int batch, double work)
{
	if (batch == BATCH_NONE)
		return;
	regions[region].batches[batch].work += work;
	if (batch != BATCH_WARMING)
		program.batches |= 1U << batch;
}

void ratios_add_traffic(uint32_t region, int batch, struct traffic traffic)
{
	regions[region].batches[batch].bytes.read += (double)traffic.read_bytes;
	regions[region].batches[batch].bytes.write += (double)traffic.write_bytes;
}

static void add_traced(struct traced *sum, const struct traced *part)
{
	sum->work += part->work;
	sum->bytes.read += part->bytes.read;
	sum->bytes.write += part->bytes.write;
}

static struct traced sum_batches(const struct region_ratio *region, int left_out)
{
	struct traced sum = { 0 };

	for (int batch = 0; batch < BATCHES; batch++)
		if (batch != left_out)
			add_traced(&sum, &region->batches[batch]);
	return sum;
}

static struct ratio divide(struct ratio bytes, double work)
{
	return work > 0 ? (struct ratio){ bytes.read / work, bytes.write / work }
			: (struct ratio){ 0 };
}

/*
 * One miss in the sample stands for many kilobytes, so the ratio of a region that was hardly traced
 * could be wild. What it lacks of this much work is made up at the whole program's ratio.
 */
static double enough_work(const struct region_ratio *region)
{
	return region->work * program.traced_share * LEAST_OF_FAIR_SHARE;
}

static struct ratio find_ratio(const struct region_ratio *region, int left_out)
{
	struct traced sum = sum_batches(region, left_out);
	double enough = enough_work(region), lacking;

	if (sum.work < enough)
		add_traced(&sum, &region->batches[BATCH_WARMING]);
	lacking = MAX(enough - sum.work, 0);
	add_traced(&sum, &(struct traced){
				 lacking,
				 { lacking * program.ratio.read, lacking * program.ratio.write } });
	return divide(sum.bytes, sum.work);
}

/* The half-width of the range of 90%, from a total with each batch left out in turn. */
static double jackknife(const double totals[BATCHES], double total)
{
	static const double student[BATCHES + 1] = {
		0, 0, 6.31, 2.92, 2.35, 2.13, 2.02, 1.94, 1.89
	};
	int count = __builtin_popcount(program.batches);
	double mean = 0, squares = 0, error;

	if (count < 2 || total <= 0)
		return ERROR_OF_ONE_BATCH;
	for (int batch = 0; batch < BATCHES; batch++)
		mean += (program.batches >> batch & 1) * totals[batch] / count;
	for (int batch = 0; batch < BATCHES; batch++)
		squares += (program.batches >> batch & 1) * (totals[batch] - mean) *
			   (totals[batch] - mean);
	error = student[count] * square_root(squares * (count - 1) / count) / total;
	return count == 2 ? MIN(MAX(error, LEAST_ERROR_OF_TWO_BATCHES), ERROR_OF_ONE_BATCH) : error;
}

static void update_program_ratio(void)
{
	struct traced all = { 0 }, stray = { 0 };

	FOR_EACH(region, regions, code_cache.region_count) {
		struct traced sum = sum_batches(region, BATCH_NONE);

		add_traced(&all, &sum);
		if (region->work == 0)
			add_traced(&stray, &sum);
	}
	program.traced_share = all.work / MAX(program.work, 1);
	/*
	 * Tracing may have met only a phase that waits for memory at each instruction. Other code
	 * runs many more of them in that time, and cannot move as much for each.
	 */
	program.ratio =
		divide(all.bytes, MAX(all.work, program.work * program.traced_ns /
							MAX(program.ns, 1) / TRACING_SLOWDOWN_MAX));
	program.stray = divide(stray.bytes, all.work);
}

void ratios_update(void)
{
	double totals[BATCHES] = { 0 }, total = 0, unseen = 0;

	program.updated_work = program.work;
	update_program_ratio();
	FOR_EACH(region, regions, code_cache.region_count) {
		double ratios[BATCHES], bytes;

		if (region->work == 0)
			continue;
		region->has_ratio = true;
		region->ratio = find_ratio(region, BATCH_NONE);
		bytes = region->work * ratio_total(region->ratio);
		total += bytes;
		for (int batch = 0; batch < BATCHES; batch++) {
			ratios[batch] = ratio_total(find_ratio(region, batch));
			totals[batch] += region->work * ratios[batch];
		}
		if (sum_batches(region, BATCH_NONE).work >= enough_work(region)) {
			region->error = jackknife(ratios, ratio_total(region->ratio));
		} else {
			region->error = 1;
			unseen += bytes;
		}
	}
	program.error = jackknife(totals, total) + (total > 0 ? unseen / total : 0);
}

void ratios_refresh(void)
{
	if (program.work > 1.02 * program.updated_work)
		ratios_update();
}

bool ratios_are_known(void)
{
	return program.batches != 0;
}

struct ratio ratio_of(uint32_t region)
{
	const struct region_ratio *known = &regions[region];
	struct ratio ratio = known->has_ratio ? known->ratio : program.ratio;

	return (struct ratio){ ratio.read + program.stray.read, ratio.write + program.stray.write };
}

double ratio_of_all_to_traced(uint32_t region)
{
	const struct region_ratio *known = &regions[region];
	double traced = sum_batches(known, BATCH_NONE).work + known->batches[BATCH_WARMING].work;

	return traced > 0 ? known->work / traced : 1;
}

double ratio_error_of(uint32_t region)
{
	return regions[region].has_ratio ? regions[region].error : 1;
}

double ratios_error(void)
{
	return program.error;
}

double ratios_all_work(void)
{
	return program.work;
}

bool ratios_model_has_filled(void)
{
	return cache_model.lines_read >= sampled_cache_capacity(&cache_model);
}

/* Each line can be read once and written once. */
double ratios_unseen_bytes(void)
{
	return 2.0 * CACHE_LINE * (double)sampled_cache_capacity(&cache_model) *
	       (double)cache_model.period_lines / SAMPLED_RUN_LINES;
}
