/* SPDX-License-Identifier: BSD-3-Clause */
/* The processor table's names, which serve where libpfm4 is older than the processor. */
#include "preload/common/base/text.h"
#include "preload/libexec/probe/events/core_sets.h"
#include "preload/libexec/probe/events/resolver.h"

/* Intel's name for DRAM accesses stands for the table's events, whatever the processor. */
#define ACCESSES "UNC_M_CAS_COUNT"
#define ROLE_BIT(role) (1U << (role))

static const struct access {
	const char *name;
	unsigned int roles;
	const char *description;
} accesses[] = {
	{ ACCESSES ":RD", ROLE_BIT(ROLE_READ_BYTES), "Cache lines read from DRAM" },
	{ ACCESSES ":WR", ROLE_BIT(ROLE_WRITE_BYTES), "Cache lines written to DRAM" },
	{ ACCESSES ":ALL",
	  ROLE_BIT(ROLE_READ_BYTES) | ROLE_BIT(ROLE_WRITE_BYTES) | ROLE_BIT(ROLE_BYTES),
	  "Cache lines read from or written to DRAM" },
};

static bool is_part_of(const struct access *access, const struct plan_event *event)
{
	return event->memory == MEMORY_DDR && (access->roles & ROLE_BIT(event->role));
}

/* Drops the modifiers that change nothing, such as the ":e=0:t=0" that PAPI prints. */
static const char *without_defaults(struct probe *probe, const char *name)
{
	char *text = FORMAT(probe->arena, "%s", name_without_pmu(name));

	for (char *last; (last = strrchr(text, ':'));) {
		if (!text_ends_with(last, "=0") && strcasecmp(last, ":u") != 0)
			break;
		*last = '\0';
	}
	return text;
}

/* "skx_unc_imc3::" asks for the channel uncore_imc_3. */
static bool is_on_channel(struct probe *probe, const char *name, const struct plan_event *event)
{
	const char *end = strstr(name, "::"), *digits = end;

	while (digits && digits > name && digits[-1] >= '0' && digits[-1] <= '9')
		digits--;
	return digits == end || text_ends_with(event->channel, FORMAT(probe->arena, "_%.*s",
								      (int)(end - digits), digits));
}

static void resolve_memory(struct probe *probe, struct event_request *request, const char *name)
{
	const struct access *access = NULL;

	FOR_EACH(candidate, accesses, ARRAY_SIZE(accesses))
		if (names_are_equal(candidate->name, name))
			access = candidate;
	for (const struct socket_event *item = probe->memory.first; item; item = item->next) {
		struct plan_event event = item->event;

		event.weight = access ? event.weight / CACHE_LINE_BYTES : 1;
		if ((access ? is_part_of(access, &event) : names_are_equal(event.name, name)) &&
		    is_on_channel(probe, request->name, &event))
			request_add_on_cpu(probe, request, event, item->cpu);
	}
	if (request->socket_parts || (!access && !names_are_equal(name, ACCESSES)))
		return;
	if (!probe->memory.first)
		request->problem =
			"This node has no memory-controller counters; see 'dramtally check'.";
	else if (!access)
		request->incomplete_name = name;
	else if (!is_part_of(access, &probe->memory.first->event) &&
		 probe->memory.first->event.role == ROLE_BYTES)
		request->problem =
			"This processor does not tell reads from writes. Use " ACCESSES ":ALL.";
	else
		request->problem = "This node has no such channel. Leave out the part before '::'.";
}

static void resolve(struct probe *probe, struct event_request *request)
{
	const char *name = without_defaults(probe, request->name);

	resolve_memory(probe, request, name);
	FOR_EACH(kind, probe->kinds, probe->kind_count)
		for (enum section_kind wanted = SECTION_FLOPS; wanted <= SECTION_FILLS; wanted++) {
			const struct section *set = core_set_find(probe, kind, wanted);
			struct plan_event event;

			for (struct table_event *entry = set ? set->events : NULL; entry;
			     entry = entry->next)
				if (names_are_equal(entry->name, name) &&
				    core_event_encode(kind, entry, &event) == 0)
					request_add(probe, request, event);
		}
}

static void list_set(struct probe *probe, struct event_list *event_list, const struct section *set)
{
	static const char *const descriptions[ROLE_COUNT] = {
		[ROLE_FLOPS] = "Floating-point work",
		[ROLE_READ_BYTES] = "Reads from memory",
		[ROLE_WRITE_BYTES] = "Writes to memory",
		[ROLE_BYTES] = "Reads from and writes to memory",
	};

	for (struct table_event *entry = set ? set->events : NULL; entry; entry = entry->next)
		event_list_add(probe, event_list,
			       (struct event_info){ entry->name, descriptions[entry->role],
						    set->kind == SECTION_MEMORY });
}

static void list(struct probe *probe, struct event_list *event_list)
{
	FOR_EACH(access, accesses, ARRAY_SIZE(accesses))
		for (const struct socket_event *item = probe->memory.first; item; item = item->next)
			if (is_part_of(access, &item->event))
				event_list_add(probe, event_list,
					       (struct event_info){ access->name,
								    access->description, true });
	FOR_EACH(set, probe->memory.sets, MEMORY_KIND_COUNT)
		list_set(probe, event_list, *set);
	FOR_EACH(kind, probe->kinds, probe->kind_count) {
		list_set(probe, event_list, core_set_find(probe, kind, SECTION_FLOPS));
		list_set(probe, event_list, core_set_find(probe, kind, SECTION_FILLS));
	}
}

const struct event_resolver table_resolver = { resolve, list };
