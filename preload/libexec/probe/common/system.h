/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/probe/common/context.h"

/*
 * What /proc, /sys and /boot say about the system. It is used to explain failures. Whether an event
 * works is decided by trying it.
 */

#define NODE_DIRECTORY "/sys/devices/system/node"

/* The start of a file, or "" if it cannot be read. */
const char *system_read(const struct probe *probe, const char *path);
bool system_has(const struct probe *probe, const char *path);

const char *system_release(const struct probe *probe);
/* Is the kernel older than a release such as "5.6"? */
bool system_is_older(const struct probe *probe, const char *release);
/* As a table would match them: "vendor=GenuineIntel family=0x6 model=0x55". */
const char *system_cpu_numbers(const struct probe *probe);

/* Has some NUMA node memory, and no CPU? */
bool system_has_node_without_cpus(const struct probe *probe);
bool system_has_several_nodes(const struct probe *probe);

long system_paranoid(const struct probe *probe);
bool system_is_filtered(const struct probe *probe);
/* The sign that this is a virtual machine, as a clause; NULL on bare metal. */
const char *system_virtual_sign(const struct probe *probe);
bool system_has_module(const struct probe *probe, const char *module);
/* What modules.dep says. Where that cannot be read, both are false. */
bool system_has_module_file(const struct probe *probe, const char *module);
bool system_lacks_module_file(const struct probe *probe, const char *module);

/*
 * Names for use in a shell command. They come from /etc/passwd and /etc/group alone, since a
 * directory service can be slow.
 */
const char *system_user_name(const struct probe *probe, uid_t user);
const char *system_group_name(const struct probe *probe, gid_t group);

struct kernel_option {
	char value;	  /* 'y', 'm' or 'n'; 0 if no configuration can be read */
	const char *seen; /* a sentence */
};

struct kernel_option system_find_option(const struct probe *probe, const char *name);
