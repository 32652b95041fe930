/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/libexec/probe/common/context.h"

void probe_add_note(struct probe *probe, const char *code, const char *message)
{
	*APPEND(probe->arena, probe->plan.notes, probe->plan.note_count) =
		(struct note){ code, message };
}

const char *probe_join(struct probe *probe, const char *first, const char *second)
{
	return first && second ? FORMAT(probe->arena, "%s %s", first, second) : first ?: second;
}

void probe_weaken(struct probe *probe, struct plan_capability *capability, enum bound bound,
		  const char *cause)
{
	/*
	 * If it is an estimate already, it stays a bound only if both causes err in the same
	 * direction.
	 */
	if (capability->quality == QUALITY_ESTIMATED && capability->bound != bound)
		bound = BOUND_NONE;
	capability->quality = QUALITY_ESTIMATED;
	capability->bound = bound;
	capability->reason = capability->reason ?: "approximate";
	capability->cause = probe_join(probe, capability->cause, cause);
}
