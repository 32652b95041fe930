/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/load/load.h"

#include <errno.h>

#include "post/analysis/common/warnings.h"
#include "post/analysis/load/loading.h"
#include "post/analysis/simulated/pairing.h"
#include "preload/common/base/text.h"

/* The native run if there is one, since a simulated run never enters a job's totals. */
static int gather_either(struct loading *loading)
{
	struct model *model = NULL;
	int err = loading_gather(loading, &loading->catalogue, false, &model);

	if (err == -ENODATA && !loading->options.native_only)
		err = loading_gather(loading, &loading->catalogue, true, &model);
	loading->model = model;
	return err;
}

/* Anything else is JOB[.STEP]. */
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
	struct warnings *warnings = &loading->model->merged->warnings;
	struct arena *arena = &loading->model->arena;

	FOR_EACH(reject, catalogue->rejects, catalogue->reject_count)
		warnings_add(warnings, arena,
			     reject->error == -ENODATA ? "damaged_dump" : "unreadable_dump",
			     "Left out: %s.", reject->why);
	FOR_EACH(label, catalogue->labels, catalogue->count)
		if (!text_equal(label->job, catalogue->job) &&
		    !text_equal(label->job, loading->paired_job ?: catalogue->job))
			warnings_add(warnings, arena, "foreign_dump",
				     "The dumps of job %s are left out; '--job %s' reports them.",
				     label->job, label->job);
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
