/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/simulated/pairing.h"

#include "post/analysis/common/warnings.h"
#include "post/analysis/simulated/shape.h"
#include "post/model/inputs.h"
#include "post/model/reasons.h"

/* Few real processors have more last-level cache than this for each core. */
#define CREDIBLE_CACHE_PER_CORE (16 << 20)
/* A rank whose memory is this many times its cache misses the cache, whatever its real size. */
#define OUTGROWS_CACHE 4

bool pairing_would_help(const struct model *native)
{
	return metrics_lack_counts(&native->metrics) || native->state->entries.table.count;
}

static const char *counts_differ(struct arena *arena, const char *what, uint64_t native,
				 uint64_t simulated)
{
	return FORMAT(arena, "number of %s (%s natively, %s simulated)", what,
		      quantity((double)native, UNIT_COUNT).text,
		      quantity((double)simulated, UNIT_COUNT).text);
}

/* Both are known, and more than a fifth apart. */
static bool are_far_apart(uint64_t a, uint64_t b)
{
	return a && b && MIN(a, b) < MAX(a, b) - MAX(a, b) / 5;
}

/*
 * Says what differs, or returns NULL. The number of ranks is checked first, since the signatures
 * are sums over ranks.
 */
static const char *step_difference(const struct step *native, const struct step *simulated,
				   struct arena *arena)
{
	const struct signature *a = &native->signature, *b = &simulated->signature;
	const char *input = input_that_differs(native->model, simulated->model);

	if (native->model->ranks != simulated->model->ranks)
		return counts_differ(arena, "ranks", native->model->ranks, simulated->model->ranks);
	if (a->build != b->build)
		return "build id";
	if (a->arguments != b->arguments)
		return "arguments";
	if (a->directory != b->directory)
		return "directory";
	if (input)
		return FORMAT(arena, "input (%s)", input);
	if (a->threads != b->threads)
		return counts_differ(arena, "threads", a->threads, b->threads);
	if (a->collective_calls != b->collective_calls)
		return counts_differ(arena, "collective calls", a->collective_calls,
				     b->collective_calls);
	if (!native->model->complete || !simulated->model->complete)
		return FORMAT(arena, "state (the %s run is incomplete)",
			      native->model->complete ? "simulated" : "native");
	if (are_far_apart(a->region_calls, b->region_calls))
		return counts_differ(arena, "regions entered", a->region_calls, b->region_calls);
	if (are_far_apart(a->sent_bytes, b->sent_bytes))
		return counts_differ(arena, "bytes sent", a->sent_bytes, b->sent_bytes);
	return NULL;
}

/*
 * Finds a simulated step that did the same work, or returns SIZE_MAX. Of several it takes the
 * latest among the least often paired, so that repeated steps pair one to one.
 */
static size_t find_same_step(const struct model *simulated, const struct step *native)
{
	struct step *const *steps = simulated->state->steps;
	AUTO_ARENA struct arena scratch = { 0 };
	size_t same = SIZE_MAX;

	for (size_t i = 0; i < simulated->step_count; i++)
		if (!step_difference(native, steps[i], &scratch) &&
		    (same == SIZE_MAX || steps[i]->times_paired <= steps[same]->times_paired))
			same = i;
	return same;
}

const char *pairing_difference(const struct model *native, const struct model *simulated,
			       struct arena *arena)
{
	FOR_EACH(step, native->state->steps, native->state->step_count)
		if (find_same_step(simulated, *step) < simulated->step_count)
			return shape_difference(native, simulated, arena);
	return step_difference(native->state->busiest, simulated->state->busiest, arena);
}

static void add_simulated(struct amounts *amounts, const struct metrics *simulated, double weight)
{
	for (int amount = 0; amount <= AMOUNT_FLOPS; amount++)
		total_add(&amounts->of[amount],
			  simulated ? &simulated->of[amount_metric(amount)]
				    : why(WHY_STEP_NOT_SIMULATED),
			  weight);
}

/* With a mix, also the shares of precisions and widths. */
static void fill_from_amounts(struct metrics *metrics, const struct amounts *amounts,
			      const struct mix *mix, double seconds)
{
	bool lacks_flops = figure_lacks_count(&metrics->of[METRIC_FLOPS]);
	struct metrics simulated = { 0 };

	metrics_from_amounts(&simulated, amounts, why(WHY_SIMULATED), 1);
	metrics_fill_in(metrics, &simulated, seconds);
	if (mix && lacks_flops)
		mix_set_shares(mix, metrics);
}

static void fill_step(struct step *step)
{
	const struct step *simulated_step = step->simulated_step;
	struct amounts amounts = { 0 };

	add_simulated(&amounts, &simulated_step->model->metrics, 1);
	fill_from_amounts(&step->model->metrics, &amounts, &simulated_step->mix,
			  step->model->elapsed_seconds);
	if (step->model->ranks == simulated_step->model->ranks)
		for (uint32_t i = 0; i < step->model->ranks; i++)
			rank_detail(step->ranks[i])->simulated_rank = simulated_step->ranks[i];
}

/*
 * The simulated ranks may have run on other nodes, so each node gets the counts of the simulated
 * ranks with its own ranks' numbers.
 */
