/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/runtime/procfs.h"

#include "preload/base/clock.h"
#include "preload/base/text.h"

#define STAT_THREADS 20
#define STAT_START_TIME 22
#define STAT_PROCESSOR 39
#define STAT_LINE_MAX 256

/* Fields count from 1, as in proc(5). The second, the name, may hold anything. */
static int64_t stat_field(pid_t tid, int field)
{
	char text[1024];
	const char *at;

	text_read_file(text, sizeof(text), "/proc/self/task/%d/stat", tid);
	at = strrchr(text, ')');
	for (int i = 2; at && i < field; i++)
		at = strchr(at + 1, ' ');
	return at ? strtoll(at, NULL, 10) : -1;
}

int procfs_last_cpu(pid_t tid)
{
	return (int)stat_field(tid, STAT_PROCESSOR);
}

uint64_t procfs_lineage(void)
{
	int64_t birth[] = { getpid(), stat_field(getpid(), STAT_START_TIME) };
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

/* A line is "cpuN user nice system idle iowait irq softirq ...", in clock ticks. */
static uint64_t busy_ticks(char *line, const struct cpulist *cpus)
{
	static const bool is_busy[] = { true, true, true, false, false, true, true };
	uint64_t ticks = 0;

	if (!cpulist_has(cpus, (unsigned int)strtoul(line + strlen("cpu"), &line, 10)))
		return 0;
	FOR_EACH(busy, is_busy, ARRAY_SIZE(is_busy))
		ticks += *busy * strtoull(line, &line, 10);
	return ticks;
}

uint64_t procfs_busy_ns(const struct cpulist *cpus)
{
	const size_t size = (size_t)CPULIST_MAX * STAT_LINE_MAX;
	AUTO_ARENA struct arena arena = { 0 };
	char *text = arena_alloc(&arena, size, 1);
	uint64_t ticks = 0;

	if (!text || text_read_file(text, size, "/proc/stat") < 0)
		return 0;
	/* The first line, which has no newline before it, is the sum of all. */
	while ((text = strstr(text, "\ncpu")))
		ticks += busy_ticks(++text, cpus);
	return ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

int procfs_running_threads(void)
{
	char text[4096];

	text_read_file(text, sizeof(text), "/proc/self/status");
	return (int)stat_field(getpid(), STAT_THREADS) - (strstr(text, "\nState:\tZ") != NULL);
}
