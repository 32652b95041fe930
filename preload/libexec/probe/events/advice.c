/* SPDX-License-Identifier: BSD-3-Clause */
#include <string.h>

#include "preload/common/support/nearest.h"
#include "preload/common/support/word_list.h"
#include "preload/libexec/probe/events/advice.h"

#define MASKS_SHOWN 40

/* Without its PMU and its unit masks. */
static const char *base_of(struct probe *probe, const char *name)
{
	name = name_without_pmu(name);
	return FORMAT(probe->arena, "%.*s", (int)strcspn(name, ":."), name);
}

static const char *list_masks(struct probe *probe, const struct event_list *event_list,
			      const char *base)
{
	const char *masks[MASKS_SHOWN + 2] = { 0 };
	size_t count = 0, length = strlen(base);

	FOR_EACH(info, event_list->items, event_list->count)
		if (strncasecmp(info->name, base, length) == 0 && info->name[length] == ':' &&
		    count <= MASKS_SHOWN) {
			masks[count] = count < MASKS_SHOWN ? info->name + length + 1 : "others";
			count++;
		}
	if (count == 0)
		return NULL;
	return FORMAT(probe->arena, "It needs a unit mask, as in %s:%s. The masks are %s.", base,
		      masks[0], words_join(probe->arena, masks, ", ", " and "));
}

const char *events_advise(struct probe *probe, const struct event_list *known, const char *name)
{
	struct nearest nearest = { .typed = base_of(probe, name) };
	const char *advice = list_masks(probe, known, nearest.typed);
	const char *names[NEAREST_MAX + 1] = { 0 };

	if (name_without_pmu(name) != name && strncasecmp(name, "perf::", strlen("perf::")) != 0)
		FOR_EACH(info, known->items, known->count)
			if (names_are_equal(info->name, name_without_pmu(name)))
				return "This node has no such PMU. Leave out the part before '::'.";
	if (advice)
		return advice;
	FOR_EACH(info, known->items, known->count)
		nearest_offer(&nearest, base_of(probe, info->name));
	if (nearest.count == 0)
		return "This node has no such event; 'dramtally events' lists those that it has.";
	memcpy(names, nearest.names, nearest.count * sizeof(*names));
	return FORMAT(probe->arena, "This node has no such event. Did you mean %s?",
		      words_join(probe->arena, names, ", ", " or "));
}
