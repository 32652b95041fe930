/* SPDX-License-Identifier: BSD-3-Clause */
/* Ranks that wait for each other, or for their messages. */
#include <math.h>

#include "post/analysis/findings/rule.h"
#include "post/util/map.h"
#include "preload/common/base/text.h"

/* A call that is quicker than this was not waiting for a rank that had more to do. */
#define QUICK_CALL_SECONDS 50e-6
/* Below this, a message costs its latency and not its size. */
#define SMALL_MESSAGE_BYTES 1024

/* The share of the time for which the mean rank waits for the busiest. */
static double loss_to_rank_imbalance(const struct diagnosis *diagnosis)
{
	return (1 - job_value(diagnosis, METRIC_RANK_LOAD_BALANCE)) *
	       job_value(diagnosis, METRIC_RANK_COMMUNICATION_EFFICIENCY);
}

static bool is_outside_mpi(const struct model_stack *stack, const void *unused)
{
	return stack->activity != ACTIVITY_MPI && stack->activity != ACTIVITY_NO_CPU;
}

/* The routine in which the busiest rank is furthest above the mean. */
static struct place place_of_surplus(const struct diagnosis *diagnosis)
{
	struct routines routines = routines_where(diagnosis, is_outside_mpi, NULL);
	struct place place = NOWHERE;
	double most = 0;

	FOR_EACH(routine, routines.items, routines.count) {
		double surplus = routine->spent.busiest_seconds -
				 routine->spent.main_seconds / diagnosis->profile->processes;

		if (surplus > most)
			place = routine->place;
		most = fmax(most, surplus);
	}
	return place;
}

void find_rank_imbalance(struct diagnosis *diagnosis)
{
	const struct model *model = diagnosis->model;
	double loss = loss_to_rank_imbalance(diagnosis);
	struct place place;

	if (!model->slowest_count || !model_has(model, METRIC_MPI_SHARE) || !(loss > 0))
		return;
	place = diagnosis->profile ? place_of_surplus(diagnosis) : NOWHERE;
	finding_add(
		diagnosis, place, loss, 1,
		SAY(diagnosis,
		    "The mean rank has %s of the work of rank %d, and waits for it in MPI.%s",
		    percent_text(diagnosis, job_value(diagnosis, METRIC_RANK_LOAD_BALANCE)),
		    model->slowest[0]->rank,
		    place.function ? " Most of the difference is here." : ""),
		"Share the work out by its cost, and not by space or by index. 'dramtally report --by rank' shows who has how much.");
}

/* The calls that one routine makes, or the whole job if their sites are not known. */
struct caller {
	struct model_call_site *sites; /* the costliest first */
	size_t count;
};

/* Of its messages to single ranks; NAN if it sends none. */
static double mean_message_bytes(const struct caller *caller)
{
	double bytes = 0, count = 0;

	FOR_EACH(site, caller->sites, caller->count) {
		if (!site->call.collective && site->call.bytes) {
			bytes += (double)site->call.bytes;
			count += (double)site->call.count;
		}
	}
	return count > 0 ? bytes / count : NAN;
}

/* A receive or a wait sends nothing, and is taken to be for messages of the usual size. */
static bool is_small_and_quick(const struct model_call *call, double usual_bytes)
{
	double count = (double)call->count;
	double bytes = call->bytes || call->collective ? (double)call->bytes / count : usual_bytes;

	return call->bytes_known && call->seconds <= QUICK_CALL_SECONDS * count &&
	       !strstr(call->name, "_File_") && bytes < SMALL_MESSAGE_BYTES;
}

static void judge_caller(struct diagnosis *diagnosis, const struct caller *caller, double job_bytes)
{
	double in_mpi = job_value(diagnosis, METRIC_MPI_SHARE);
	double own_bytes = mean_message_bytes(caller), share = 0, count;
	const struct model_call_site *telling = NULL;
	const struct model_call *call;

	FOR_EACH(site, caller->sites, caller->count) {
		if (!is_small_and_quick(&site->call, isnan(own_bytes) ? job_bytes : own_bytes))
			continue;
		share += site->call.share;
		if (!telling ||
		    (!telling->call.bytes && site->call.bytes && !site->call.collective))
			telling = site;
	}
	if (!telling)
		return;
	call = &telling->call;
	count = (double)call->count;
	finding_add(
		diagnosis, telling->place, share,
		fmax(1 - loss_to_rank_imbalance(diagnosis) / in_mpi, 0.5) * 0.95,
		SAY(diagnosis,
		    "Short calls of MPI take %s of the time. A rank makes %s of %s%s, of %s%s each.",
		    percent_text(diagnosis, share),
		    quantity_of(round(count / diagnosis->model->job.ranks), "call").text,
		    call->name, telling->place.function ? " here" : "",
		    call->bytes ? SAY(diagnosis, "%s and ",
				      quantity((double)call->bytes / count, UNIT_BYTES).text)
				: "",
		    quantity(call->seconds / count, UNIT_SECONDS).text),
		call->collective
			? "Put the values into one array and make one collective call for all, or make it less often."
			: "Send each neighbour one message with all its data, packed or as a derived datatype.");
}

void find_small_messages(struct diagnosis *diagnosis)
{
	const struct model *model = diagnosis->model;
	AUTO_ARENA struct arena scratch = {};
	struct caller job = {};
	struct map routines = {};

	if (model->job.ranks < 2 || !model_has(model, METRIC_MPI_SHARE))
		return;
	FOR_EACH(call, model->calls, model->call_count)
		*APPEND(&scratch, job.sites, job.count) =
			(struct model_call_site){ NOWHERE, *call };
	FOR_EACH(site, model->call_sites, model->call_site_count) {
		struct caller *routine =
			MAP_GET(&routines, hash_text(HASH_START, site->place.function ?: ""),
				struct caller, &scratch);

		*APPEND(&scratch, routine->sites, routine->count) = *site;
	}
	if (routines.count == 0)
		judge_caller(diagnosis, &job, mean_message_bytes(&job));
	MAP_FOR_EACH(const struct caller, routine, &routines)
		judge_caller(diagnosis, routine, mean_message_bytes(&job));
}
