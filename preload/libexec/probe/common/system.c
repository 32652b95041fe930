/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/libexec/probe/common/system.h"

#include <grp.h>
#include <pwd.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/spawn.h"
#include "preload/common/base/text.h"

#define CONFIG_BYTES_MAX (1 << 20)

const char *system_read(const struct probe *probe, const char *path)
{
	char text[8192];

	if (text_read_file(text, sizeof(text), "%s%s", probe->root, path) < 0)
		return "";
	return FORMAT(probe->arena, "%s", text);
}

bool system_has(const struct probe *probe, const char *path)
{
	return access(FORMAT(probe->arena, "%s%s", probe->root, path), F_OK) == 0;
}

const char *system_release(const struct probe *probe)
{
	return system_read(probe, "/proc/sys/kernel/osrelease");
}

bool system_is_older(const struct probe *probe, const char *release)
{
	const char *own = system_release(probe);

	return own[0] && strverscmp(own, release) < 0;
}

const char *system_cpu_numbers(const struct probe *probe)
{
	const uint64_t *numbers = probe->cpu.numbers;

	if (!probe->cpu.vendor[0])
		return FORMAT(probe->arena, "implementer=0x%x part=0x%x",
			      (unsigned int)numbers[CPU_IMPLEMENTER],
			      (unsigned int)numbers[CPU_PART]);
	return FORMAT(probe->arena, "vendor=%s family=0x%x model=0x%x", probe->cpu.vendor,
		      (unsigned int)numbers[CPU_FAMILY], (unsigned int)numbers[CPU_MODEL]);
}

static struct cpulist read_nodes(const struct probe *probe, const char *kind)
{
	struct cpulist nodes = { 0 }; /* they are written as CPUs are */

	cpulist_parse(&nodes, system_read(probe, FORMAT(probe->arena, NODE_DIRECTORY "/%s", kind)));
	return nodes;
}

bool system_has_node_without_cpus(const struct probe *probe)
{
	struct cpulist with_memory = read_nodes(probe, "has_memory");
	struct cpulist with_cpus = read_nodes(probe, "has_cpu");

	for (int node = -1; (node = cpulist_next(&with_memory, node)) >= 0;)
		if (!cpulist_has(&with_cpus, (unsigned int)node))
			return true;
	return false;
}

bool system_has_several_nodes(const struct probe *probe)
{
	struct cpulist with_memory = read_nodes(probe, "has_memory");

	return cpulist_count(&with_memory) > 1;
}

long system_paranoid(const struct probe *probe)
{
	return strtol(system_read(probe, "/proc/sys/kernel/perf_event_paranoid"), NULL, 10);
}

bool system_is_filtered(const struct probe *probe)
{
	return strstr(system_read(probe, "/proc/self/status"), "\nSeccomp:\t2");
}

/* Arm processors have no flag for it, so there the firmware's names are all that there is. */
const char *system_virtual_sign(const struct probe *probe)
{
	const char *maker, *product;

	if (cpu_has_flag(&probe->cpu, "hypervisor"))
		return "/proc/cpuinfo has the hypervisor flag";
	if (probe->cpu.vendor[0])
		return NULL;
	maker = system_read(probe, "/sys/class/dmi/id/sys_vendor");
	product = system_read(probe, "/sys/class/dmi/id/product_name");
	if ((text_equal(maker, "Amazon EC2") && !strstr(product, "metal")) ||
	    text_equal(maker, "QEMU") || text_equal(maker, "Google") || strstr(product, "Virtual"))
		return FORMAT(probe->arena, "the firmware calls the machine '%s %s'", maker,
			      product);
	return NULL;
}

bool system_has_module(const struct probe *probe, const char *module)
{
	char *path = FORMAT(probe->arena, "/sys/module/%s", module);

	for (char *dash = path; (dash = strchr(dash, '-'));)
		*dash = '_';
	return system_has(probe, path);
}

static FILE *open_file(const struct probe *probe, const char *path)
{
	return fopen(FORMAT(probe->arena, "%s%s", probe->root, path), "re");
}

/* 1, 0, or -1 if the list of modules cannot be read. */
static int find_module_file(const struct probe *probe, const char *module)
{
	AUTO_FCLOSE FILE *file = open_file(
		probe, FORMAT(probe->arena, "/lib/modules/%s/modules.dep", system_release(probe)));
	const char *name = FORMAT(probe->arena, "/%s.ko", module);
	AUTO_FREE char *line = NULL;
	size_t size = 0;

	while (file && getline(&line, &size, file) > 0)
		if (strstr(line, name))
			return 1;
	return file ? 0 : -1;
}

bool system_has_module_file(const struct probe *probe, const char *module)
{
	return find_module_file(probe, module) == 1;
}

bool system_lacks_module_file(const struct probe *probe, const char *module)
{
	return find_module_file(probe, module) == 0;
}

const char *system_user_name(const struct probe *probe, uid_t user)
{
	AUTO_FCLOSE FILE *file = open_file(probe, "/etc/passwd");

	for (const struct passwd *entry; file && (entry = fgetpwent(file));)
		if (entry->pw_uid == user)
			return FORMAT(probe->arena, "%s", entry->pw_name);
	return FORMAT(probe->arena, "$(id -nu %u)", user);
}

const char *system_group_name(const struct probe *probe, gid_t group)
{
	AUTO_FCLOSE FILE *file = open_file(probe, "/etc/group");

	for (const struct group *entry; file && (entry = fgetgrent(file));)
		if (entry->gr_gid == group)
			return FORMAT(probe->arena, "%s", entry->gr_name);
	return FORMAT(probe->arena, "%u", group);
}

static const char *unzip(const struct probe *probe, const char *path)
{
	const char *const argv[] = { "/bin/gzip", "-dc", path, NULL }, *const envp[] = { NULL };
	void *text;
	size_t size;

	if (access(path, R_OK) < 0 ||
	    spawn_capture(argv, envp, clock_now() + NS_PER_SECOND, probe->arena, &text, &size) != 0)
		return NULL;
	return arena_strndup(probe->arena, text, size);
}

static const char *read_config(const struct probe *probe, const char *name)
{
	const char *path = FORMAT(probe->arena, "%s%s", probe->root, name);
	char *text;

	if (text_ends_with(name, ".gz"))
		return unzip(probe, path);
	text = NEW(probe->arena, char, CONFIG_BYTES_MAX);
	return text_read_file(text, CONFIG_BYTES_MAX, "%s", path) > 0 ? text : NULL;
}

struct kernel_option system_find_option(const struct probe *probe, const char *name)
{
	struct arena *arena = probe->arena;
	const char *const files[] = {
		FORMAT(arena, "/boot/config-%s", system_release(probe)),
		FORMAT(arena, "/lib/modules/%s/config", system_release(probe)),
		"/proc/config.gz",
	};
	const char *setting = FORMAT(arena, "\n%s=", name);

	FOR_EACH(file, files, ARRAY_SIZE(files)) {
		const char *text = read_config(probe, *file), *line;
		char value;

		if (!text)
			continue;
		line = strstr(FORMAT(arena, "\n%s", text), setting);
		if (!line)
			return (struct kernel_option){ 'n', FORMAT(arena, "%s does not set %s.",
								   *file, name) };
		value = line[strlen(setting)];
		return (struct kernel_option){ value,
					       FORMAT(arena, "%s has %s=%c.", *file, name, value) };
	}
	return (struct kernel_option){ 0, "The kernel's configuration cannot be read." };
}
