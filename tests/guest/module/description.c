// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns one stanza of a machine's description, which README.md explains, into PMUs. Nothing is ever
 * freed: a PMU lasts as long as the guest, and a bad description ends the run.
 */
#include <linux/device.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "standin.h"

struct text_file {
	struct device_attribute attribute;
	const char *text;
};

struct directory {
	struct attribute_group group;
	struct attribute *files[FILES_MAX + 1];
};

static char *next_word(char **rest)
{
	if (!*rest)
		return "";
	*rest = skip_spaces(*rest);
	return strsep(rest, " \t");
}

static ssize_t show_text(struct device *device, struct device_attribute *attribute, char *page)
{
	return sysfs_emit(page, "%s\n", container_of(attribute, struct text_file, attribute)->text);
}

/* The PMU's sysfs subdirectory of this name, made if need be. NULL names the top. */
static const struct attribute_group *find_directory(struct standin_pmu *pmu, const char *name)
{
	struct directory *directory;
	unsigned int i;

	for (i = 0; pmu->groups[i]; i++)
		if (!strcmp(pmu->groups[i]->name ?: "", name ?: ""))
			return pmu->groups[i];
	if (i + 1 == ARRAY_SIZE(pmu->groups))
		return NULL;
	directory = kzalloc(sizeof(*directory), GFP_KERNEL | __GFP_NOFAIL);
	directory->group.name = name;
	directory->group.attrs = directory->files;
	pmu->groups[i] = &directory->group;
	return &directory->group;
}

static int add_file(struct standin_pmu *pmu, const char *directory, const char *name,
		    const char *text)
{
	const struct attribute_group *group = find_directory(pmu, directory);
	struct text_file *file;
	unsigned int count = 0;

	while (group && group->attrs[count])
		count++;
	if (!group || count == FILES_MAX || !text)
		return -ENOSPC;
	file = kzalloc(sizeof(*file), GFP_KERNEL | __GFP_NOFAIL);
	file->attribute.attr.name = name;
	file->attribute.attr.mode = 0444;
	file->attribute.show = show_text;
	file->text = text;
	group->attrs[count] = &file->attribute.attr;
	return 0;
}

static int parse_file(struct standin_pmu *pmu, char *rest)
{
	char *name = next_word(&rest);
	const char *directory = strchr(name, '/') ? strsep(&name, "/") : NULL;

	return add_file(pmu, directory, name, next_word(&rest));
}

static int parse_signal_term(struct standin_signal *signal, char *term)
{
	const struct {
		const char *name;
		u64 *value;
	} terms[] = {
		{ "config1", &signal->config1 },   { "combinable", &signal->combinable },
		{ "rate", &signal->rate },	   { "step", &signal->step },
		{ "counters", &signal->counters },
	};
	const char *name = strsep(&term, "=");

	for (unsigned int i = 0; term && i < ARRAY_SIZE(terms); i++)
		if (!strcmp(name, terms[i].name))
			return kstrtou64(term, 0, terms[i].value);
	return -EINVAL;
}

static int parse_signal(struct standin_pmu *pmu, char *rest)
{
	struct standin_signal *signal;
	int err;

	if (pmu->signal_count == SIGNALS_MAX)
		return -ENOSPC;
	signal = &pmu->signals[pmu->signal_count++];
	signal->name = next_word(&rest);
	signal->counters = 1;
	err = kstrtou64(next_word(&rest), 0, &signal->config);
	while (!err && rest)
		err = parse_signal_term(signal, next_word(&rest));
	return err;
}

