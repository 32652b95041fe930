/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/calibrate/machine.h"

#include <ctype.h>
#include <sys/resource.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

static size_t reverse_bits(size_t value, size_t range)
{
	size_t reversed = 0;

	for (size_t bit = 1; bit < range; bit *= 2)
		reversed = 2 * reversed + !!(value & bit);
	return reversed;
}

/*
 * Reorders the cores as 0, 4, 2, 6, 1 and so on. Cores with neighbouring numbers share a cache and
 * a path to memory, and a roof should be the most that any few cores can do.
 */
static void spread(struct socket_cores *cores, struct arena *arena)
{
	unsigned int *order = NEW(arena, unsigned int, cores->count + 1);
	size_t range = 1, placed = 0;

	while (range < cores->count)
		range *= 2;
	for (size_t i = 0; i < range; i++)
		if (reverse_bits(i, range) < cores->count)
			order[placed++] = cores->cpus[reverse_bits(i, range)];
	cores->cpus = order;
}

struct socket_cores machine_cores_of_socket(const struct plan *plan,
					    const struct plan_socket *socket,
					    const struct cpulist *allowed, struct arena *arena)
{
	struct cpulist taken_cores = {};
	struct socket_cores cores = {};

	cpulist_parse(&cores.socket_cpus, socket->cpus);
	for (int cpu = -1; (cpu = cpulist_next(&cores.socket_cpus, cpu)) >= 0;) {
		unsigned int core =
			(size_t)cpu < plan->cpu_count ? plan->core_of_cpu[cpu] : (size_t)cpu;

		if (!cpulist_has(allowed, cpu) || cpulist_has(&taken_cores, core) ||
		    cores.count == socket->cores)
			continue;
		cpulist_add(&taken_cores, core);
		*APPEND(arena, cores.cpus, cores.count) = cpu;
	}
	return cores;
}

struct socket_cores machine_find_cores(const struct plan *plan, const struct cpulist *allowed,
				       struct arena *arena)
{
	struct socket_cores best = {};

	FOR_EACH(socket, plan->sockets, plan->socket_count) {
		struct socket_cores cores = machine_cores_of_socket(plan, socket, allowed, arena);

		if (cores.count > best.count)
			best = cores;
	}
	if (best.count)
		spread(&best, arena);
	return best;
}

uint64_t machine_cache_bytes(const struct plan *plan)
{
	uint64_t bytes = 0;

	FOR_EACH(socket, plan->sockets, plan->socket_count)
		bytes = MAX(bytes, socket->cache_bytes * MAX(socket->caches, 1));
	return bytes;
}

/* The lowest memory limit of this cgroup and its ancestors. */
static uint64_t limit_above(const char *root, char *group, const char *file)
{
	uint64_t least = UINT64_MAX, limit;
	char text[32], *slash;

	do {
		if (text_read_file(text, sizeof(text), "%s%s/%s", root, group, file) > 0 &&
		    text_to_u64(text, &limit) == 0)
			least = MIN(least, limit);
		slash = strrchr(group, '/');
		if (slash)
			*slash = '\0';
	} while (slash);
	return least;
}

static uint64_t cgroup_limit(void)
{
	char text[8192], *rest = text;
	uint64_t least = UINT64_MAX;

	if (text_read_file(text, sizeof(text), "/proc/self/cgroup") < 0)
		return least;
	for (char *line; (line = strsep(&rest, "\n"));) {
		char *version_1 = strstr(line, ":memory:");
		uint64_t limit = UINT64_MAX;

		if (version_1)
			limit = limit_above("/sys/fs/cgroup/memory", strchr(version_1 + 1, ':') + 1,
					    "memory.limit_in_bytes");
		else if (text_starts_with(line, "0::"))
			limit = limit_above("/sys/fs/cgroup", line + strlen("0::"), "memory.max");
		least = MIN(least, limit);
	}
	return least;
}

uint64_t machine_spare_bytes(void)
{
	static const char label[] = "MemAvailable:";
	uint64_t spare = cgroup_limit();
	char text[8192] = "";
	struct rlimit limit;
	const char *line;

	text_read_file(text, sizeof(text), "/proc/meminfo");
	line = strstr(text, label);
	if (line)
		spare = MIN(spare, strtoull(line + strlen(label), NULL, 10) * 1024);
	if (getrlimit(RLIMIT_AS, &limit) == 0)
		spare = MIN(spare, limit.rlim_cur);
	return spare;
}

/* The numbers after "cpuN". Time that a hypervisor took counts as used. */
static uint64_t used_ticks(char *numbers)
{
	enum {
		IDLE = 3,
		IOWAIT = 4,
		STEAL = 7
	};
	uint64_t used = 0;

	for (int column = 0; column <= STEAL; column++) {
		uint64_t ticks = strtoull(numbers, &numbers, 10);

		used += column == IDLE || column == IOWAIT ? 0 : ticks;
	}
	return used;
}

double machine_others_seconds(const struct cpulist *cpus)
{
	AUTO_FCLOSE FILE *file = fopen("/proc/stat", "re");
	uint64_t ticks = 0;
	char line[512];

	while (file && fgets(line, sizeof(line), file) && text_starts_with(line, "cpu")) {
		char *numbers = line + strlen("cpu");

		if (isdigit((unsigned char)*numbers) &&
		    cpulist_has(cpus, strtoul(numbers, &numbers, 10)))
			ticks += used_ticks(numbers);
	}
	return (double)ticks / (double)sysconf(_SC_CLK_TCK) -
	       (double)clock_ns(CLOCK_PROCESS_CPUTIME_ID) / NS_PER_SECOND;
}
