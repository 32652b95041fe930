/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/findings/findings.h"

#include "post/analysis/findings/rule.h"
#include "post/util/map.h"
#include "preload/common/base/text.h"

#define FINDINGS_MAX 12
#define GAIN_MIN 0.03
/* A place with nothing to gain is still worth naming if it has this much of the time. */
#define NOTABLE_SHARE 0.25
/* Eight samples of one thread. */
#define SECONDS_MIN 0.03
/* When threads wait this much for a CPU, they wait for each other for that reason too. */
#define CROWDED_SHARE 0.2

enum needs {
	NEEDS_NOTHING = 0,
	NEEDS_SAMPLES = 1,
	NEEDS_CPUS = 2, /* it judges waits, which mean nothing among threads that lack CPUs */
};

/* A kind without a rule takes runs of several sizes to find. */
static const struct {
	finding_rule *find;
	unsigned int needs;
} rules[FINDING_KIND_COUNT] = {
	[FINDING_MEMORY_BOUND] = { find_memory_bound, NEEDS_SAMPLES },
	[FINDING_STRIDED_ACCESS] = { find_strided_access, NEEDS_SAMPLES },
	[FINDING_LATENCY_BOUND] = { find_latency_bound, NEEDS_SAMPLES },
	[FINDING_FALSE_SHARING] = { find_false_sharing, NEEDS_SAMPLES },
	[FINDING_REMOTE_MEMORY] = { find_remote_memory, NEEDS_NOTHING },
	[FINDING_NOT_VECTORISED] = { find_not_vectorised, NEEDS_SAMPLES },
	[FINDING_SLOW_ARITHMETIC] = { find_slow_arithmetic, NEEDS_SAMPLES },
	[FINDING_UNOPTIMISED_BUILD] = { find_unoptimised_build, NEEDS_SAMPLES },
	[FINDING_SLOW_LIBRARY] = { find_slow_library, NEEDS_SAMPLES },
	[FINDING_NEEDLESS_COPIES] = { find_needless_copies, NEEDS_SAMPLES },
	[FINDING_ALLOCATION] = { find_allocation, NEEDS_SAMPLES },
	[FINDING_SERIAL_SECTION] = { find_serial_section, NEEDS_CPUS },
	[FINDING_THREAD_IMBALANCE] = { find_thread_imbalance, NEEDS_CPUS },
	[FINDING_LOCK_CONTENTION] = { find_lock_contention, NEEDS_SAMPLES | NEEDS_CPUS },
	[FINDING_FINE_GRAINED_REGIONS] = { find_fine_grained_regions, NEEDS_CPUS },
	[FINDING_RANK_IMBALANCE] = { find_rank_imbalance, NEEDS_CPUS },
	[FINDING_SMALL_MESSAGES] = { find_small_messages, NEEDS_CPUS },
	[FINDING_IO_BOUND] = { find_io_bound, NEEDS_SAMPLES },
	[FINDING_OVERSUBSCRIBED] = { find_oversubscribed, NEEDS_NOTHING },
};

bool job_lacks_cpus(const struct model *model)
{
	struct diagnosis diagnosis = { model, model->profile };
	struct spent queued =
		model->profile ? spent_doing(&diagnosis, DOING(NO_CPU)) : (struct spent){};

	if (model->profile)
		return profile_elapsed_share(model->profile, &queued) >= CROWDED_SHARE;
	return most_crowded_node(model) != NULL;
}

static int by_falling_gain(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return ORDER(b->gain, a->gain) ?: ORDER(b->seconds, a->seconds) ?: ORDER(a->kind, b->kind)
		?: strcmp(a->evidence, b->evidence);
}

/* Several loops of a routine may have the same fault. The worst speaks for them all. */
static struct findings join_by_routine(struct findings all)
{
	struct findings joined = { all.items };

	SORT(all.items, all.count, by_falling_gain);
	FOR_EACH(finding, all.items, all.count) {
		struct finding *same = NULL;

		FOR_EACH(earlier, joined.items, joined.count)
			if (earlier->kind == finding->kind &&
			    text_equal(earlier->place.function ?: "",
				       finding->place.function ?: ""))
				same = earlier;
		if (!same) {
			joined.items[joined.count++] = *finding;
			continue;
		}
		same->gain = MIN(same->gain + finding->gain, GAIN_MAX);
		same->seconds += finding->seconds;
	}
	return joined;
}

static bool is_worth_telling(const struct finding *finding, const struct model *model)
{
	if (finding->seconds < SECONDS_MIN)
		return false;
	return finding->gain >= GAIN_MIN ||
	       (finding->gain == 0 &&
		finding->seconds >= NOTABLE_SHARE * model->job.elapsed_seconds);
}

struct findings findings_make(struct model *model, const struct roofs *roofs)
{
	struct diagnosis diagnosis = { model, model->profile, roofs, &model->arena };
	unsigned int has =
		(model->profile ? NEEDS_SAMPLES : 0) | (job_lacks_cpus(model) ? 0 : NEEDS_CPUS);
	struct findings all, kept;

	if (model->job.simulated || model->job.elapsed_seconds <= 0)
		return (struct findings){};
	for (diagnosis.kind = 0; diagnosis.kind < FINDING_KIND_COUNT; diagnosis.kind++)
		if (rules[diagnosis.kind].find && !(rules[diagnosis.kind].needs & ~has))
			rules[diagnosis.kind].find(&diagnosis);
	all = join_by_routine(diagnosis.found);
	SORT(all.items, all.count, by_falling_gain);
	kept = (struct findings){ all.items };
	FOR_EACH(finding, all.items, all.count)
		if (kept.count < FINDINGS_MAX && is_worth_telling(finding, model))
			kept.items[kept.count++] = *finding;
	return kept;
}
