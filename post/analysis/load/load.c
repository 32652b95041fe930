/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/load/load.h"

#include <errno.h>

#include "post/analysis/common/job_state.h"
#include "post/analysis/common/warnings.h"
#include "post/analysis/simulated/pairing.h"
#include "preload/common/base/text.h"
#include "preload/common/dump/builds.h"

/*
 * Limits on the search for a matching run in a DIR: how many jobs get a quick look, and how many
 * are loaded in full.
 */
#define JOBS_PEEKED_MAX 256
#define JOBS_MERGED_MAX 8

/* A job while it is being loaded. */
struct loading {
	struct load_options options;
	struct catalogue_search search;
	struct catalogue catalogue;
	struct model *model;

	unsigned int trials;
	const char *mismatch; /* why the nearest run was not paired */
	const char *paired_job;
};

/* A dump is DIR/JOB/STEP/HOST.dump, unless it was moved. */
static void find_kept_builds(struct model *model, const struct catalogue *catalogue)
{
	const char **places = NEW(&model->arena, const char *, 3), *path = NULL;

	FOR_EACH(label, catalogue->labels, catalogue->count)
		if (!path && text_equal(label->job, catalogue->job))
			path = label->file->path;
	places[0] = FORMAT(&model->arena, "%s/" KEPT_BUILDS_BESIDE_SPOOL,
			   model->job.busiest_step->directory);
	if (path)
		places[1] = FORMAT(&model->arena, "%.*s../../" KEPT_BUILDS,
				   (int)(text_base_name(path) - path), path);
	model->state->kept_builds = places;
}

static int loading_gather(const struct loading *loading, const struct catalogue *catalogue,
			  bool simulated, struct model **model)
{
	int err =
		gather_run(catalogue, simulated, &loading->options, model, loading->search.failure);

	if (err == 0)
		find_kept_builds(*model, catalogue);
	return err;
}

/* Takes ownership of the other run. The model is then the native one of the two. */
static void loading_pair(struct loading *loading, struct model *other, bool forced)
{
	struct model *native = other->job.simulated ? loading->model : other;
	struct model *simulated = other->job.simulated ? other : loading->model;

	pairing_apply(native, simulated, forced);
	loading->model = native;
	loading->paired_job = other->job.identity.id;
}

/* Leaves out the simulated steps that match nothing, such as earlier tries in one allocation. */
static void narrow_to_match(const struct loading *loading, struct catalogue *catalogue,
			    struct model **simulated)
{
	struct model *narrower = NULL;

	catalogue->step = pairing_only_step(loading->model, *simulated);
	if (catalogue->step && loading_gather(loading, catalogue, true, &narrower) == 0) {
		model_free(*simulated);
		*simulated = narrower;
	}
}

static void try_pairing(struct loading *loading, const struct catalogue *catalogue, const char *job)
{
	bool simulated = !loading->model->job.simulated;
	struct catalogue candidate = { catalogue->labels, catalogue->count, .job = job };
	struct arena *arena = loading->search.arena;
	AUTO_MODEL struct model *other = NULL;
	const char *difference;

	if (loading->paired_job || loading->trials++ >= JOBS_MERGED_MAX ||
	    loading_gather(loading, &candidate, simulated, &other) < 0 ||
	    (!simulated && !pairing_would_help(other)))
		return;
	difference = simulated ? pairing_difference(loading->model, other, arena)
			       : pairing_difference(other, loading->model, arena);
	if (!difference) {
		if (simulated)
			narrow_to_match(loading, &candidate, &other);
		loading_pair(loading, other, false);
		other = NULL;
	} else if (!loading->mismatch) {
		loading->mismatch = FORMAT(
			arena,
			"The %s run %s is not used, because it differs in its %s. '--with %s' pairs them anyway.",
			simulated ? "simulated" : "native", job, difference, job);
	}
}

enum likeness {
	UNLIKE,
	SAME_PROGRAM,
	SAME_LAUNCH
};