static int parse_generic(struct standin_pmu *pmu, char *rest)
{
	static const char *const names[] = {
		[PERF_COUNT_HW_CPU_CYCLES] = "cycles",
		[PERF_COUNT_HW_INSTRUCTIONS] = "instructions",
		[PERF_COUNT_HW_CACHE_REFERENCES] = "cache-references",
		[PERF_COUNT_HW_CACHE_MISSES] = "cache-misses",
		[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = "branches",
	};
	int index = match_string(names, ARRAY_SIZE(names), next_word(&rest));

	return index < 0 ? index : kstrtou64(next_word(&rest), 0, &pmu->generic[index]);
}

static int parse_fixed(struct standin_pmu *pmu, char *rest)
{
	if (pmu->fixed_count == FIXED_MAX)
		return -ENOSPC;
	return kstrtou64(next_word(&rest), 0, &pmu->fixed[pmu->fixed_count++]);
}

static int parse_line(struct standin_pmu *pmu, char *rest)
{
	const char *key = next_word(&rest);

	if (!strcmp(key, "scope")) {
		const char *scope = next_word(&rest);

		pmu->per_socket = !strcmp(scope, "socket");
		return pmu->per_socket || !strcmp(scope, "thread") ? 0 : -EINVAL;
	}
	if (!strcmp(key, "cpus"))
		return cpulist_parse(next_word(&rest), &pmu->cpus);
	if (!strcmp(key, "listed")) {
		pmu->listed = next_word(&rest);
		return 0;
	}
	if (!strcmp(key, "counters"))
		return kstrtou32(next_word(&rest), 0, &pmu->counters);
	if (!strcmp(key, "filters"))
		return kstrtou32(next_word(&rest), 0, &pmu->filters);
	if (!strcmp(key, "fixed"))
		return parse_fixed(pmu, rest);
	if (!strcmp(key, "generic"))
		return parse_generic(pmu, rest);
	if (!strcmp(key, "file"))
		return parse_file(pmu, rest);
	if (!strcmp(key, "signal"))
		return parse_signal(pmu, rest);
	return *key ? -EINVAL : 0;
}

/* A socket's PMU lists one CPU of each socket; that of one kind of core lists all of its CPUs. */
static int add_cpu_list(struct standin_pmu *pmu)
{
	cpumask_var_t listed;
	const char *text;
	unsigned int cpu;

	if (pmu->listed)
		return add_file(pmu, NULL, "cpumask", pmu->listed);
	if (!pmu->per_socket && cpumask_equal(&pmu->cpus, cpu_online_mask))
		return 0;
	if (!zalloc_cpumask_var(&listed, GFP_KERNEL))
		return -ENOMEM;
	for_each_cpu(cpu, &pmu->cpus)
		cpumask_set_cpu(pmu->per_socket ? standin_socket_cpu(cpu) : cpu, listed);
	text = kasprintf(GFP_KERNEL, "%*pbl", cpumask_pr_args(listed));
	free_cpumask_var(listed);
	return add_file(pmu, NULL, pmu->per_socket ? "cpumask" : "cpus", text);
}

/* A negative number stands for a PMU whose name has none. */
static int make_pmu(const char *name, int number, const char *body)
{
	struct standin_pmu *pmu = kzalloc(sizeof(*pmu), GFP_KERNEL | __GFP_NOFAIL);
	char *lines = kstrdup(body, GFP_KERNEL | __GFP_NOFAIL);

	if (number < 0)
		strscpy(pmu->name, name, sizeof(pmu->name));
	else
		snprintf(pmu->name, sizeof(pmu->name), "%s_%d", name, number);
	pmu->number = max(number, 0);
	cpumask_copy(&pmu->cpus, cpu_online_mask);

	for (int line = 2; lines; line++) {
		int err = parse_line(pmu, strim(strsep(&lines, "\n")));

		if (err) {
			pr_err("standin: %s: line %d of its stanza is wrong\n", pmu->name, line);
			return err;
		}
	}
	return add_cpu_list(pmu) ?: standin_register(pmu);
}

int standin_describe(char *stanza)
{
	char *heading = strsep(&stanza, "\n");
	const char *name;
	int first, last, err = 0;

	if (!stanza || strcmp(next_word(&heading), "pmu") != 0)
		return -EINVAL;
	name = next_word(&heading);
	if (!heading)
		return make_pmu(name, -1, stanza);
	if (sscanf(heading, "%d-%d", &first, &last) != 2)
		return -EINVAL;
	for (int number = first; number <= last && !err; number++)
		err = make_pmu(name, number, stanza);
	return err;
}
