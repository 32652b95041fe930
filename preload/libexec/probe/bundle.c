/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/libexec/probe/bundle.h"

#include <glob.h>
#include <linux/perf_event.h>

#include "preload/common/base/text.h"
#include "preload/libexec/probe/common/kernel.h"
#include "preload/libexec/probe/common/schedule.h"
#include "preload/libexec/probe/common/system.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu"

static const char *const patterns[] = {
	"/proc/sys/kernel/{osrelease,perf_event_paranoid,nmi_watchdog}",
	"/sys/class/dmi/id/{sys_vendor,product_name}",
	"/sys/devices/soc0/soc_id",
	"/sys/fs/resctrl/info/L3_MON/{mon_features,num_rmids}",
	CPU_DIRECTORY "/online",
	CPU_DIRECTORY "/cpu[0-9]*/topology/{physical_package_id,die_id,core_id}",
	CPU_DIRECTORY "/cpu[0-9]*/topology/{core_siblings,thread_siblings}",
	CPU_DIRECTORY "/cpu[0-9]*/cache/index[0-9]/{level,type,size,id,shared_cpu_map}",
	NODE_DIRECTORY "/{has_cpu,has_memory,node[0-9]*/cpumap}",
	NODE_DIRECTORY "/node[0-9]*/memory_side_cache/index[0-9]/size",
	PMU_DIRECTORY "/*/{type,cpumask,cpus,identifier,caps/pmu_name,format/*,events/*}",
};

static void write_line(FILE *out, const char *path, char *line)
{
	text_make_printable(line);
	fprintf(out, "file %s %s\n", path, line);
}

static void write_matches(struct probe *probe, FILE *out, const char *pattern)
{
	glob_t found = { 0 };

	glob(FORMAT(probe->arena, "%s%s", probe->root, pattern), GLOB_BRACE, NULL, &found);
	FOR_EACH(match, found.gl_pathv, found.gl_pathc) {
		const char *path = *match + strlen(probe->root);
		char *text = FORMAT(probe->arena, "%s", system_read(probe, path));

		while (text && text[0] && !strpbrk(path, " \t\n"))
			write_line(out, path, strsep(&text, "\n"));
	}
	globfree(&found);
}

/* The first CPU's stanza, less its clock rate and any serial number. */
static void write_cpuinfo(struct probe *probe, FILE *out)
{
	static const char *const keys[] = {
		"processor",	   "vendor_id",	  "cpu family", "model",
		"model name",	   "stepping",	  "flags",	"Features",
		"CPU implementer", "CPU variant", "CPU part",	"CPU revision",
	};
	char *text = FORMAT(probe->arena, "%s", system_read(probe, "/proc/cpuinfo"));

	for (char *line; (line = strsep(&text, "\n")) && *line;) {
		const char *key = text_trim(strsep(&line, ":"));

		FOR_EACH(wanted, keys, line ? ARRAY_SIZE(keys) : 0)
			if (text_equal(key, *wanted))
				write_line(out, "/proc/cpuinfo",
					   FORMAT(probe->arena, "%s: %s", key, text_trim(line)));
	}
}

static size_t count_copies(const struct probe *probe, uint64_t generic)
{
	struct plan_event event = schedule_generic_event(probe, probe->kinds, generic);

	return schedule_count_copies(&event);
}

/* Branches have no counter of their own, so as many fit a group as there are general ones. */
static void write_counters(struct probe *probe, FILE *out)
{
	size_t general;

	if (!probe->kind_count || probe->refusal < 0)
		return;
	general = count_copies(probe, PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
	fprintf(out, "kernel counters %zu\nkernel fixed %d\n", general,
		count_copies(probe, PERF_COUNT_HW_CPU_CYCLES) > general);
	FOR_EACH(event, probe->plan.thread_events, probe->plan.thread_event_count) {
		if (event->role == ROLE_FLOPS && 2 * schedule_count_copies(event) <= general) {
			fprintf(out, "kernel paired 0x%x\n", (uint8_t)event->config);
			return;
		}
	}
}

static void write_kernel(struct probe *probe, FILE *out)
{
	write_counters(probe, out);
	fprintf(out, "kernel refusal %d\n", -probe->refusal);
	fprintf(out, "kernel vector_bits %u\n", kernel_vector_bits());
	if (probe->counts_nothing)
		fprintf(out, "kernel dead -1\n");
	if (probe->plan.through_broker)
		fprintf(out, "kernel broker %d\n", BROKER_UNHINDERED);
}

static void write_event(FILE *out, const struct plan_event *event)
{
	fprintf(out, " %s %s type=%u config=0x%jx config1=0x%jx config2=0x%jx weight=%g\n",
		event->name, role_name(event->role), event->type, (uintmax_t)event->config,
		(uintmax_t)event->config1, (uintmax_t)event->config2, event->weight);
}

/* A diagnosis may name the user and their paths, so only its code is kept. */
static void write_plan(const struct plan *plan, FILE *out)
{
	static const char *const subjects[SUBJECT_COUNT] = { "bytes", "flops", "cycles", "energy" };

	for (size_t i = 0; i < SUBJECT_COUNT; i++)
		fprintf(out, "# %s: %s %s\n", subjects[i],
			quality_name(plan->capabilities[i].quality),
			plan->capabilities[i].reason ?: "");
	fprintf(out, "plan entry %s\n", plan->table_entry[0] ? plan->table_entry : "none");
	FOR_EACH(socket, plan->sockets, plan->socket_count)
		fprintf(out, "plan socket %u cpus=%s cores=%u caches=%u\n", socket->id,
			socket->cpus, socket->cores, socket->caches);
	FOR_EACH(event, plan->thread_events, plan->thread_event_count) {
		fprintf(out, "plan thread");
		write_event(out, event);
	}
	FOR_EACH(domain, plan->domains, plan->domain_count)
		FOR_EACH(event, domain->events, domain->event_count) {
			fprintf(out, "plan cpu %u %s", domain->cpu, event->channel);
			write_event(out, event);
		}
}

void bundle_write(struct probe *probe, FILE *out)
{
	fprintf(out, "bundle 1\n# A machine's processor and counters, as dramtally %s saw them.\n",
		PACKAGE_VERSION);
	write_plan(&probe->plan, out);
	write_kernel(probe, out);
	write_cpuinfo(probe, out);
	FOR_EACH(pattern, patterns, ARRAY_SIZE(patterns))
		write_matches(probe, out, *pattern);
}
