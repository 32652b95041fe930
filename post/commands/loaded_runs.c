/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/commands/loaded_runs.h"

#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"

struct model *loaded_runs_add(struct loaded_runs *loaded, const struct stored_run *run,
			      bool totals_only, struct arena *arena)
{
	struct load_options options = { .step = run->step,
					.follow_no_links = run->is_anothers,
					.totals_only = totals_only,
					.show_progress = true };
	struct failure failure;
	struct model *model;

	if (model_load_named(run->name, run->dir, &options, &model, &failure) < 0) {
		message_failure("%s", failure.text);
		return NULL;
	}
	*APPEND(arena, loaded->models, loaded->count) = model;
	return model;
}

void loaded_runs_free(struct loaded_runs *loaded)
{
	FOR_EACH(model, loaded->models, loaded->count)
		model_free(*model);
	*loaded = (struct loaded_runs){};
}
