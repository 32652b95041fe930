/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/commands/checkup.h"

#include <math.h>

#include "post/output/phrases.h"

struct figure checkup_figure_of(const struct plan_capability *capability, double coverage)
{
	return (struct figure){
		.value = NAN,
		.coverage = coverage,
		.quality = capability->quality,
		.bound = capability->bound,
		.source = text_or_missing(capability->source),
		.reason = text_or_missing(capability->reason),
		.cause = text_or_missing(capability->cause),
		.fix = text_or_missing(capability->fix),
	};
}

struct figure checkup_figure(const struct checkup *checkup, enum subject subject)
{
	const struct plan *plan = &checkup->plan;
	const struct plan_capability *capability = &plan->capabilities[subject];

	/* The bytes are those of both kinds of memory, and as weak as the weaker. */
	if (subject == SUBJECT_BYTES && plan->hbm_capability.quality != QUALITY_UNAVAILABLE &&
	    plan->hbm_capability.quality < capability->quality)
		capability = &plan->hbm_capability;
	return checkup_figure_of(capability, checkup->coverage[subject]);
}

bool checkup_sockets_count(const struct checkup *checkup, enum event_role role)
{
	FOR_EACH(domain, checkup->plan.domains, checkup->plan.domain_count)
		FOR_EACH(event, domain->events, domain->event_count)
			if (event->role == role)
				return true;
	return false;
}
