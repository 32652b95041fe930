/* SPDX-License-Identifier: BSD-3-Clause */
#include <errno.h>

#include "preload/common/base/text.h"
#include "preload/libexec/probe/common/cpumask.h"
#include "preload/libexec/probe/common/domains.h"
#include "preload/libexec/probe/common/schedule.h"
#include "preload/libexec/probe/common/topology.h"
#include "preload/libexec/probe/diagnosis/diagnosis.h"
#include "preload/libexec/probe/events/advice.h"
#include "preload/libexec/probe/events/events.h"

#define SEPARATORS ",; \t\r\n"
#define NAME_LENGTH_MAX 255
#define NAMES_MAX 256

static const struct event_resolver *const resolvers[] = { &table_resolver, &sysfs_resolver,
							  &libpfm_resolver };

char *events_next_name(char **list)
{
	char *name = *list + strspn(*list, SEPARATORS), *end = name;

	for (bool in_terms = false; *end && (in_terms || !strchr(SEPARATORS, *end)); end++)
		if (*end == '/')
			in_terms = !in_terms && strchr(end + 1, '/');
	*list = end + (*end != '\0');
	*end = '\0';
	return *name ? name : NULL;
}

/* PAPI's scripts name a socket by one of its CPUs. */
static void take_cpu(struct probe *probe, struct event_request *request)
{
	const char *modifier = strcasestr(request->typed, ":cpu="), *number;
	uint64_t cpu;
	size_t length;

	if (!modifier)
		return;
	number = modifier + strlen(":cpu=");
	length = strcspn(number, ":");
	request->name = FORMAT(probe->arena, "%.*s%s", (int)(modifier - request->typed),
			       request->typed, number + length);
	if (text_to_u64(FORMAT(probe->arena, "%.*s", (int)length, number), &cpu) == 0 &&
	    cpu < CPULIST_MAX && topology_socket_of(probe, (unsigned int)cpu))
		request->cpu = (int)cpu;
	else
		request->problem =
			"This node has no such CPU. Leave out cpu= to count on every socket.";
}

static struct event_request resolve(struct probe *probe, const char *typed)
{
	struct event_request request = { .typed = typed, .name = typed, .cpu = -1 };

	if (strlen(typed) > NAME_LENGTH_MAX)
		request.problem = "The name is too long. Part the names with commas.";
	take_cpu(probe, &request);
	FOR_EACH(resolver, resolvers, ARRAY_SIZE(resolvers))
		if (!request_is_answered(&request))
			(*resolver)->resolve(probe, &request);
	if (request.incomplete_name || !request_is_answered(&request)) {
		struct event_list known = events_list(probe);

		request.problem =
			events_advise(probe, &known, request.incomplete_name ?: request.name);
	}
	return request;
}

static const char *explain(struct probe *probe, int error, struct plan_capability capability)
{
	if (error == -E2BIG)
		return "There are too many events. Count the rest in another run.";
	if (text_equal(capability.reason, "no_event"))
		return probe_join(probe, "The kernel does not take it.", capability.evidence);
	return probe_join(probe, capability.cause, "See 'dramtally check'.");
}

/* These two return NULL, or why the event cannot be counted. */

static const char *plan_for_threads(struct probe *probe, const struct event_request *request)
{
	size_t mark = schedule_mark(probe);

	FOR_EACH(part, request->thread_parts, request->thread_part_count) {
		int err = schedule_add(probe, part->kind, &part->event);

		if (err < 0) {
			schedule_undo(probe, mark);
			return explain(probe, err, diagnose_thread_event(probe, "it", err));
		}
	}
	return NULL;
}

static const char *plan_for_sockets(struct probe *probe, struct event_request *request)
{
	bool through_broker = probe->plan.through_broker;
	int err;

	cpumask_drop_repeats(probe, &request->socket_parts);
	err = domains_test(probe, request->socket_parts, through_broker).error
		      ?: domains_add(probe, request->socket_parts);
	if (err == 0)
		return NULL;
	if (through_broker && err == -ENOENT)
		return "The broker opens the table's own memory events only. This one needs kernel.perf_event_paranoid=0.";
	return explain(probe, err,
		       diagnose_socket_event(probe, &request->socket_parts->event, err));
}

static void plan_event(struct probe *probe, const char *typed)
{
	struct event_request request = resolve(probe, typed);
	const char *problem = request.problem;

	if (!problem)
		problem = request.socket_parts ? plan_for_sockets(probe, &request)
					       : plan_for_threads(probe, &request);
	if (problem)
		probe_add_note(probe, request.problem ? "bad_event" : "event_unavailable",
			       FORMAT(probe->arena, "DRAMTALLY_EVENTS: '%.80s' is not counted. %s",
				      typed, problem));
}

void events_plan(struct probe *probe, const char *list)
{
	char *rest = FORMAT(probe->arena, "%s", list ?: "");
	const char *names[NAMES_MAX];
	size_t count = 0;

	for (const char *name; (name = events_next_name(&rest));) {
		bool is_repeated = false;

		FOR_EACH(earlier, names, count)
			is_repeated |= names_are_equal(*earlier, name);
		if (is_repeated)
			continue;
		if (count == NAMES_MAX) {
			probe_add_note(probe, "bad_event",
				       "DRAMTALLY_EVENTS: names after the 256th are not counted.");
			return;
		}
		names[count++] = name;
		plan_event(probe, name);
	}
}

/* If two resolvers list the same name, the earlier resolver's comes first. */
static int compare_names(const void *a, const void *b)
{
	const struct event_info *first = *(struct event_info *const *)a,
				*second = *(struct event_info *const *)b;

	return strcasecmp(first->name, second->name) ?: (first > second) - (first < second);
}

static struct event_list make_event_list(struct probe *probe)
{
	struct event_list all = { 0 }, unique = { 0 };
	struct event_info **order;

	FOR_EACH(resolver, resolvers, ARRAY_SIZE(resolvers))
		(*resolver)->list(probe, &all);
	order = NEW(probe->arena, struct event_info *, all.count);
	for (size_t i = 0; i < all.count; i++)
		order[i] = &all.items[i];
	qsort(order, all.count, sizeof(*order), compare_names);
	for (size_t i = 0; i < all.count; i++)
		if (i == 0 || strcasecmp(order[i]->name, order[i - 1]->name) != 0)
			event_list_add(probe, &unique, *order[i]);
	return unique;
}

struct event_list events_list(struct probe *probe)
{
	if (!probe->event_list) {
		probe->event_list = NEW(probe->arena, struct event_list, 1);
		*probe->event_list = make_event_list(probe);
	}
	return *probe->event_list;
}
