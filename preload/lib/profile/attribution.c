/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/profile/attribution.h"

#include <string.h>

static struct dump_profile_entry entry_at(struct code_place place)
{
	return (struct dump_profile_entry){ place.code, .kind = place.kind };
}

/* An event of negative weight may leave a short interval below 0. */
static uint64_t whole(double count)
{
	return count > 0 ? (uint64_t)(count + 0.5) : 0;
}

/* The later function's rates may be NULL. */
static void divide_mixed(struct attribution *attribution, const double *later_rates)
{
	struct dump_profile_entry earlier = entry_at(attribution->earlier);
	struct dump_profile_entry later = entry_at(attribution->latest);

	if (!attribution->is_mixed)
		return;
	for (int i = 0; i < SAMPLED_COUNT; i++) {
		double rate = attribution->rates[i], share = 0.5;

		if (attribution->has_rates && later_rates && rate + later_rates[i] > 0)
			share = rate / (rate + later_rates[i]);
		earlier.sampled[i] = whole(attribution->counts[i] * share);
		later.sampled[i] = whole(attribution->counts[i] * (1 - share));
	}
	profile_add(&earlier);
	profile_add(&later);
	attribution->is_mixed = attribution->has_rates = false;
}

void attribution_add(struct attribution *attribution, const struct dump_profile_entry *entry,
		     const struct count_interval *interval)
{
	struct code_place here = { entry->code, entry->kind };
	struct dump_profile_entry sum =
		entry_at(attribution->has_sample ? attribution->latest : here);
	double rates[SAMPLED_COUNT];

	if (dump_profile_entry_same_code(&sum, entry)) {
		for (int i = 0; i < SAMPLED_COUNT; i++) {
			sum.sampled[i] = whole(interval->counts[i]);
			rates[i] = (double)sum.sampled[i] / MAX(interval->span_ns, 1);
		}
		profile_add(&sum);
		divide_mixed(attribution, rates);
		memcpy(attribution->rates, rates, sizeof(rates));
		attribution->has_rates = true;
	} else {
		divide_mixed(attribution, NULL);
		memcpy(attribution->counts, interval->counts, sizeof(interval->counts));
		attribution->earlier = attribution->latest;
		attribution->is_mixed = true;
	}
	attribution->latest = here;
	attribution->has_sample = true;
}

void attribution_finish(struct attribution *attribution)
{
	divide_mixed(attribution, NULL);
}
