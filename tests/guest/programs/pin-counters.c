/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * pin-counters PMU CONFIG COUNT COMMAND...: runs the command while COUNT events are pinned on every
 * CPU or socket of the PMU, as another tool's are, or the NMI watchdog's.
 */
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "tests/guest/programs/standin.h"

static bool read_pmu_file(const char *pmu, const char *name, char text[64])
{
	char path[128];
	FILE *file;
	bool found;

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/%s", pmu, name);
	file = fopen(path, "r");
	found = file && fgets(text, 64, file);
	if (file)
		fclose(file);
	return found;
}

/* The descriptors stay open through exec, and with them the events. */
static void pin(struct perf_event_attr *attr, int cpu, long count)
{
	for (long i = 0; i < count; i++) {
		int fd = (int)syscall(SYS_perf_event_open, attr, -1, cpu, -1, 0);
		unsigned long long value;

		require(fd >= 0 && read(fd, &value, sizeof(value)) > 0, "pinning an event");
	}
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .pinned = 1 };
	char text[64];
	long count;

	require(argc > 4 && read_pmu_file(argv[1], "type", text), "pin-counters");
	attr.type = strtoul(text, NULL, 0);
	attr.config = strtoull(argv[2], NULL, 0);
	count = strtol(argv[3], NULL, 0);

	if (read_pmu_file(argv[1], "cpumask", text))
		for (char *cpu = strtok(text, ","); cpu; cpu = strtok(NULL, ","))
			pin(&attr, (int)strtol(cpu, NULL, 10), count);
	else
		for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
			pin(&attr, cpu, count);
	execvp(argv[4], argv + 4);
	require(false, argv[4]);
}
