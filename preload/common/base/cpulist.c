/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/base/cpulist.h"

#include <errno.h>

#include "preload/common/base/text.h"

int cpulist_next(const struct cpulist *list, int after)
{
	for (int cpu = after + 1; cpu < CPULIST_MAX; cpu = (cpu / 64 + 1) * 64) {
		uint64_t rest = list->words[cpu / 64] >> cpu % 64;

		if (rest)
			return cpu + __builtin_ctzll(rest);
	}
	return -1;
}

unsigned int cpulist_count(const struct cpulist *list)
{
	unsigned int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(list->words); i++)
		count += (unsigned int)__builtin_popcountll(list->words[i]);
	return count;
}

static const char *parse_cpu(const char *text, unsigned long *cpu)
{
	char *end;

	if (*text < '0' || *text > '9')
		return NULL;
	*cpu = strtoul(text, &end, 10);
	return *cpu < CPULIST_MAX ? end : NULL;
}

int cpulist_parse(struct cpulist *list, const char *text)
{
	*list = (struct cpulist){ 0 };
	while (*text) {
		unsigned long first = 0, last;

		text = parse_cpu(text, &first);
		last = first;
		if (text && *text == '-')
			text = parse_cpu(text + 1, &last);
		if (!text || last < first || (*text && *text != ','))
			return -EINVAL;
		while (first <= last)
			cpulist_add(list, (unsigned int)first++);
		text += *text == ',';
	}
	return 0;
}

int cpulist_format(const struct cpulist *list, char *text, size_t size)
{
	size_t used = 0;

	text[0] = '\0';
	for (int first = cpulist_next(list, -1), last; first >= 0;
	     first = cpulist_next(list, last)) {
		const char *comma = used ? "," : "";
		int err;

		for (last = first; cpulist_has(list, (unsigned int)last + 1);)
			last++;
		if (last == first)
			err = text_format(text + used, size - used, "%s%d", comma, first);
		else
			err = text_format(text + used, size - used, "%s%d-%d", comma, first, last);
		if (err < 0) {
			text[used] = '\0';
			return err;
		}
		used += strlen(text + used);
	}
	return 0;
}

int cpulist_of_thread(struct cpulist *list, pid_t tid)
{
	return sched_getaffinity(tid, sizeof(*list), (cpu_set_t *)list) < 0 ? -errno : 0;
}
