/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/dumps/locate.h"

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
static bool find_array_task_of_user(struct job_location *location, const char *directory,
				    struct arena *arena)
{
	struct failure failure;
	const char **shelves;
	size_t count;

	find_job_directories(directory, &shelves, &count, arena, &failure);
	FOR_EACH(shelf, shelves, count)
		if (find_array_task(location, FORMAT(arena, "%s/%s", directory, *shelf), arena))
			return true;
	return false;
}

static bool is_callers(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && status.st_uid == geteuid();
}

static bool find_array_task_in_spool(struct job_location *location, const char *spool,
				     bool is_anybodys, struct arena *arena)
{
	struct failure failure;
	const char **users;
	size_t count;

	find_job_directories(spool, &users, &count, arena, &failure);
	FOR_EACH(user, users, count) {
		const char *directory = FORMAT(arena, "%s/%s", spool, *user);

		if ((is_anybodys || is_callers(directory)) &&
		    find_array_task_of_user(location, directory, arena))
			return true;
	}
	return false;
}

const char *job_without_component(const char *job, struct arena *arena)
{
	int digits = job ? (int)strspn(job, DIGITS) : 0;

	if (!digits || job[digits] != '+')
		return job;
	return FORMAT(arena, "%.*s%s", digits, job,
		      job + digits + 1 + strspn(job + digits + 1, DIGITS));
}

struct job_location dumps_locate_in(const char *dir, const char *job, struct arena *arena)
{
	struct job_location location = { dir, job_without_component(job, arena) };

	if (names_array_task(job))
		find_array_task(&location, dir, arena);
	return location;
}

struct job_location dumps_locate(const char *job, struct arena *arena)
{
	char *dir = NEW(arena, char, PATH_MAX);
	struct job_location location = { dir, job_without_component(job, arena) };
	struct settings settings;
	bool is_anybodys;

	settings_load(&settings, arena);
	if (settings.warning)
		message_note("%s", settings.warning);
	is_anybodys = job && spool_is_open_to_caller(&settings);
	if ((is_anybodys ? spool_find_anybodys_dir : spool_find_dir)(dir, &settings,
								     location.job) == 0)
		location = dumps_locate_in(dir, job, arena);
	else if (!names_array_task(job) ||
		 !find_array_task_in_spool(&location, settings.spool, is_anybodys, arena))
		location.is_not_in_spool = true;
	location.is_anothers =
		is_anybodys && !location.is_not_in_spool && !is_callers(location.dir);
	return location;
}
