/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/libexec/table/pmu.h"

#include <errno.h>
#include <limits.h>
#include <math.h>

#include "preload/common/base/text.h"

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

int pmu_list_read(struct pmu_list *list, const char *root, struct arena *arena)
{
	AUTO_FREE struct dirent **entries = NULL;
	char directory[PATH_MAX];
	int count;

	*list = (struct pmu_list){ 0 };
	text_format(directory, sizeof(directory), "%s" PMU_DIRECTORY, root);
	count = scandir(directory, &entries, is_visible, versionsort);
	if (count < 0)
		return -errno;
	list->items = ARENA_NEW(arena, struct pmu, (size_t)count);
	for (int i = 0; i < count; i++) {
		const char *path = arena_printf(arena, "%s/%s", directory, entries[i]->d_name);

		if (path && list->items)
			list->items[list->count++] = (struct pmu){ text_base_name(path), path };
		free(entries[i]);
	}
	return list->count == (size_t)count ? 0 : -ENOMEM;
}

bool pmu_matches(const struct pmu *pmu, const char *pattern)
{
	const char *name = pmu->name;

	for (; *pattern; pattern++) {
		size_t digits = strspn(name, "0123456789");

		if (text_equal(pattern, "*"))
			return true;
		if (*pattern == 'N' && digits)
			name += digits;
		else if (*name++ != *pattern)
			return false;
	}
	return !*name;
}

const struct pmu *pmu_find(const struct pmu_list *list, const char *pattern)
{
	FOR_EACH(pmu, list->items, list->count)
		if (pmu_matches(pmu, pattern))
			return pmu;
	return NULL;
}

const char *pmu_family(const struct pmu *pmu, struct arena *arena)
{
	const char *last = strrchr(pmu->name, '_');
	uint64_t number;

	if (!last || text_to_u64(last + 1, &number) < 0)
		return pmu->name;
	return arena_strndup(arena, pmu->name, (size_t)(last - pmu->name)) ?: pmu->name;
}

int pmu_read_type(const struct pmu *pmu, uint32_t *type)
{
	char text[32];
	uint64_t number;

	if (text_read_file(text, sizeof(text), "%s/type", pmu->path) < 0 ||
	    text_to_u64(text, &number) < 0)
		return -ENODEV;
	*type = (uint32_t)number;
	return 0;
}

int pmu_read_cpus(const struct pmu *pmu, const char *file, struct cpulist *cpus)
{
	char text[4096];
	ssize_t length = text_read_file(text, sizeof(text), "%s/%s", pmu->path, file);

	*cpus = (struct cpulist){ 0 };
	return length < 0 ? (int)length : cpulist_parse(cpus, text);
}

int pmu_terms_add(struct pmu_terms *terms, const char *text)
{
	size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_-");
	struct pmu_term term = { .value = 1 };

	if (length == 0 || length >= sizeof(term.name))
		return -EINVAL;
	if (text[length] && (text[length] != '=' || text_to_u64(text + length + 1, &term.value)))
		return -EINVAL;
	if (terms->count == PMU_TERMS_MAX)
		return -E2BIG;
	memcpy(term.name, text, length);
	terms->items[terms->count++] = term;
	return 0;
}

static double read_scale(const struct pmu *pmu, const char *alias)
{
	char text[64];
	double scale;

	if (text_read_file(text, sizeof(text), "%s/events/%s.scale", pmu->path, alias) < 0)
		return 0;
	scale = strtod(text, NULL);
	text_read_file(text, sizeof(text), "%s/events/%s.unit", pmu->path, alias);
	if (text_equal(text, "MiB"))
		scale *= 1 << 20;
	else if (!text_equal(text, "Joules"))
		return 0;
	return isfinite(scale) && scale > 0 ? scale : 0;
}

int pmu_read_alias(const struct pmu *pmu, const char *alias, struct pmu_terms *terms, double *scale)
{
	char text[512], *rest = text;
	int err = 0;

	if (strpbrk(alias, "/.") ||
	    text_read_file(text, sizeof(text), "%s/events/%s", pmu->path, alias) <= 0)
		return -ENOENT;
	while (rest && err == 0)
		err = pmu_terms_add(terms, text_trim(strsep(&rest, ",")));
	*scale = read_scale(pmu, alias);
	return err;
}

static uint64_t *find_config(struct plan_event *event, const char *name, size_t length)
{
	static const char *const names[] = { "config", "config1", "config2" };
	uint64_t *const configs[] = { &event->config, &event->config1, &event->config2 };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (length == strlen(names[i]) && text_starts_with(name, names[i]))
			return configs[i];
	return NULL;
}

int pmu_place(const char *format, uint64_t value, struct plan_event *event)
{
	size_t length = strcspn(format, ":");
	uint64_t *config = find_config(event, format, length);
	struct cpulist bits; /* they are written as CPUs are */

	if (!config || !format[length] || cpulist_parse(&bits, format + length + 1) < 0 ||
	    cpulist_next(&bits, 63) >= 0)
		return -EINVAL;
	for (int bit = -1; (bit = cpulist_next(&bits, bit)) >= 0; value >>= 1)
		*config = (*config & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
	return value ? -ERANGE : 0;
}

static int encode_term(const struct pmu *pmu, const struct pmu_term *term, struct plan_event *event)
{
	uint64_t *whole = find_config(event, term->name, strlen(term->name));
	char format[128];

	if (whole) {
		*whole = term->value;
		return 0;
	}
	if (text_read_file(format, sizeof(format), "%s/format/%s", pmu->path, term->name) < 0)
		return -ENOENT;
	return pmu_place(format, term->value, event);
}

int pmu_encode_configs(const struct pmu *pmu, const struct pmu_terms *terms,
		       struct plan_event *event)
{
	int err = 0;

	event->config = event->config1 = event->config2 = 0;
	for (size_t i = 0; i < terms->count && err == 0; i++)
		err = encode_term(pmu, &terms->items[i], event);
	return err;
}

int pmu_encode(const struct pmu *pmu, const struct pmu_terms *terms, struct plan_event *event)
{
	return pmu_encode_configs(pmu, terms, event) ?: pmu_read_type(pmu, &event->type);
}
