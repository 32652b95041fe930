/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/common/mix.h"

#include "post/model/reasons.h"

/*
 * If a greater share of the FLOPs has no known precision or width, the shares would mislead, and
 * are left out. Glimpses may miss a short phase, and give only estimates anyway.
 */
#define UNTOLD_SHARE_MAX 0.01
#define UNSEEN_SHARE_MAX 0.1

static void add(struct flop_kinds *kinds, enum metric share, bool applies, double flops)
{
	if (applies) {
		kinds->of[share - MIX_FIRST] += flops;
		kinds->has_event[share - MIX_FIRST] = true;
	}
}

static void add_event(struct flop_kinds *kinds, const struct plan_event *event, double flops)
{
	kinds->all += flops;
	add(kinds, METRIC_DOUBLE_SHARE, event->precision == PRECISION_DOUBLE, flops);
	add(kinds, METRIC_SINGLE_SHARE, event->precision == PRECISION_SINGLE, flops);
	add(kinds, METRIC_HALF_SHARE, event->precision == PRECISION_HALF, flops);
	add(kinds, METRIC_SCALAR_SHARE, event->width == WIDTH_SCALAR, flops);
	add(kinds, METRIC_VECTOR_SHARE, event->width > WIDTH_SCALAR, flops);
	add(kinds, METRIC_VECTOR_128_SHARE, event->width == 128, flops);
	add(kinds, METRIC_VECTOR_256_SHARE, event->width == 256, flops);
	add(kinds, METRIC_VECTOR_512_SHARE, event->width == 512, flops);
}

static void add_kinds(struct flop_kinds *kinds, const struct flop_kinds *part, double factor)
{
	kinds->all += part->all * factor;
	for (int i = 0; i < MIX_COUNT; i++)
		add(kinds, MIX_FIRST + i, part->has_event[i], part->of[i] * factor);
}

/* NULL if there are too many. */
static struct flop_sum *sum_of_weight(struct mix *mix, double weight)
{
	FOR_EACH(sum, mix->sums, mix->sum_count)
		if (sum->weight == weight)
			return sum;
	if (mix->sum_count == MIX_SUMS_MAX)
		return NULL;
	mix->sums[mix->sum_count].weight = weight;
	return &mix->sums[mix->sum_count++];
}

static bool is_sum(const struct plan *plan, const struct plan_event *event)
{
	if (event->precision != PRECISION_ANY && event->width != WIDTH_UNKNOWN)
		return false;
	FOR_EACH(other, plan->thread_events, plan->thread_event_count)
		if (other->role == ROLE_FLOP_PART && other->weight == event->weight)
			return true;
	return false;
}

/* Events that are glimpsed one by one have been scaled to different times, but must compare. */
static double for_whole_time(const struct dump_counts *counts, size_t group, double amount)
{
	const struct dump_schedule *schedule =
		group < counts->schedule_count ? &counts->schedules[group] : NULL;

	if (!schedule || !schedule->counted_ns)
		return amount;
	return amount * (1 + (double)schedule->missed_ns / (double)schedule->counted_ns);
}

void mix_add_counts(struct mix *mix, const struct plan *plan, const struct dump_counts *counts)
{
	for (size_t i = 0; i < MIN(plan->thread_event_count, counts->value_count); i++) {
		const struct plan_event *event = &plan->thread_events[i];
		double amount = (double)counts->values[i] * event->weight;
		struct flop_sum *sum;

		if (event->role == ROLE_FLOPS) {
			sum = is_sum(plan, event) ? sum_of_weight(mix, event->weight) : NULL;
			if (sum)
				sum->flops += amount;
			else
				add_event(&mix->counted, event, amount);
		} else if (event->role == ROLE_FLOP_PART) {
			sum = sum_of_weight(mix, event->weight);
			if (sum)
				add_event(&sum->parts, event,
					  for_whole_time(counts, event->group, amount));
		} else if (event->role == ROLE_LOCAL_BYTES || event->role == ROLE_REMOTE_BYTES) {
			mix->counts_locality = true;
			*(event->role == ROLE_LOCAL_BYTES ? &mix->local_bytes
							  : &mix->remote_bytes) +=
				for_whole_time(counts, event->group, amount);
		}
	}
}

