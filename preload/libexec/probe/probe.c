/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/libexec/probe/probe.h"

#include <errno.h>
#include <sys/stat.h>

#include "preload/common/base/layout.h"
#include "preload/common/base/text.h"
#include "preload/common/support/message.h"
#include "preload/libexec/probe/common/cpumask.h"
#include "preload/libexec/probe/common/kernel.h"
#include "preload/libexec/probe/common/schedule.h"
#include "preload/libexec/probe/common/system.h"
#include "preload/libexec/probe/common/topology.h"
#include "preload/libexec/probe/cores.h"
#include "preload/libexec/probe/events/events.h"
#include "preload/libexec/probe/sockets.h"
#include "preload/libexec/probe/spares.h"

#define FILE_BYTES_MAX (1 << 20)

/* A no-break space comes with text that is copied from a web page; a lone CR ends a line. */
static void mend_blanks(char *text)
{
	for (; *text; text++)
		if (text_starts_with(text, "\xc2\xa0"))
			text[0] = text[1] = ' ';
		else if (text[0] == '\r' && text[1] != '\n')
			text[0] = '\n';
}

/* NULL, or what is wrong with the file, beginning with its line if it has one. */
static const char *load_file(struct probe *probe, const char *path)
{
	struct table_error error;
	struct stat status;
	ssize_t length;
	char *text;

	if (stat(path, &status) < 0)
		return FORMAT(probe->arena, " %s", strerror(errno));
	if (!S_ISREG(status.st_mode) || status.st_size > FILE_BYTES_MAX)
		return " a table is a plain file of at most 1 MiB";
	text = NEW(probe->arena, char, (size_t)status.st_size + 1);
	length = text_read_file(text, (size_t)status.st_size + 1, "%s", path);
	if (length < 0)
		return FORMAT(probe->arena, " %s", strerror((int)-length));
	if (strlen(text) != (size_t)length)
		return " it is not plain text; save it as ASCII or UTF-8";
	mend_blanks(text);
	if (table_parse(&probe->table, text, path, probe->arena, &error) < 0)
		return FORMAT(probe->arena, "%u: %s", error.line, error.cause);
	return NULL;
}

static int is_table(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && text_ends_with(entry->d_name, ".table");
}

/* Adds the site's files to the processor table, and a warning for each that is bad. */
static void load_site_tables(struct probe *probe)
{
	AUTO_FREE struct dirent **entries = NULL;
	char directory[PATH_MAX];
	int count;

	if (layout_path(directory, LAYOUT_CONFIG, "") < 0)
		return;
	count = scandir(directory, &entries, is_table, alphasort);
	for (int i = 0; i < count; i++) {
		const char *path = FORMAT(probe->arena, "%s%s", directory, entries[i]->d_name);
		const char *fault = load_file(probe, path);

		if (fault)
			probe_add_note(probe, "bad_table",
				       FORMAT(probe->arena,
					      "%s:%s. The file is ignored until that is mended.",
					      path, fault));
		free(entries[i]);
	}
}

static const char *name_processor(struct probe *probe)
{
	if (probe->cpu.name[0])
		return probe->cpu.name;
	if (!processor_is_unknown(probe->processor))
		return probe->processor->title ?: probe->processor->name;
	return system_cpu_numbers(probe);
}

void probe_start(struct probe *probe, bool with_site_tables, struct arena *arena)
{
	*probe = (struct probe){ .arena = arena, .root = kernel_root() };
	cpu_identify(&probe->cpu, probe->root);
	if (pmu_list_read(&probe->pmus, probe->root, arena) == -ENOMEM ||
	    table_load_builtin(&probe->table, arena) < 0)
		exit(message_failure("cannot load the processor table: raise the memory limit"));
	if (with_site_tables)
		load_site_tables(probe);
	probe->processor = table_match(&probe->table, &probe->cpu)
				   ?: table_find(&probe->table, SECTION_PROCESSOR, "unknown");
	if (memory_find(&probe->memory, &probe->table, probe->processor, &probe->pmus, arena) < 0)
		must_have(NULL);
	cores_find_kinds(probe);
}

static void describe_node(struct probe *probe)
{
	struct plan *plan = &probe->plan;

	plan->version = PACKAGE_VERSION;
	plan->processor = name_processor(probe);
	plan->table_entry = processor_is_unknown(probe->processor) ? "" : probe->processor->name;
	plan->table_file = probe->processor->file;
	FOR_EACH(set, probe->memory.sets, MEMORY_KIND_COUNT)
		if (*set && (*set)->file)
			plan->table_file = (*set)->file;
	plan->kernel = system_release(probe);
	topology_describe(probe);
}

/* The order matters: the most important events get their counters first. */
void probe_make_plan(struct probe *probe, const char *events)
{
	bool controllers_count;

	describe_node(probe);
	cpumask_drop_repeats(probe, &probe->memory.first);
	probe->refusal = kernel_try_events(system_is_filtered(probe));
	probe->plan.events_refused = probe->refusal < 0;
	schedule_start(probe);

	controllers_count = sockets_plan_memory(probe);
	sockets_plan_energy(probe);
	cores_plan_cycles(probe);
	cores_plan_flops(probe);
	if (!controllers_count)
		cores_plan_fills(probe);
	events_plan(probe, events);
	if (controllers_count)
		cores_plan_spare_fills(probe);
	else
		cores_plan_estimate(probe);
	spares_plan_glimpses(probe);

	cores_judge_multiplexing(probe);
	schedule_finish(probe);
}