static enum likeness likeness_to_ours(const struct loading *loading, const struct dump_label *label)
{
	enum likeness likeness = UNLIKE;

	if (label->simulated == loading->model->job.simulated)
		return UNLIKE;
	FOR_EACH(ours, loading->catalogue.labels, loading->catalogue.count) {
		if (ours->program != label->program ||
		    !text_equal(ours->job, loading->catalogue.job))
			continue;
		if (ours->launch == label->launch)
			return SAME_LAUNCH;
		likeness = SAME_PROGRAM;
	}
	return likeness;
}

static void try_directory(struct loading *loading, const char *directory)
{
	struct catalogue catalogue;

	if (catalogue_of_paths(&catalogue, &directory, 1, NULL, &loading->search) == 0)
		try_pairing(loading, &catalogue, catalogue.job);
}

/*
 * Tries the jobs in DIR, newest first. If none was launched in the same way, it tries the newest
 * run of the same program, so that a warning can say what differs.
 */
static void search_dir(struct loading *loading, const char *dir)
{
	struct arena *arena = loading->search.arena;
	const char **names, *nearest = NULL;
	size_t count;

	if (find_job_directories(dir, &names, &count, arena, loading->search.failure) < 0)
		return;
	for (size_t i = 0; i < MIN(count, JOBS_PEEKED_MAX) && !loading->paired_job; i++) {
		const char *directory = FORMAT(arena, "%s/%s", dir, names[i]);
		enum likeness likeness = UNLIKE;
		struct catalogue peeked;

		if (text_equal(names[i], loading->model->job.identity.id))
			continue;
		catalogue_peek(&peeked, directory, &loading->search);
		FOR_EACH(label, peeked.labels, peeked.count)
			likeness = MAX(likeness, likeness_to_ours(loading, label));
		if (likeness == SAME_LAUNCH)
			try_directory(loading, directory);
		else if (likeness == SAME_PROGRAM && !nearest)
			nearest = directory;
	}
	if (nearest && !loading->paired_job)
		try_directory(loading, nearest);
}

/*
 * Finds the simulated run that goes with a native one, or the reverse. It looks in the job itself,
 * then among the other dumps that were given, and then in DIR if there is one.
 */
static void loading_search_for_pair(struct loading *loading, const char *dir)
{
	const struct catalogue *catalogue = &loading->catalogue;
	const struct model *model = loading->model;
	struct map tried = { 0 };

	if (loading->options.native_only ||
	    (model->job.simulated ? catalogue->step != NULL : !pairing_would_help(model)))
		return;
	if (model->state->has_other_kind)
		try_pairing(loading, catalogue, catalogue->job);
	FOR_EACH(label, catalogue->labels, catalogue->count) {
		bool *seen;

		if (label->simulated == model->job.simulated ||
		    text_equal(label->job, catalogue->job))
			continue;
		seen = MAP_GET(&tried, hash_text(HASH_START, label->job), bool,
			       loading->search.arena);
		if (!*seen)
			try_pairing(loading, catalogue, label->job);
		*seen = true;
	}
	if (dir && !loading->paired_job)
		search_dir(loading, dir);
}

/* Loads the native run, or else the simulated one. The two are never summed. */
static int gather_either(struct loading *loading)
{
	struct model *model = NULL;
	int err = loading_gather(loading, &loading->catalogue, false, &model);

	if (err == -ENODATA && !loading->options.native_only)
		err = loading_gather(loading, &loading->catalogue, true, &model);
	loading->model = model;
	return err;
}

/* A name that is no path is taken for JOB[.STEP]. */
static bool names_a_path(const char *name)
{
	return strchr(name, '/') || access(name, F_OK) == 0;
}

static int catalogue_of_name(struct catalogue *catalogue, const char *name, const char *dir,
			     const struct catalogue_search *search)
{
	if (!names_a_path(name))
		return catalogue_of_dir(catalogue, dir, name, search);
	if (catalogue_is_dir(name))
		return catalogue_of_dir(catalogue, name, NULL, search);
	return catalogue_of_paths(catalogue, &name, 1, NULL, search);
}

