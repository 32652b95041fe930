/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/calibrate/measure.h"

#include <math.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "post/calibrate/team.h"
#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

#define GIB (UINT64_C(1) << 30)

/* The node counts as idle if others use less CPU than this, which leaves room for its daemons. */
#define QUIET_CPUS 0.25
#define QUIET_SHARE_OF_CORES 0.02

/* Bandwidth varies more than a FLOP rate does, so each stream gets this many times as long. */
#define STREAM_TIME_PARTS 3
/* Each trial of a cache takes this share of the whole time, on top of it. */
#define CACHE_TIME_SHARE 0.016

uint64_t measure_least_bytes(uint64_t cache_bytes)
{
	return MAX(4 * cache_bytes, GIB / 16);
}

/*
 * More than the least, because a cache keeps a part of even a larger array, and a VM may have more
 * cache than it reports.
 */
uint64_t measure_ample_bytes(uint64_t cache_bytes)
{
	return MAX(MIN(MAX(16 * cache_bytes, GIB), 4 * GIB), measure_least_bytes(cache_bytes));
}

uint32_t measure_next_cores(uint32_t cores, uint32_t most)
{
	return cores == most ? 0 : MIN(MAX(2 * cores, 1), most);
}

/*
 * How much a core sweeps to stay in this level and overflow the one before; 0 if the sizes are not
 * known. It is an odd number of grains, so that a sweep's streams do not share cache sets.
 */
static size_t bytes_within(const struct measure_setup *setup, enum cache_level level)
{
	long l1 = sysconf(_SC_LEVEL1_DCACHE_SIZE), l2 = sysconf(_SC_LEVEL2_CACHE_SIZE);
	long l3 =
		(long)(machine_cache_bytes(setup->plan) / MAX(node_kind_of(setup->plan).cores, 1));
	long bytes = level == CACHE_L1	 ? l1 / 2
		     : level == CACHE_L2 ? l2 / 4
					 : MIN(l2 * 3 / 2 + l3 / 2, 3 * l2);

	return l1 > 0 && l2 > 0 ? (size_t)((bytes / STREAM_GRAIN - 1) | 1) * STREAM_GRAIN : 0;
}

/* L1 is quickest with two loads for each store. For the others, that depends on the processor. */
static int measure_caches(const struct measure_setup *setup, struct team *team,
			  struct calibration_point *point)
{
	static const struct {
		enum cache_level level;
		enum stream stream;
	} trials[] = {
		{ CACHE_L1, STREAM_AXPY }, { CACHE_L2, STREAM_LOAD },	{ CACHE_L2, STREAM_UPDATE },
		{ CACHE_L3, STREAM_LOAD }, { CACHE_L3, STREAM_UPDATE },
	};
	struct outcome outcome = {};
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(trials) && err == 0; i++) {
		enum cache_level level = trials[i].level;
		struct task task = { .stream = setup->kernels->streams[trials[i].stream],
				     .seconds = setup->seconds * CACHE_TIME_SHARE,
				     .cached_bytes = bytes_within(setup, level) };

		if (!task.cached_bytes)
			continue;
		err = team_run(team, &task, &outcome);
		point->caches[level] = fmax(point->caches[level], outcome.rate);
	}
	return err;
}

static int measure_point(const struct measure_setup *setup, double seconds,
			 struct calibration_point *point, bool *disturbed, double *steadiness)
{
	double part = seconds / (STREAM_COUNT * STREAM_TIME_PARTS + PEAK_COUNT);
	AUTO_TEAM struct team team = {};
	int err = team_form(&team, setup->cores.cpus, point->cores, setup->memory_bytes);
	struct outcome outcome = {};

	for (int i = 0; i < STREAM_COUNT && err == 0; i++) {
		struct task task = { .stream = setup->kernels->streams[i],
				     .seconds = part * STREAM_TIME_PARTS };

		err = team_run(&team, &task, &outcome);
		if (outcome.rate > calibration_bandwidth(point))
			*steadiness = outcome.steadiness;
		point->streams[i] = outcome.rate;
		*disturbed |= outcome.disturbed;
	}
	for (int i = 0; i < PEAK_COUNT && err == 0; i++) {
		struct task task = { .peak = setup->kernels->peaks[i], .seconds = part };

		err = team_run(&team, &task, &outcome);
		point->peaks[i] = outcome.rate;
		*disturbed |= outcome.disturbed;
	}
	return err ?: measure_caches(setup, &team, point);
}

static struct calibration describe(const struct measure_setup *setup, struct arena *arena)
{
	struct calibration calibration = {
		.kind = node_kind_of(setup->plan),
		.release = PACKAGE_VERSION,
		.kernels = setup->kernels->name,
		.memory_bytes = setup->memory_bytes,
	};
	char date[sizeof("2000-01-01T00:00:00Z")];
	time_t now = time(NULL);
	struct utsname system;

	strftime(date, sizeof(date), "%FT%TZ", gmtime(&now));
	uname(&system);
	text_make_printable(system.nodename);
	calibration.date = FORMAT(arena, "%s", date);
	calibration.host = FORMAT(arena, "%s", system.nodename);
	for (uint32_t cores = 0; (cores = measure_next_cores(cores, setup->cores.count));)
		APPEND(arena, calibration.points, calibration.point_count)->cores = cores;
	return calibration;
}

int measure_roofs(const struct measure_setup *setup, struct calibration *calibration,
		  struct measure_conditions *conditions, struct arena *arena)
{
	double others_before = machine_others_seconds(&setup->cores.socket_cpus);
	uint64_t began = clock_now();

	*calibration = describe(setup, arena);
	conditions->steadiness = 1;
	FOR_EACH(point, calibration->points, calibration->point_count) {
		double steadiness = 1;
		int err = measure_point(setup, setup->seconds / (double)calibration->point_count,
					point, &calibration->busy, &steadiness);

		if (err < 0)
			return err;
		conditions->steadiness = fmin(conditions->steadiness, steadiness);
	}
	conditions->others_cpus =
		fmax(machine_others_seconds(&setup->cores.socket_cpus) - others_before, 0) *
		NS_PER_SECOND / (double)(clock_now() - began);
	calibration->busy |= conditions->others_cpus >
			     fmax(QUIET_CPUS, QUIET_SHARE_OF_CORES * calibration->kind.cores);
	return 0;
}
