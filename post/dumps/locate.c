/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/dumps/locate.h"

#include <libgen.h>
#include <limits.h>

#include "post/dumps/reader.h"
#include "post/dumps/spool_search.h"
#include "preload/common/base/text.h"
#include "preload/common/settings/settings.h"
#include "preload/common/settings/words.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"

static bool names_array_task(const char *job)
{
	size_t digits = job ? strspn(job, DIGITS) : 0;

	return digits && job[digits] == '_';
}

/* ARRAY_TASK, or NULL if the dumps in this directory are of no array. */
static const char *array_task_in(const char *directory, struct arena *arena)
{
	AUTO_READER struct reader reader = { .follow_links = true };
	struct job_files files = {};
	struct dump_label label;
	struct failure failure;

	find_dumps(&files, directory, true, arena, &failure);
	FOR_EACH(file, files.files, files.file_count)
		if (reader_label(&reader, file, &label, arena, &failure) == 0)
			return label.array_task;
	return NULL;
}

/*
 * Looks in DIR for an array's task, and changes the location only if it is there. Slurm never gives
 * a task a lower job number than its array's, so those are skipped.
 */
static bool find_array_task(struct job_location *location, const char *dir, struct arena *arena)
{
	const char *step = strchrnul(location->job, '.'), **names;
	const char *wanted = FORMAT(arena, "%.*s", (int)(step - location->job), location->job);
	struct failure failure;
	size_t count;

	if (find_job_directories(dir, &names, &count, arena, &failure) < 0)
		return false;
	FOR_EACH(name, names, count) {
		AUTO_ARENA struct arena scratch = {};

		if (strtoull(*name, NULL, 10) < strtoull(wanted, NULL, 10) ||
		    !text_equal(array_task_in(FORMAT(&scratch, "%s/%s", dir, *name), &scratch)
					?: "",
				wanted))
			continue;
		*location = (struct job_location){ dir, FORMAT(arena, "%s%s", *name, step) };
		return true;
	}
	return false;
}

/* An array's tasks get their numbers as they start, so they can be on any of the user's shelves. */
static void find_array_task_in_spool(struct job_location *location, const struct settings *settings,
				     struct arena *arena)
{
	char newest_shelf[PATH_MAX];
	const char *directory, **shelves;
	struct failure failure;
	size_t count;

	if (spool_find_dir(newest_shelf, settings, NULL) < 0)
		return;
	directory = dirname(newest_shelf);
	if (find_job_directories(directory, &shelves, &count, arena, &failure) < 0)
		return;
	FOR_EACH(shelf, shelves, count)
		if (find_array_task(location, FORMAT(arena, "%s/%s", directory, *shelf), arena))
			return;
}

struct job_location dumps_locate_in(const char *dir, const char *job, struct arena *arena)
{
	struct job_location location = { dir, job };

	if (names_array_task(job))
		find_array_task(&location, dir, arena);
	return location;
}

struct job_location dumps_locate(const char *job, struct arena *arena)
{
	char *dir = NEW(arena, char, PATH_MAX);
	struct job_location location = { dir, job };
	struct settings settings;

	settings_load(&settings, arena);
	if (settings.warning)
		message_note("%s", settings.warning);
	if (spool_find_dir(dir, &settings, job) == 0)
		return dumps_locate_in(dir, job, arena);
	if (names_array_task(job))
		find_array_task_in_spool(&location, &settings, arena);
	return location;
}
