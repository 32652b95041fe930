/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/slurm/states.h"

#include "preload/common/base/macro.h"
#include "preload/common/settings/words.h"

const char *slurm_state_named(const char *typed)
{
	static const struct {
		const char *name, *others;
	} states[] = {
		{ "BOOT_FAIL", "BF" },	    { "CANCELLED", "CA canceled" },
		{ "COMPLETED", "CD" },	    { "DEADLINE", "DL" },
		{ "FAILED", "F" },	    { "NODE_FAIL", "NF" },
		{ "OUT_OF_MEMORY", "OOM" }, { "PREEMPTED", "PR" },
		{ "REQUEUED", "RQ" },	    { "RESIZING", "RS" },
		{ "RUNNING", "R" },	    { "SUSPENDED", "S" },
		{ "TIMEOUT", "TO" },
	};

	FOR_EACH(state, states, ARRAY_SIZE(states))
		if (word_is_among(typed, state->name) || word_is_among(typed, state->others))
			return state->name;
	return NULL;
}
