/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/dumps/runs.h"

#include <strings.h>

#include "post/dumps/locate.h"
#include "post/util/map.h"
#include "preload/common/base/text.h"
#include "preload/common/settings/settings.h"
#include "preload/common/settings/spool.h"

static void add_job(struct stored_runs *runs, const char *dir, const char *job, struct arena *arena)
{
	struct failure failure;
	AUTO_ARENA struct arena scratch = {};
	struct catalogue steps;
	bool is_one_run = true;
	size_t first = runs->count;

	catalogue_peek(&steps, FORMAT(&scratch, "%s/%s", dir, job),
		       &(struct catalogue_search){ true, &scratch, &failure });
	FOR_EACH(step, steps.labels, steps.count)
		is_one_run &= text_equal(step->users_label, steps.labels->users_label);
	FOR_EACH(step, steps.labels, steps.count) {
		struct stored_run *run =
			is_one_run && runs->count > first ? &runs->items[first] : NULL;

		if (run) {
			run->begin_wall_ns = MIN(run->begin_wall_ns, step->begin_wall_ns);
			run->is_simulated &= step->simulated;
			continue;
		}
		*APPEND(arena, runs->items, runs->count) = (struct stored_run){
			dir,
			is_one_run ? FORMAT(arena, "%s", step->job)
				   : FORMAT(arena, "%s.%s", step->job, step->step),
			FORMAT(arena, "%s", step->users_label), step->begin_wall_ns, step->simulated
		};
	}
}

/* Adds the jobs that lie so many directories below this one. */
static void add_below(struct stored_runs *runs, const char *dir, int depth, struct arena *arena)
{
	struct failure failure;
	const char **names;
	struct stat status;
	size_t count;

	find_job_directories(dir, &names, &count, arena, &failure);
	FOR_EACH(name, names, count) {
		const char *below = FORMAT(arena, "%s/%s", dir, *name);

		if (depth == 0)
			add_job(runs, dir, *name, arena);
		else if (lstat(below, &status) == 0 && status.st_uid == geteuid())
			add_below(runs, below, depth - 1, arena);
	}
}

static int by_age(const void *left, const void *right)
{
	const struct stored_run *a = left, *b = right;

	return ORDER(a->begin_wall_ns, b->begin_wall_ns) ?: strverscmp(a->name, b->name);
}

struct stored_runs runs_in(const char *dir, struct arena *arena)
{
	struct stored_runs runs = {};
	struct settings settings;

	settings_load(&settings, arena);
	/* The spool has a directory for each user, and in that one for each shelf. */
	add_below(&runs, dir ?: settings.dir, !dir && spool_is_in_use(&settings) ? 2 : 0, arena);
	SORT(runs.items, runs.count, by_age);
	return runs;
}

struct stored_runs runs_without_simulated(struct stored_runs runs, struct arena *arena)
{
	struct stored_runs native = {};

	FOR_EACH(run, runs.items, runs.count)
		if (!run->is_simulated)
			*APPEND(arena, native.items, native.count) = *run;
	return native.count ? native : runs;
}

struct stored_runs runs_with_label(const char *dir, const char *label, struct arena *arena)
{
	struct stored_runs all = runs_in(dir, arena), labelled = {};

	FOR_EACH(run, all.items, all.count)
		if (*label && strcasecmp(run->label, label) == 0)
			*APPEND(arena, labelled.items, labelled.count) = *run;
	return runs_without_simulated(labelled, arena);
}

static bool is_directory(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

void runs_add_named(struct stored_runs *runs, const char *name, bool whole_directories,
		    struct arena *arena)
{
	struct job_location location = dumps_locate(name, arena);
	struct stored_runs found = {};

	if (is_directory(name)) {
		if (whole_directories && catalogue_is_dir(name))
			found = runs_without_simulated(runs_in(name, arena), arena);
	} else if (!strchr(name, '/') && !text_ends_with(name, ".dump") &&
		   !is_directory(FORMAT(arena, "%s/%.*s", location.dir,
					(int)strcspn(location.job, "."), location.job))) {
		found = runs_with_label(NULL, name, arena);
	}
	FOR_EACH(run, found.items, found.count)
		*APPEND(arena, runs->items, runs->count) = *run;
	if (!found.count)
		*APPEND(arena, runs->items, runs->count) =
			(struct stored_run){ location.dir, location.job, "",
					     .is_anothers = location.is_anothers };
}