void mix_merge(struct mix *mix, const struct mix *part)
{
	add_kinds(&mix->counted, &part->counted, 1);
	FOR_EACH(theirs, part->sums, part->sum_count) {
		struct flop_sum *sum = sum_of_weight(mix, theirs->weight);

		if (!sum) {
			mix->counted.all += theirs->flops;
			continue;
		}
		sum->flops += theirs->flops;
		add_kinds(&sum->parts, &theirs->parts, 1);
	}
	mix->counts_locality |= part->counts_locality;
	mix->local_bytes += part->local_bytes;
	mix->remote_bytes += part->remote_bytes;
}

/* Divides each sum's FLOPs as its parts divide. */
static struct flop_kinds resolve_sums(const struct mix *mix)
{
	struct flop_kinds kinds = mix->counted;

	FOR_EACH(sum, mix->sums, mix->sum_count) {
		add_kinds(&kinds, &sum->parts,
			  sum->parts.all > 0 ? sum->flops / sum->parts.all : 0);
		kinds.all += sum->parts.all > 0 ? 0 : sum->flops;
	}
	return kinds;
}

/*
 * Sets the share metrics from first to last. Those up to last_apart exclude each other, and should
 * add up to all FLOPs.
 */
static void set_shares(const struct mix *mix, struct metrics *metrics, int first, int last_apart,
		       int last)
{
	struct flop_kinds kinds = resolve_sums(mix);
	struct figure all = figure_with_value(&metrics->of[METRIC_FLOPS], kinds.all);
	double told = 0, untold_max = mix->sum_count ? UNSEEN_SHARE_MAX : UNTOLD_SHARE_MAX;

	all.bound = BOUND_NONE;
	if (mix->sum_count && all.quality > QUALITY_ESTIMATED) {
		all.quality = QUALITY_ESTIMATED;
		all.source = "glimpses of the core counters";
	}
	for (int share = first; share <= last_apart; share++)
		told += kinds.of[share - MIX_FIRST];
	if (mix->sum_count && told > 0)
		all.value = told;
	for (int share = first; share <= last; share++) {
		struct figure part = figure_with_value(&all, kinds.of[share - MIX_FIRST]);

		metrics->of[share] = figure_ratio(&part, &all);
		/* What the part and the whole have in common cancels. */
		metrics->of[share].error *= 1 - metrics->of[share].value;
		if (figure_known(&all) && !kinds.has_event[share - MIX_FIRST])
			metrics->of[share] = *why(WHY_NO_EVENT);
		else if (figure_known(&all) && told < (1 - untold_max) * kinds.all)
			metrics->of[share] = *why(mix->sum_count ? WHY_NOT_GLIMPSED : WHY_NO_EVENT);
	}
}

void mix_set_shares(const struct mix *mix, struct metrics *metrics)
{
	set_shares(mix, metrics, METRIC_DOUBLE_SHARE, METRIC_HALF_SHARE, METRIC_HALF_SHARE);
	set_shares(mix, metrics, METRIC_SCALAR_SHARE, METRIC_VECTOR_SHARE, METRIC_VECTOR_512_SHARE);
}

static struct figure part_of_bytes(const struct figure *bytes, const struct figure *remote_share,
				   double share)
{
	struct figure part = figure_with_value(bytes, bytes->value * share);

	if (!figure_known(remote_share))
		return *remote_share;
	part.quality = MIN(part.quality, QUALITY_ESTIMATED);
	return part;
}

void mix_set_locality(const struct mix *mix, struct metrics *metrics)
{
	double all = mix->local_bytes + mix->remote_bytes;
	struct figure *of = metrics->of, *share = &of[METRIC_REMOTE_SHARE];

	if (all > 0 && mix->local_bytes >= 0 && mix->remote_bytes >= 0 && isfinite(all)) {
		*share = figure_measured(mix->remote_bytes / all, "the cores' own fills from DRAM");
		share->quality = QUALITY_ESTIMATED;
	} else {
		*share = *why(mix->counts_locality ? WHY_NOT_GLIMPSED : WHY_NO_LOCALITY);
	}
	of[METRIC_LOCAL_DRAM_BYTES] =
		part_of_bytes(&of[METRIC_DRAM_BYTES], share, 1 - share->value);
	of[METRIC_REMOTE_DRAM_BYTES] = part_of_bytes(&of[METRIC_DRAM_BYTES], share, share->value);
}
