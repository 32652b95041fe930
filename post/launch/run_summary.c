/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A scheduler names jobs and steps as it likes, and other launches may be writing beside ours. So
 * the dumps of a launch are known by the id inside them, and not by their directories' names.
 */
#include "post/launch/run_summary.h"

#include <sys/stat.h>

#include "post/analysis/load/load.h"
#include "post/analysis/verdict/rules.h"
#include "post/dumps/spool_search.h"
#include "post/output/format.h"
#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"
#include "preload/common/settings/identity.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"
#include "preload/common/support/word_list.h"

/* How far a file server's clock may lag behind ours. */
#define CLOCK_SLACK_NS (600 * NS_PER_SECOND)

struct launch_dumps {
	const char *run_id;
	uint64_t since_ns;
	struct arena *arena;

	struct job_files files;
	struct dump_label first;
	bool several_steps;
};

static void search_job(struct launch_dumps *ours, const char *directory)
{
	AUTO_READER struct reader reader = { .follow_links = true };
	struct job_files all = {};
	struct failure failure;

	find_dumps(&all, directory, true, ours->arena, &failure);
	FOR_EACH(file, all.files, all.file_count) {
		struct dump_label label;

		if (file->modified_ns < ours->since_ns ||
		    reader_label(&reader, file, &label, ours->arena, &failure) < 0 ||
		    !text_equal(label.run, ours->run_id))
			continue;
		if (!ours->files.file_count)
			ours->first = label;
		ours->several_steps |= !text_equal(label.step, ours->first.step);
		ours->files.directory = directory;
		job_files_add(&ours->files, file, ours->arena);
	}
}

/* "dramtally run srun ..." outside an allocation makes a job whose id we were never told. */
static void search_recent_jobs(struct launch_dumps *ours, const char *dir)
{
	struct failure failure;
	const char **names;
	size_t count;

	if (find_job_directories(dir, &names, &count, ours->arena, &failure) < 0)
		return;
	for (size_t i = 0; i < count && !ours->files.file_count; i++) {
		const char *directory = FORMAT(ours->arena, "%s/%s", dir, names[i]);
		struct stat status;

		if (stat(directory, &status) == 0 &&
		    status.st_mtime * NS_PER_SECOND < ours->since_ns)
			return;
		search_job(ours, directory);
	}
}

static void search(struct launch_dumps *ours, const struct settings *settings, char dir[PATH_MAX])
{
	struct dump_job job;
	bool is_scheduled = identity_find_job(&job, ours->arena) == 0 && job.scheduler[0];
	const char *likely = is_scheduled ? job.id : ours->run_id;

	if (spool_find_dir(dir, settings, likely) == 0)
		search_job(ours, FORMAT(ours->arena, "%s/%s", dir, likely));
	if (!ours->files.file_count && spool_find_dir(dir, settings, NULL) == 0)
		search_recent_jobs(ours, dir);
}

/*
 * Loads the launch by its job's name where it can, since that also finds the matching native or
 * simulated run.
 */
static int load(const struct launch_dumps *ours, const char *dir, struct model **model,
		struct failure *failure)
{
	struct load_request request = { .dir = dir,
					.job = ours->first.job,
					.options.show_progress = true };

	if (!text_equal(ours->first.job, ours->run_id)) {
		if (ours->several_steps)
			return model_load_files(&ours->files, &request.options, model, failure);
		request.job = FORMAT(ours->arena, "%s.%s", ours->first.job, ours->first.step);
	}
	return model_load(&request, model, failure);
}

/* What "dramtally report" must be given to find the job again; NULL for nothing. */
static const char *directory_to_name(const struct settings *settings, struct arena *arena)
{
	AUTO_FREE char *here = get_current_dir_name();
	const char *prefix = FORMAT(arena, "%s/", here ? here : "?");
	const char *directory = settings->dir;

	directory += text_starts_with(directory, prefix) ? strlen(prefix) : 0;
	if (spool_is_in_use(settings) ||
	    (!settings->spool[0] && text_equal(directory, "dramtally-out")))
		return NULL;
	return directory[0] ? directory : ".";
}

static void print_summary(struct model *model, const char *directory, struct arena *arena)
{
	struct report report = report_of(model, &(struct roof_request){});

	if (directory) {
		report.selection = FORMAT(arena, " %s", words_quote(arena, directory));
		report.selection_is_news = true;
	}
	format_text.print(stderr, &report, arena);
}

bool summarise_launch(const struct settings *settings, const char *run_id, uint64_t began_ns,
		      struct arena *arena)
{
	struct launch_dumps ours = { run_id, began_ns - MIN(began_ns, CLOCK_SLACK_NS), arena };
	AUTO_MODEL struct model *model = NULL;
	struct failure failure;
	char dir[PATH_MAX];

	search(&ours, settings, dir);
	if (!ours.files.file_count)
		return false;
	if (load(&ours, dir, &model, &failure) < 0) {
		message_note("there is no summary: %s", failure.text);
		return true;
	}
	print_summary(model, directory_to_name(settings, arena), arena);
	return true;
}
