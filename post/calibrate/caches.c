/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/calibrate/caches.h"

#include <math.h>
#include <sched.h>
#include <sys/mman.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/cpulist.h"
#include "preload/common/base/macro.h"

#define LINE_BYTES 64
/* Loads stay within a stretch of this size until all of its lines are done, to spare the TLB. */
#define STRETCH_BYTES (256 << 10)
#define STRETCH_LINES (STRETCH_BYTES / LINE_BYTES)
#define USUAL_L2_BYTES (1 << 20)
#define SIZES_MAX 48
#define SIZE_FACTOR 1.3
#define BEYOND_CACHE 3
#define LEAST_CONTRAST 1.5
/* A whole cache measures a little small too, since its sets do not fill evenly. */
#define CLEARLY_LESS 0.7

uint64_t caches_find_edge(const struct latency *latencies, size_t count)
{
	double in_cache, in_memory, middle, part;
	size_t below;

	if (count < 2)
		return 0;
	in_cache = latencies[0].ns;
	in_memory = latencies[count - 1].ns;
	if (in_memory < LEAST_CONTRAST * in_cache)
		return 0;
	/* From the top, since a disturbance can only make a small size look slow. */
	middle = (in_cache + in_memory) / 2;
	for (below = count - 2; below > 0 && latencies[below].ns > middle;)
		below--;
	part = (middle - latencies[below].ns) / (latencies[below + 1].ns - latencies[below].ns);
	return (uint64_t)((double)latencies[below].bytes +
			  part * (double)(latencies[below + 1].bytes - latencies[below].bytes));
}

/* Each line points to the next, in an order within its stretch that no prefetcher can follow. */
static void link_lines(char *memory, size_t bytes)
{
	uint16_t order[STRETCH_LINES];
	uint64_t random = 1;

	for (size_t i = 0; i < STRETCH_LINES; i++) {
		size_t other;

		random = random * UINT64_C(6364136223846793005) + 1;
		other = i ? 1 + (random >> 33) % i : 0;
		order[i] = i;
		order[i] = order[other];
		order[other] = i;
	}
	for (char *stretch = memory; stretch < memory + bytes; stretch += STRETCH_BYTES)
		for (size_t i = 0; i < STRETCH_LINES; i++)
			*(char **)(stretch + order[i] * LINE_BYTES) =
				i + 1 < STRETCH_LINES ? stretch + order[i + 1] * LINE_BYTES
						      : stretch + STRETCH_BYTES;
}

static void chase(const char *from, size_t bytes)
{
	for (size_t i = 0; i < bytes / LINE_BYTES; i++)
		from = *(const char *const volatile *)from;
}

/* Much quicker than a chase, so that neighbours have as little time to evict as under a real job.
 */
static void sweep(const volatile char *memory, size_t bytes)
{
	for (size_t at = 0; at < bytes; at += LINE_BYTES)
		(void)memory[at];
}

/*
 * After a few sweeps the cache holds what it would under a loop over the working set. The chase
 * then times the stretches that such a loop would come to next.
 */
static double time_loads(const char *memory, size_t bytes, uint64_t deadline_ns)
{
	size_t timed = MIN(bytes, 8 * STRETCH_BYTES);
	double best_ns = INFINITY;

	do {
		uint64_t began_ns;

		for (int i = 0; i < 3; i++)
			sweep(memory, bytes);
		began_ns = clock_now();
		chase(memory, timed);
		best_ns = fmin(best_ns, (double)(clock_now() - began_ns));
	} while (clock_now() < deadline_ns);
	return best_ns * LINE_BYTES / (double)timed;
}

static uint64_t measure_edge(uint64_t reported_bytes, double seconds)
{
	size_t most = roundup(BEYOND_CACHE * reported_bytes, STRETCH_BYTES), count = 0;
	long inner_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
	size_t size = roundup(2 * (inner_bytes > 0 ? inner_bytes : USUAL_L2_BYTES), STRETCH_BYTES);
	struct latency latencies[SIZES_MAX];
	char *memory;

	if (size >= reported_bytes)
		return 0;
	memory = mmap(NULL, most, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return 0;
	madvise(memory, most, MADV_HUGEPAGE);
	link_lines(memory, most);
	for (; size < most && count < SIZES_MAX - 1;
	     size = roundup((size_t)((double)size * SIZE_FACTOR), STRETCH_BYTES))
		latencies[count++].bytes = size;
	latencies[count++].bytes = most;
	FOR_EACH(latency, latencies, count)
		latency->ns = time_loads(memory, latency->bytes,
					 clock_now() + (uint64_t)(seconds * 1e9 / (double)count));
	munmap(memory, most);
	return caches_find_edge(latencies, count);
}

uint64_t caches_measure_last_level(unsigned int cpu, uint64_t reported_bytes, double seconds)
{
	struct cpulist before = { 0 }, one = { 0 };
	uint64_t measured;

	cpulist_of_thread(&before, 0);
	cpulist_add(&one, cpu);
	sched_setaffinity(0, sizeof(one), (const cpu_set_t *)&one);
	measured = measure_edge(reported_bytes, seconds);
	sched_setaffinity(0, sizeof(before), (const cpu_set_t *)&before);
	return (double)measured > CLEARLY_LESS * (double)reported_bytes ? reported_bytes : measured;
}
