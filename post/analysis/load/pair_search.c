/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds the simulated run that goes with a native one, or the reverse. */
#include "post/analysis/load/loading.h"
#include "post/analysis/simulated/pairing.h"
#include "preload/common/base/text.h"

/* How far the search for a matching run goes in a DIR: jobs glanced at, and jobs merged. */
#define GLANCES_MAX 256
#define TRIALS_MAX 8

void loading_pair(struct loading *loading, struct model *other, bool forced)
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

	if (loading->paired_job || loading->trials++ >= TRIALS_MAX ||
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

static enum likeness likeness_to_ours(const struct loading *loading, const struct label *label)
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

/* Newest first. If none was launched alike, the newest run of the program tells what differs. */
static void search_dir(struct loading *loading, const char *dir)
{
	struct arena *arena = loading->search.arena;
	const char **names, *nearest = NULL;
	size_t count;

	if (find_job_directories(dir, &names, &count, arena, loading->search.failure) < 0)
		return;
	for (size_t i = 0; i < MIN(count, GLANCES_MAX) && !loading->paired_job; i++) {
		const char *directory = FORMAT(arena, "%s/%s", dir, names[i]);
		enum likeness likeness = UNLIKE;
		struct catalogue glance;

		if (text_equal(names[i], loading->model->job.identity.id))
			continue;
		catalogue_glance(&glance, directory, &loading->search);
		FOR_EACH(label, glance.labels, glance.count)
			likeness = MAX(likeness, likeness_to_ours(loading, label));
		if (likeness == SAME_LAUNCH)
			try_directory(loading, directory);
		else if (likeness == SAME_PROGRAM && !nearest)
			nearest = directory;
	}
	if (nearest && !loading->paired_job)
		try_directory(loading, nearest);
}

void loading_search_for_pair(struct loading *loading, const char *dir)
{
	const struct catalogue *catalogue = &loading->catalogue;
	const struct model *model = loading->model;
	struct map tried = { 0 };

	if (loading->options.native_only ||
	    (model->job.simulated ? catalogue->step != NULL : !pairing_would_help(model)))
		return;
	if (model->merged->has_other_kind)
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
