/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/model/profile.h"

#include <math.h>

#include "preload/common/support/alloc.h"

#define ACTIVITY_ROW(name, text, is_waiting) { text, is_waiting },
static const struct {
	const char *name;
	bool is_waiting;
} activities[ACTIVITY_COUNT] = { ACTIVITIES(ACTIVITY_ROW) };

const char *activity_name(enum activity_kind activity)
{
	return activities[activity].name;
}

bool activity_is_waiting(enum activity_kind activity)
{
	return activities[activity].is_waiting;
}

void spent_add(struct spent *sum, const struct spent *part)
{
	sum->main_seconds += part->main_seconds;
	sum->other_seconds += part->other_seconds;
	sum->busiest_seconds += part->busiest_seconds;
	sum->samples += part->samples;
}

double profile_share(const struct model_profile *profile, const struct spent *spent)
{
	return spent_seconds(spent) / spent_seconds(&profile->all);
}

/* Agresti and Coull's interval, which holds for few samples too. */
double profile_share_error(const struct model_profile *profile, double share)
{
	double samples = profile->all.samples + 4, middle = (share * (samples - 4) + 2) / samples;

	return 1.96 * sqrt(middle * (1 - middle) / samples);
}

double profile_elapsed_share(const struct model_profile *profile, const struct spent *spent)
{
	double seconds = fmax(spent->main_seconds, spent_seconds(spent) / profile->threads);

	return fmin(seconds / profile->window_seconds, 1);
}

const char *place_label(const struct place *place, struct arena *arena)
{
	if (!place->line)
		return place->function;
	return FORMAT(arena, "%s (%s:%u)", place->function, place->file, place->line);
}
