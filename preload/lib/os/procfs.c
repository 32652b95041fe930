/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/os/procfs.h"

#include "preload/common/base/clock.h"
#include "preload/common/base/proc_stat.h"
#include "preload/common/base/text.h"

#define STAT_LINE_MAX 256

static int64_t stat_field(pid_t tid, enum proc_stat_field field)
{
	char text[PROC_STAT_BYTES];

	text_read_file(text, sizeof(text), "/proc/self/task/%d/stat", tid);
	return proc_stat_number(text, field);
}

int procfs_last_cpu(pid_t tid)
{
	return (int)stat_field(tid, PROC_STAT_PROCESSOR);
}

uint64_t procfs_lineage(void)
{
	int64_t birth[] = { getpid(), stat_field(getpid(), PROC_STAT_START_TIME) };
	char pid_namespace[64] = "";

	if (readlink("/proc/self/ns/pid", pid_namespace, sizeof(pid_namespace) - 1) < 0)
		pid_namespace[0] = '\0';
	return hash_text(hash_bytes(HASH_START, birth, sizeof(birth)), pid_namespace);
}

/* Not getrusage(), whose figure includes what the launcher used before it exec'd us. */
uint64_t procfs_peak_memory_bytes(void)
{
	char text[4096];
	const char *line;

	text_read_file(text, sizeof(text), "/proc/thread-self/status");
	line = strstr(text, "\nVmHWM:");
	return line ? strtoull(line + strlen("\nVmHWM:"), NULL, 10) << 10 : 0;
}

/* A line is "cpuN user nice system idle iowait irq softirq steal ...", in clock ticks. */
static void add_cpu(struct busy_time *sum, char *line, const struct cpulist *cpus, uint64_t now_ns)
{
	static const bool is_busy[] = { true, true, true, false, false, true, true, false };
	uint64_t tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK), away_ns = 0;

	if (!cpulist_has(cpus, (unsigned int)strtoul(line + strlen("cpu"), &line, 10)))
		return;
	FOR_EACH(busy, is_busy, ARRAY_SIZE(is_busy))
		*(*busy ? &sum->by_ticks_ns : &away_ns) += strtoull(line, &line, 10) * tick_ns;
	sum->not_idle_ns += now_ns - away_ns;
}

struct busy_time procfs_busy_time(const struct cpulist *cpus)
{
	const size_t size = (size_t)CPULIST_MAX * STAT_LINE_MAX;
	AUTO_ARENA struct arena arena = { 0 };
	char *text = arena_alloc(&arena, size, 1);
	struct busy_time sum = { 0 };
	uint64_t now_ns;

	if (!text || text_read_file(text, size, "/proc/stat") < 0)
		return sum;
	now_ns = clock_now();
	/* The first line, which has no newline before it, is the sum of all. */
	while ((text = strstr(text, "\ncpu")))
		add_cpu(&sum, ++text, cpus, now_ns);
	return sum;
}

uint64_t busy_time_between(struct busy_time from, struct busy_time to)
{
	int64_t by_ticks = (int64_t)(to.by_ticks_ns - from.by_ticks_ns);
	int64_t not_idle = (int64_t)(to.not_idle_ns - from.not_idle_ns);

	return (uint64_t)MAX(MIN(by_ticks, not_idle), 0);
}

int procfs_running_threads(void)
{
	char text[4096];

	text_read_file(text, sizeof(text), "/proc/self/status");
	return (int)stat_field(getpid(), PROC_STAT_THREADS) - (strstr(text, "\nState:\tZ") != NULL);
}
