/* SPDX-License-Identifier: BSD-3-Clause */
/* perf's forms: "uncore_imc/event=0x04,umask=0x03/", "uncore_imc/cas_count_read/" and "r01c7". */
#include <ctype.h>
#include <errno.h>
#include <linux/perf_event.h>

#include "preload/common/base/text.h"
#include "preload/common/support/nearest.h"
#include "preload/common/support/word_list.h"
#include "preload/libexec/probe/events/resolver.h"

static int is_plain_name(const struct dirent *entry)
{
	return !strchr(entry->d_name, '.');
}

/* The names in a PMU's "format" or "events" directory, ending with NULL. */
static const char **list_directory(struct probe *probe, const struct pmu *pmu,
				   const char *directory)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(FORMAT(probe->arena, "%s/%s", pmu->path, directory), &entries,
			    is_plain_name, alphasort);
	const char **names = NEW(probe->arena, const char *, (size_t)MAX(count, 0) + 1);

	for (int i = 0; i < count; i++) {
		names[i] = FORMAT(probe->arena, "%s", entries[i]->d_name);
		free(entries[i]);
	}
	return names;
}

static bool is_named(struct probe *probe, const struct pmu *pmu, const char *name)
{
	const char *family = pmu_family(pmu, probe->arena);

	return text_equal(pmu->name, name) || text_equal(family, name) ||
	       (text_starts_with(family, "uncore_") &&
		text_equal(family + strlen("uncore_"), name));
}

static const char *advise_on_term(struct probe *probe, const struct pmu *pmu, const char *term)
{
	const char *alias = nearest_of(term, list_directory(probe, pmu, "events"));
	const char *terms =
		words_join(probe->arena, list_directory(probe, pmu, "format"), ", ", " and ");

	if (alias)
		return FORMAT(probe->arena, "%s has no '%s'. Did you mean %s?", pmu->name, term,
			      alias);
	return FORMAT(probe->arena, "%s has no '%s'. Its terms are %s.", pmu->name, term,
		      terms[0] ? terms : "config, config1 and config2");
}

/* NULL, or what is wrong with the term. */
static const char *add_term(struct probe *probe, const struct pmu *pmu, const char *text,
			    struct pmu_terms *terms)
{
	struct pmu_terms alone = { 0 };
	struct plan_event trial;
	double scale;
	int err;

	if (!*text || text_starts_with(text, "name=") ||
	    pmu_read_alias(pmu, text, terms, &scale) == 0)
		return NULL;
	if (pmu_terms_add(&alone, text) < 0)
		return FORMAT(probe->arena, "'%s' is not a term such as umask=0x03.", text);
	err = pmu_encode_configs(pmu, &alone, &trial);
	if (err == -ERANGE)
		return FORMAT(probe->arena, "The value in '%s' is too large for %s.", text,
			      pmu->name);
	if (err < 0)
		return advise_on_term(probe, pmu, alone.items[0].name);
	return pmu_terms_add(terms, text) < 0 ? "It has too many terms." : NULL;
}

static void add_pmu(struct probe *probe, struct event_request *request, const struct pmu *pmu,
		    const char *text)
{
	char *rest = FORMAT(probe->arena, "%s", text);
	struct pmu_terms terms = { 0 };
	struct plan_event event = { 0 };

	while (rest && !request->problem)
		request->problem = add_term(probe, pmu, text_trim(strsep(&rest, ",")), &terms);
	if (request->problem)
		return;
	if (terms.count == 0 || pmu_encode(pmu, &terms, &event) < 0)
		request->problem =
			"It needs terms between the slashes, as in cpu/event=0xc7,umask=0x01/.";
	else
		request_add(probe, request, event);
}

static const char *advise_on_pmu(struct probe *probe, const char *name)
{
	struct nearest nearest = { .typed = name };

	FOR_EACH(pmu, probe->pmus.items, probe->pmus.count)
		nearest_offer(&nearest, pmu_family(pmu, probe->arena));
	if (nearest.count == 0)
		return "This node has no such PMU; " PMU_DIRECTORY " lists those that it has.";
	return FORMAT(probe->arena, "This node has no such PMU. Did you mean %s?",
		      nearest.names[0]);
}

static void resolve_terms(struct probe *probe, struct event_request *request, char *text)
{
	const char *name = strsep(&text, "/"), *terms = strsep(&text, "/");

	if (!text)
		request->problem = "It needs a closing slash, as in cpu/event=0xc7,umask=0x01/.";
	else if (*text && !text_equal(text, "u") && !text_equal(text, ":u"))
		request->problem =
			"Leave out what follows the last slash: threads are counted in user mode.";
	FOR_EACH(pmu, probe->pmus.items, probe->pmus.count)
		if (!request->problem && is_named(probe, pmu, name))
			add_pmu(probe, request, pmu, terms);
	if (!request_is_answered(request))
		request->problem = advise_on_pmu(probe, name);
}

/*
 * Finds the alias in only one family of PMUs, since the same name in another family counts
 * something else.
 */
static void resolve_alias(struct probe *probe, struct event_request *request, const char *alias)
{
	const char *family = NULL;

	FOR_EACH(pmu, probe->pmus.items, probe->pmus.count) {
		bool is_core = text_starts_with(pmu->name, "cpu");
		struct pmu_terms terms = { 0 };
		double scale;

		if (pmu_read_alias(pmu, alias, &terms, &scale) < 0)
			continue;
		family = family ?: is_core ? "cpu" : pmu_family(pmu, probe->arena);
		if (text_equal(family, is_core ? "cpu" : pmu_family(pmu, probe->arena)))
			add_pmu(probe, request, pmu, alias);
	}
}

static void resolve(struct probe *probe, struct event_request *request)
{
	char *text = FORMAT(probe->arena, "%s", request->name);
	struct plan_event raw = { .type = PERF_TYPE_RAW };

	for (char *letter = text; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	if (strchr(text, '/'))
		resolve_terms(probe, request, text);
	else if (text[0] == 'r' &&
		 text_to_u64(FORMAT(probe->arena, "0x%s", text + 1), &raw.config) == 0)
		request_add(probe, request, raw);
	else if (!text_equal(text, "cycles")) /* Arm's socket PMUs have one too */
		resolve_alias(probe, request, text);
}

static void list(struct probe *probe, struct event_list *event_list)
{
	FOR_EACH(pmu, probe->pmus.items, probe->pmus.count) {
		struct cpulist cpus;
		bool per_socket = pmu_read_cpus(pmu, "cpumask", &cpus) == 0;

		/* The msr PMU cannot leave out the kernel's time, as every thread's event must. */
		if (text_equal(pmu->name, "msr"))
			continue;
		for (const char **alias = list_directory(probe, pmu, "events"); *alias; alias++) {
			char terms[256];

			text_read_file(terms, sizeof(terms), "%s/events/%s", pmu->path, *alias);
			event_list_add(probe, event_list,
				       (struct event_info){
					       FORMAT(probe->arena, "%s/%s/",
						      pmu_family(pmu, probe->arena), *alias),
					       FORMAT(probe->arena, "%s", terms), per_socket });
		}
	}
}

const struct event_resolver sysfs_resolver = { resolve, list };