static void fill_node(struct host *host)
{
	struct amounts amounts = { 0 };

	FOR_EACH(node_step, host->node_steps, host->node_step_count) {
		const struct step *simulated_step = node_step->step->simulated_step;

		if (!simulated_step || node_step->step->node_step_count == 1) {
			add_simulated(
				&amounts, simulated_step ? &simulated_step->model->metrics : NULL,
				spans_length(&node_step->windows) * (double)node_step->rank_count);
			continue;
		}
		FOR_EACH(rank, node_step->ranks, node_step->rank_count) {
			struct metrics simulated;

			if (rank->detail->simulated_rank)
				model_rank_metrics(rank->detail->simulated_rank, &simulated);
			if (rank->rank >= 0)
				add_simulated(&amounts,
					      rank->detail->simulated_rank ? &simulated : NULL,
					      rank->seconds);
		}
	}
	fill_from_amounts(&host->model.metrics, &amounts, NULL, host->model.elapsed_seconds);
	/* With one socket, the node's counts are also the socket's. */
	if (host->socket_count == 1)
		fill_from_amounts(&host->sockets->model.metrics, &amounts, NULL,
				  host->model.elapsed_seconds);
}

static void pair_step(struct step *step, struct step *simulated_step)
{
	step->simulated_step = simulated_step;
	simulated_step->times_paired++;
}

/*
 * Pairs each native step with a simulated one that did the same work. A forced pairing falls back
 * on the order of the steps if there are as many, or else on the two busiest.
 */
static void pair_steps(struct model *native, const struct model *simulated, bool forced)
{
	struct job_state *ours = native->state, *theirs = simulated->state;

	for (size_t i = 0; i < ours->step_count; i++) {
		struct step *step = ours->steps[i];
		size_t same = find_same_step(simulated, step);

		if (same < theirs->step_count)
			pair_step(step, theirs->steps[same]);
		else if (forced && ours->step_count == theirs->step_count)
			pair_step(step, theirs->steps[i]);
		else if (forced && step == ours->busiest)
			pair_step(step, theirs->busiest);
	}
	ours->simulated_code = simulated;
	FOR_EACH(step, theirs->steps, theirs->step_count)
		if ((*step)->times_paired != 1)
			ours->simulated_code = NULL;
}

const char *pairing_only_step(const struct model *native, const struct model *simulated)
{
	size_t same;

	if (native->step_count > 1 || simulated->step_count == 1)
		return NULL;
	same = find_same_step(simulated, native->state->steps[0]);
	return same < simulated->step_count ? simulated->steps[same].id : NULL;
}

/* A small virtual machine reports all of its host's cache, which then seems to hold the data. */
static void doubt_cache(struct model *native)
{
	const struct model_node *node = native->nodes[0];
	double memory = native->metrics.of[METRIC_PEAK_RANK_MEMORY_BYTES].value;
	double cache = (double)native->simulation->cache_bytes;
	double credible = (double)CREDIBLE_CACHE_PER_CORE * node->cores / MAX(node->ranks, 1);

	if (!node->cores || cache <= credible || memory <= credible ||
	    memory >= OUTGROWS_CACHE * cache)
		return;
	warnings_add(
		&native->state->warnings, &native->arena, "doubtful_cache",
		"The simulated traffic may be far too low: the cache is too large for a node of %s, which may share it with other virtual machines. Run 'dramtally calibrate', which measures it, and simulate again; or give --cache 8M.",
		quantity_of(node->cores, "core").text);
}

void pairing_apply(struct model *native, struct model *simulated, bool forced)
{
	struct job_state *state = native->state;
	const char *difference = pairing_difference(native, simulated, &native->arena);
	struct amounts amounts = { 0 };
	struct mix mix = { 0 };

	state->simulated_run = simulated;
	pair_steps(native, simulated, forced);
	FOR_EACH(step, state->steps, state->step_count) {
		const struct step *simulated_step = (*step)->simulated_step;

		add_simulated(&amounts, simulated_step ? &simulated_step->model->metrics : NULL,
			      (*step)->model->elapsed_seconds);
		if (simulated_step) {
			fill_step(*step);
			mix_merge(&mix, &simulated_step->mix);
		}
	}
	fill_from_amounts(&native->metrics, &amounts, &mix, native->job.elapsed_seconds);
	FOR_EACH(host, state->hosts, state->host_count)
		fill_node(*host);
	pairing_describe(native, simulated, difference != NULL);
	doubt_cache(native);
	if (difference)
		warnings_add(
			&state->warnings, &native->arena, "pairing_forced",
			"The simulated run %s was paired on request, though it differs in its %s.",
			simulated->job.id, difference);
	FOR_EACH(host, simulated->state->hosts, simulated->state->host_count)
		warnings_join(&state->warnings, &(*host)->warnings, &native->arena);
}

void pairing_describe(struct model *model, const struct model *simulated, bool forced)
{
	struct model_simulation *simulation = NEW(&model->arena, struct model_simulation, 1);
	const struct plan *plan = simulated->nodes[0]->plan;

	*simulation = (struct model_simulation){ simulated->job.id,
						 plan ? plan->simulated_cache_bytes : 0, forced };
	model->simulation = simulation;
}
