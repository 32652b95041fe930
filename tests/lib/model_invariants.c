/* SPDX-License-Identifier: BSD-3-Clause */
#include "tests/lib/model_invariants.h"

#include <math.h>

#include "preload/common/base/text.h"

struct walk {
	const char *flaw;
	uint64_t digest;
};

static void see_number(struct walk *walk, double number)
{
	number = isnan(number) ? -1 : number;
	walk->digest = hash_bytes(walk->digest, &number, sizeof(number));
}

static void see_figure(struct walk *walk, const struct figure *figure, const char *name)
{
	bool sound = figure_known(figure) ? isfinite(figure->value) && figure->source &&
						    figure->coverage >= 0 && figure->coverage <= 1
					  : figure->reason && figure->fix;

	if (!sound || (figure_partial(figure) && !figure->reason))
		walk->flaw = name;
	see_number(walk, figure->quality);
	see_number(walk, figure_known(figure) ? figure->value : 0);
	see_number(walk, figure->coverage);
}

static void see_metrics(struct walk *walk, const struct metrics *metrics, enum level level)
{
	for (int metric = 0; metric < METRIC_COUNT; metric++)
		if (metric_table[metric].levels & level)
			see_figure(walk, &metrics->of[metric], metric_table[metric].name);
}

static void see_socket(struct walk *walk, const struct model *model,
		       const struct model_socket *socket)
{
	see_metrics(walk, &socket->metrics, LEVEL_SOCKET);
	FOR_EACH(channel, socket->channels, socket->channel_count) {
		see_figure(walk, &channel->bytes, "a channel's bytes");
		see_figure(walk, &channel->read_bytes, "a channel's reads");
		see_figure(walk, &channel->bytes_per_second, "a channel's rate");
	}
	FOR_EACH(event, socket->events, model->event_count)
		see_figure(walk, event, "a socket's event");
	FOR_EACH(rate, socket->bytes_per_second, socket->bytes_per_second ? model->point_count : 0)
		see_number(walk, *rate);
}

static void see_rank(struct walk *walk, const struct model *model, const struct model_rank *rank)
{
	struct metrics metrics;

	see_number(walk, rank->rank);
	model_rank_metrics(rank, &metrics);
	see_metrics(walk, &metrics, LEVEL_RANK);
	FOR_EACH(thread, rank->threads, rank->thread_count) {
		model_thread_metrics(rank, thread, &metrics);
		see_metrics(walk, &metrics, LEVEL_THREAD);
	}
	FOR_EACH(event, model->events, model->event_count) {
		struct figure count = model_thread_event(rank, NULL, event);

		see_figure(walk, &count, "a rank's event");
	}
}

static struct walk walk_over(const struct model *model)
{
	struct walk walk = { NULL, HASH_START };

	if (!isfinite(model->job.elapsed_seconds) || model->job.ranks > model->job.ranks_expected)
		walk.flaw = "the job";
	see_number(&walk, model->job.elapsed_seconds);
	see_metrics(&walk, &model->metrics, LEVEL_JOB);
	FOR_EACH(step, model->steps, model->step_count)
		see_metrics(&walk, &step->metrics, LEVEL_JOB);
	FOR_EACH(node, model->nodes, model->node_count)
		see_metrics(&walk, &(*node)->metrics, LEVEL_NODE);
	FOR_EACH(socket, model->sockets, model->socket_count)
		see_socket(&walk, model, *socket);
	FOR_EACH(rank, model->ranks, model->rank_count)
		see_rank(&walk, model, *rank);
	FOR_EACH(region, model->regions, model->region_count)
		see_metrics(&walk, &region->metrics, LEVEL_REGION);
	FOR_EACH(function, model->functions, model->function_count)
		see_metrics(&walk, &function->metrics, LEVEL_FUNCTION);
	FOR_EACH(event, model->events, model->event_count)
		see_figure(&walk, &event->count, "an event");
	FOR_EACH(call, model->calls, model->call_count)
		see_number(&walk, call->seconds);
	FOR_EACH(point, model->points, model->point_count) {
		see_number(&walk, point->bytes_per_second);
		see_number(&walk, point->flops_per_second);
	}
	return walk;
}

const char *model_find_flaw(const struct model *model)
{
	return walk_over(model).flaw;
}

uint64_t model_digest(const struct model *model)
{
	return walk_over(model).digest;
}
