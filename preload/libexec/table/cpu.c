/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/libexec/table/cpu.h"

#include "preload/common/base/text.h"

static void take_field(struct cpu_identity *cpu, const char *key, const char *value)
{
	static const char *const number_keys[CPU_NUMBER_COUNT] = {
		"cpu family", "model", "stepping", "CPU implementer", "CPU part",
	};

	if (text_equal(key, "vendor_id"))
		text_format(cpu->vendor, sizeof(cpu->vendor), "%s", value);
	if (text_equal(key, "model name"))
		text_format(cpu->name, sizeof(cpu->name), "%s", value);
	if (text_equal(key, "flags") || text_equal(key, "Features"))
		text_format(cpu->flags, sizeof(cpu->flags), " %s ", value);
	for (int i = 0; i < CPU_NUMBER_COUNT; i++)
		if (text_equal(key, number_keys[i]))
			text_to_u64(value, &cpu->numbers[i]);
}

void cpu_parse(struct cpu_identity *cpu, char *cpuinfo)
{
	*cpu = (struct cpu_identity){ 0 };
	for (char *line; (line = strsep(&cpuinfo, "\n")) && *line;) {
		char *key = strsep(&line, ":");

		if (line)
			take_field(cpu, text_trim(key), text_trim(line));
	}
}

void cpu_identify(struct cpu_identity *cpu, const char *root)
{
	char text[8192];

	if (text_read_file(text, sizeof(text), "%s/proc/cpuinfo", root) < 0)
		text[0] = '\0';
	cpu_parse(cpu, text);
}

bool cpu_has_flag(const struct cpu_identity *cpu, const char *flag)
{
	char word[64];

	return text_format(word, sizeof(word), " %s ", flag) == 0 && strstr(cpu->flags, word);
}
