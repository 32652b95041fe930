/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/common/user_events.h"

#include "post/model/model.h"
#include "post/model/reasons.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

uint64_t event_key(const char *name, bool of_sockets)
{
	return hash_text(HASH_START + of_sockets, name);
}

struct total *event_total_in(struct map *events, const char *name, bool of_sockets,
			     struct arena *arena)
{
	struct event_total *event =
		MAP_GET(events, event_key(name, of_sockets), struct event_total, arena);

	event->name = name;
	event->of_sockets = of_sockets;
	return &event->total;
}

void event_totals_merge(struct map *events, const struct map *part, struct arena *arena)
{
	MAP_FOR_EACH(const struct event_total, event, part)
		total_merge(event_total_in(events, event->name, event->of_sockets, arena),
			    &event->total);
}

struct figure *events_figures(struct model *model, const struct map *events, bool of_sockets)
{
	struct figure *figures = NEW(&model->arena, struct figure, model->event_count);

	for (size_t i = 0; i < model->event_count; i++) {
		const struct event_total *event =
			map_find(events, event_key(model->events[i].name, of_sockets));

		if (model->events[i].of_sockets != of_sockets)
			figures[i] = *why(WHY_OTHER_LEVEL);
		else
			figures[i] = event ? total_figure(&event->total) : *why(WHY_NO_EVENT);
	}
	return figures;
}