static int pair_on_request(struct loading *loading, const char *with, const char *dir)
{
	bool simulated = !loading->model->job.simulated;
	struct catalogue catalogue;
	struct model *other = NULL;
	int err = catalogue_of_name(&catalogue, with, dir, &loading->search);

	if (err < 0)
		return err;
	err = loading_gather(loading, &catalogue, simulated, &other);
	if (err == -ENODATA && !catalogue.step)
		return failure_set(
			loading->search.failure, err,
			"%s and %s are both %s runs: --with pairs a native with a simulated one, and 'dramtally compare' sets any two side by side",
			loading->model->job.id, with, simulated ? "native" : "simulated");
	if (err == 0)
		loading_pair(loading, other, true);
	return err;
}

static void warn_of_what_is_left_out(struct loading *loading)
{
	const struct catalogue *catalogue = &loading->catalogue;
	struct warnings *warnings = &loading->model->state->warnings;
	struct arena *arena = &loading->model->arena;

	FOR_EACH(reject, catalogue->rejects, catalogue->reject_count)
		warnings_add(warnings, arena,
			     reject->error == -ENODATA ? "damaged_dump" : "unreadable_dump",
			     "Left out: %s.", reject->why)
			->about_dumps = true;
	FOR_EACH(label, catalogue->labels, catalogue->count)
		if (!text_equal(label->job, catalogue->job) &&
		    !text_equal(label->job, loading->paired_job ?: catalogue->job))
			warnings_add(warnings, arena, "foreign_dump",
				     "The dumps of job %s are left out; '--job %s' reports them.",
				     label->job, label->job)
				->about_dumps = true;
	if (loading->mismatch && !loading->paired_job)
		warnings_add(warnings, arena, "runs_differ", "%s", loading->mismatch);
}

static int finish(struct loading *loading, int err, struct model **model)
{
	if (err < 0) {
		model_free(loading->model);
		return err;
	}
	if (loading->model->job.simulated)
		pairing_describe(loading->model, loading->model, false);
	warn_of_what_is_left_out(loading);
	job_finish(loading->model, !loading->options.totals_only);
	*model = loading->model;
	return 0;
}

static struct loading begin(const struct load_options *options, struct arena *arena,
			    struct failure *failure)
{
	return (struct loading){ *options, { !options->follow_no_links, arena, failure } };
}

int model_load(const struct load_request *request, struct model **model, struct failure *failure)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct loading loading = begin(&request->options, &arena, failure);
	const char *dir = request->path_count ? NULL : request->dir;
	int err;

	if (request->path_count == 1 && catalogue_is_dir(request->paths[0]))
		dir = request->paths[0];
	if (dir)
		err = catalogue_of_dir(&loading.catalogue, dir, request->job, &loading.search);
	else
		err = catalogue_of_paths(&loading.catalogue, request->paths, request->path_count,
					 request->job, &loading.search);
	if (err < 0)
		return err;
	if (request->options.step)
		loading.catalogue.step = request->options.step;
	err = gather_either(&loading);
	if (err == 0 && request->with)
		err = pair_on_request(&loading, request->with, dir ?: request->dir ?: ".");
	else if (err == 0)
		loading_search_for_pair(&loading, dir);
	return finish(&loading, err, model);
}

int model_load_named(const char *name, const char *dir, const struct load_options *options,
		     struct model **model, struct failure *failure)
{
	bool is_path = names_a_path(name);
	const struct load_request request = {
		.dir = dir,
		.paths = &name,
		.path_count = is_path,
		.job = is_path ? NULL : name,
		.options = *options,
	};

	return model_load(&request, model, failure);
}

int model_load_files(const struct job_files *job, const struct load_options *options,
		     struct model **model, struct failure *failure)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct loading loading = begin(options, &arena, failure);
	int err = catalogue_of_files(&loading.catalogue, job, NULL, &loading.search);

	if (err < 0)
		return err;
	loading.catalogue.step = options->step;
	return finish(&loading, gather_either(&loading), model);
}
