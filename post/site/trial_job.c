/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs the TaskProlog and then a program, as slurmstepd would, and reads back what that left. */
#include <sys/wait.h>

#include "post/analysis/load/load.h"
#include "post/analysis/verdict/roofs.h"
#include "post/dumps/spool_search.h"
#include "post/site/site_check.h"
#include "preload/common/base/layout.h"
#include "preload/common/base/spawn.h"
#include "preload/common/base/text.h"
#include "preload/common/settings/identity.h"
#include "preload/common/settings/settings.h"
#include "preload/common/settings/site_file.h"
#include "preload/common/support/alloc.h"

#define PATIENCE_NS (30 * NS_PER_SECOND)
#define EXPORT_LINE "export "

struct environment {
	const char **items;
	size_t count;
};

static void add_variable(struct environment *environment, const char *item, struct arena *arena)
{
	*APPEND(arena, environment->items, environment->count) = item;
}

/* The site's policy is lifted, since it may pass over this user or program and no other. */
static struct environment bare_environment(struct site_check *check)
{
	const char *file = secure_getenv(VARIABLE_CONFIG);
	struct environment environment = {};

	add_variable(&environment, "PATH=/usr/bin:/bin", check->arena);
	add_variable(&environment, "DRAMTALLY_DISABLE=0", check->arena);
	add_variable(&environment, "DRAMTALLY_ALL=1", check->arena);
	if (file)
		add_variable(&environment, FORMAT(check->arena, VARIABLE_CONFIG "=%s", file),
			     check->arena);
	FOR_EACH(setting, settings_table, SETTING_COUNT)
		if (setting->type == SETTING_PATTERNS)
			add_variable(&environment, FORMAT(check->arena, "%s=", setting->variable),
				     check->arena);
	return environment;
}

/* Returns what it printed; or NULL, with the reason. */
static char *run(const char *const *command, const struct environment *environment,
		 const char **why, struct arena *arena)
{
	const char **variables = NEW(arena, const char *, environment->count + 1);
	void *output = NULL;
	size_t size = 0;
	int status;

	memcpy(variables, environment->items, environment->count * sizeof(*variables));
	status =
		spawn_capture(command, variables, clock_now() + PATIENCE_NS, arena, &output, &size);
	if (status == 0)
		return FORMAT(arena, "%.*s", (int)size, size ? (const char *)output : "");
	if (status < 0)
		*why = strerror(-status);
	else
		*why = WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
					   : FORMAT(arena, "status %d", WEXITSTATUS(status));
	return NULL;
}

/* Adds what it exports to the environment. */
static bool try_prolog(struct site_check *check, struct environment *environment)
{
	char path[PATH_MAX] = "", library[PATH_MAX] = "", *lines;
	const char *why = "";

	layout_path(path, LAYOUT_LIBEXEC, "task-prolog");
	layout_path(library, LAYOUT_LIB, "libdramtally.so");
	lines = run((const char *[]){ path, NULL }, environment, &why, check->arena);
	if (!lines) {
		site_check_add(
			check, "prolog", CHECK_FAULT,
			"%s cannot run %s (%s), so Slurm would fail every task. Let all users read and run what is installed.",
			check->user, path, why);
		return false;
	}
	if (!strstr(lines, EXPORT_LINE "LD_PRELOAD=")) {
		site_check_add(
			check, "prolog", CHECK_FAULT,
			"It preloads nothing. %s must be able to run task-environment beside it and to read %s, whose path may have no blank or colon.",
			check->user, library);
		return false;
	}
	for (const char *line; (line = strsep(&lines, "\n"));)
		if (text_starts_with(line, EXPORT_LINE))
			add_variable(environment, line + strlen(EXPORT_LINE), check->arena);
	site_check_add(check, "prolog", CHECK_OK, "%s preloads the library.", path);
	return true;
}

static void judge_counters(struct site_check *check, struct model *model)
{
	const struct figure *bytes = &model->metrics.of[METRIC_DRAM_BYTES],
			    *flops = &model->metrics.of[METRIC_FLOPS];
	const struct figure *missing = figure_known(bytes) ? flops : bytes;
	const struct roofs *roofs = roofs_find(model, &(struct roof_request){});

	if (figure_known(missing))
		site_check_add(check, "counters", CHECK_OK, "It got %s bytes and %s FLOPs.",
			       quality_name(bytes->quality), quality_name(flops->quality));
	else
		site_check_add(check, "counters", CHECK_WARNING,
			       "It got no %s. %s 'dramtally check' on a compute node says more.",
			       missing == bytes ? "bytes" : "FLOPs", missing->cause ?: "");
	if (figure_known(&roofs->job.of[ROOF_BANDWIDTH]))
		site_check_add(check, "roofs", CHECK_OK, "This kind of node has been calibrated.");
	else
		site_check_add(
			check, "roofs", CHECK_WARNING,
			"This kind of node has no roofs, so no job on it is held against them. Run 'dramtally calibrate --site' on an idle one.");
}

/* The directories above the job's are left to a user who may have real jobs starting there. */
static void remove_trial(const struct site_check *check, const struct job_files *files)
{
	FOR_EACH(file, files->files, files->file_count) {
		char *path = FORMAT(check->arena, "%s", file->path);

		unlink(path);
		for (int level = 0; level < (geteuid() == NOBODY ? 4 : 2); level++) {
			*strrchr(path, '/') = '\0';
			rmdir(path);
		}
	}
}

static void read_trial(struct site_check *check, const char *id)
{
	const struct load_options options = { .totals_only = true };
	AUTO_MODEL struct model *model = NULL;
	struct job_files files = {};
	struct failure failure;
	char shelf[PATH_MAX];

	if (spool_find_dir(shelf, &check->settings, id) == 0)
		find_dumps(&files, FORMAT(check->arena, "%s/%s", shelf, id), false, check->arena,
			   &failure);
	if (!files.file_count) {
		site_check_add(
			check, "job", CHECK_FAULT,
			"A trial job of %s left no dump in the spool. Run one with DRAMTALLY_VERBOSE=1 to see why.",
			check->user);
	} else if (model_load_files(&files, &options, &model, &failure) < 0) {
		site_check_add(check, "job", CHECK_FAULT, "A trial job's dump cannot be read: %s.",
			       failure.text);
	} else {
		site_check_add(check, "job", CHECK_OK,
			       "A trial job of %s was recorded in the spool, and read back.",
			       check->user);
		judge_counters(check, model);
	}
	remove_trial(check, &files);
}

void site_check_job(struct site_check *check, bool has_spool)
{
	struct environment environment = bare_environment(check);
	char id[JOB_ID_SIZE];
	const char *why = "";

	if (!try_prolog(check, &environment) || !has_spool)
		return;
	if (!spool_is_in_use(&check->settings)) {
		site_check_add(
			check, "job", CHECK_FAULT,
			"Dumps go to %s, and not to the spool. Remove 'dir' from the site's file.",
			check->settings.dir);
		return;
	}
	/* The trial must not write into the job that this command may run in, so it gets an id of
	 * its own. */
	identity_new_job_id(id);
	add_variable(&environment, FORMAT(check->arena, VARIABLE_RUN "=0 %s", id), check->arena);
	if (run((const char *[]){ "/bin/sleep", "0.3", NULL }, &environment, &why, check->arena))
		read_trial(check, id);
	else
		site_check_add(
			check, "job", CHECK_FAULT,
			"With the library preloaded, /bin/sleep fails (%s). Do not switch the prolog on.",
			why);
}
