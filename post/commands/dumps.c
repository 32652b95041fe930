/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/commands/dumps.h"

#include <limits.h>

#include "post/support/memory.h"
#include "post/support/message.h"
#include "preload/settings/spool.h"

const char *folder_of_dumps(const char *job, struct arena *arena)
{
	char *dir = NEW(arena, char, PATH_MAX);
	struct settings settings;

	settings_load(&settings, arena);
	if (settings.complaint)
		message_note("%s", settings.complaint);
	/* If the spool lacks the job, the search of that folder says so. */
	spool_find_dir(dir, &settings, job);
	return dir;
}
