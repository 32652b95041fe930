/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/commands/checkup.h"

#include <math.h>

static const char *or_null(const char *text)
{
	return text[0] ? text : NULL;
}

struct figure checkup_figure_of(const struct plan_capability *capability, double coverage)
{
	return (struct figure){
		.value = NAN,
		.coverage = coverage,
		.quality = capability->quality,
		.bound = capability->bound,
		.source = or_null(capability->source),
		.reason = or_null(capability->reason),
		.cause = or_null(capability->cause),
		.fix = or_null(capability->fix),
	};
}

struct figure checkup_figure(const struct checkup *checkup, enum subject subject)
{
	return checkup_figure_of(&checkup->plan.capabilities[subject], checkup->coverage[subject]);
}

bool checkup_sockets_count(const struct checkup *checkup, enum event_role role)
{
	FOR_EACH(domain, checkup->plan.domains, checkup->plan.domain_count)
		FOR_EACH(event, domain->events, domain->event_count)
			if (event->role == role)
				return true;
	return false;
}
