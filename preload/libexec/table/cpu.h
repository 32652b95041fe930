/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* x86 processors have the first three, Arm processors the last two. */
enum cpu_number {
	CPU_FAMILY,
	CPU_MODEL,
	CPU_STEPPING,
	CPU_IMPLEMENTER,
	CPU_PART,
	CPU_NUMBER_COUNT,
};

/* What /proc/cpuinfo says of the first CPU. What it leaves out is empty or 0. */
struct cpu_identity {
	char vendor[32];
	char name[128];
	char flags[8192];
	uint64_t numbers[CPU_NUMBER_COUNT];
};

/* Here and elsewhere, "root" goes before every system path: "" stands for this machine. */
void cpu_identify(struct cpu_identity *cpu, const char *root);
void cpu_parse(struct cpu_identity *cpu, char *cpuinfo);

bool cpu_has_flag(const struct cpu_identity *cpu, const char *flag);
