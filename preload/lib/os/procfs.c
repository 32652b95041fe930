/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/os/procfs.h"

#include <fcntl.h>
#include <stdalign.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/proc_stat.h"
#include "preload/common/base/text.h"
#include "preload/lib/os/guest.h"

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

void procfs_for_each_thread(void (*visit)(pid_t tid))
{
	AUTO_CLOSE int tasks = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	alignas(struct dirent64) char entries[1024];
	long size;

	while ((size = syscall(SYS_getdents64, tasks, entries, sizeof(entries))) > 0) {
		for (long at = 0; at < size;) {
			const struct dirent64 *entry = (const void *)(entries + at);
			uint64_t tid;

			/* The numbers are checked, as /proc may be that of another PID namespace.
			 */
			if (text_to_u64(entry->d_name, &tid) == 0 && thread_exists((pid_t)tid))
				visit((pid_t)tid);
			at += entry->d_reclen;
		}
	}
}

/* A main thread that has ended stays as a zombie, and is counted, until all the others have too. */
bool procfs_has_only_threads(unsigned int count, int *main_status)
{
	char text[PROC_STAT_BYTES];

	text_read_file(text, sizeof(text), "/proc/self/task/%d/stat", getpid());
	*main_status = (int)MAX(proc_stat_number(text, PROC_STAT_EXIT_CODE), 0);
	return proc_stat_state(text) == 'Z' &&
	       proc_stat_number(text, PROC_STAT_THREADS) == (int64_t)count + 1;
}

bool procfs_is_stopped(pid_t pid)
{
	char text[PROC_STAT_BYTES];

	text_read_file(text, sizeof(text), "/proc/%d/stat", pid);
	return proc_stat_state(text) == 'T' || proc_stat_state(text) == 't';
}
