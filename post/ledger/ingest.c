/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/ledger/ingest.h"

#include <errno.h>

#include "post/analysis/load/load.h"
#include "post/analysis/verdict/rules.h"
#include "post/ledger/ingest_log.h"
#include "post/ledger/join.h"
#include "post/util/users.h"
#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"

/*
 * A job counts as over after this long without a write. An incomplete one gets longer, since it may
 * only be suspended.
 */
#define QUIET_IF_COMPLETE_NS (3600 * NS_PER_SECOND)
#define QUIET_IF_INCOMPLETE_NS (7 * 24 * QUIET_IF_COMPLETE_NS)
#define STARTING_NS (10 * NS_PER_SECOND)
/* A user who copies a job thousands of times must not make the work grow as the square. */
#define OTHER_DIRECTORIES_MAX 4
#define NAMESAKES_MAX 16

struct ingest {
	struct ledger *ledger;
	const struct ingest_request *request;
	struct ingest_counts *counts;
	struct job_store store;
	struct ingest_log log;
	sqlite3_stmt *find_job, *find_other_directories, *store_step, *store_host;

	uint64_t now_ns;
	bool shelf_is_settled;
	size_t unreadable_before_shelf;
};

/* With the job's code, as "dramtally report" does, so that both reach the same verdict. */
static int load(const struct job_files *files, double before, struct model **model,
		struct failure *failure)
{
	const struct load_options options = { .follow_no_links = true, .before = before };

	return model_load_files(files, &options, model, failure);
}

/* The key of the job's row, or 0. Schedulers reuse job numbers, so the times must overlap too. */
static int64_t find_job(struct ingest *ingest, const struct model_job *job)
{
	sqlite3_stmt *row = ingest->find_job;
	int64_t key;

	sqlite3_bind_text(row, 1, job->identity.id, -1, SQLITE_STATIC);
	sqlite3_bind_int64(row, 2, job->owner);
	sqlite3_bind_text(row, 3, job->identity.cluster, -1, SQLITE_STATIC);
	sqlite3_bind_double(row, 4, job->end_time);
	sqlite3_bind_double(row, 5, job->begin_time);
	ledger_bind_text(row, 6, user_name(job->owner));
	sqlite3_bind_int(row, 7,
			 job->identity.restarts ? JOIN_REQUEUE_SECONDS : JOIN_SLACK_SECONDS);
	key = ledger_step(ingest->ledger, row) ? sqlite3_column_int64(row, 0) : 0;
	sqlite3_reset(row);
	return key;
}

/*
 * A job that has been seen in another directory too, whole or in part, is read from all of them at
 * once: the merge counts once what they have in common.
 */
static int load_with_other_directories(struct ingest *ingest, const struct found_job *job,
				       int64_t key, double before, struct model **model,
				       struct failure *failure)
{
	struct job_files all = { job->files.directory };
	sqlite3_stmt *row = ingest->find_other_directories;
	AUTO_ARENA struct arena arena = {};

	sqlite3_bind_int64(row, 1, key);
	sqlite3_bind_text(row, 2, job->files.directory, -1, SQLITE_STATIC);
	while (ledger_step(ingest->ledger, row))
		walk_gather_dumps(&all, (const char *)sqlite3_column_text(row, 0), job->owner,
				  &arena);
	if (!all.file_count)
		return 0;
	FOR_EACH(file, job->files.files, job->files.file_count)
		job_files_add(&all, file, &arena);
	model_free(*model);
	*model = NULL;
	return load(&all, before, model, failure);
}

static void store_steps(struct ingest *ingest, const struct model *model, const struct job_row *job,
			int64_t key)
{
	sqlite3_stmt *statement = ingest->store_step;

	FOR_EACH(step, model->steps, model->step_count) {
		struct job_row row = job_row_of_step(job, step);

		sqlite3_bind_int64(statement, job_row_bind(&row, COLUMNS_OF_STEPS, statement), key);
		ledger_step(ingest->ledger, statement);
	}
}

static void store_hosts(struct ingest *ingest, const struct model *model, int64_t key)
{
	sqlite3_stmt *row = ingest->store_host;

	FOR_EACH(node, model->nodes, model->node_count) {
		const struct figure *of = (*node)->metrics.of;

		sqlite3_bind_int64(row, 1, key);
		sqlite3_bind_text(row, 2, (*node)->host, -1, SQLITE_STATIC);
		sqlite3_bind_double(row, 3, (*node)->job_cores * (*node)->elapsed_seconds);
		sqlite3_bind_double(row, 4, figure_value(&of[METRIC_DRAM_BYTES]));
		sqlite3_bind_double(row, 5, figure_value(&of[METRIC_FLOPS]));
		sqlite3_bind_double(row, 6, figure_value(&of[METRIC_ARITHMETIC_INTENSITY]));
		ledger_step(ingest->ledger, row);
	}
}

/* A job that may still be running is never too short. */
static bool is_worth_keeping(const struct ingest *ingest, const struct model_job *job)
{
	bool is_over = job->complete ||
		       job->end_time < (double)(ingest->now_ns - QUIET_IF_COMPLETE_NS) / 1e9;
	bool is_short = job->end_time - job->begin_time <
			(double)ingest->request->settings->shortest_job_ns / 1e9;

	return !(is_over && is_short) && job->end_time >= ingest->store.retired_before;
}

/* Returns the key of its row, which is a new one if 0 is given; or JOB_NOT_KEPT. */
static int64_t store_job(struct ingest *ingest, struct model *model, int64_t key)
{
	AUTO_ARENA struct arena arena = {};
	struct job_row old = job_store_fetch(&ingest->store, key, &arena), job;
	bool has_figures = key && job_row_is_seen(&old);
	struct report report;

	if (!key && !is_worth_keeping(ingest, &model->job)) {
		ingest->counts->not_kept++;
		return JOB_NOT_KEPT;
	}
	++*(has_figures ? &ingest->counts->updated : &ingest->counts->added);
	report = report_of(model, &ingest->request->roofs);
	job = job_row_of_job(&report, user_name(model->job.owner), &arena);
	join_carry_over(&job, &old);
	if (has_figures)
		ledger_execute(
			ingest->ledger,
			"DELETE FROM steps WHERE job = %lld; DELETE FROM hosts WHERE job = %lld",
			(long long)key, (long long)key);
	key = job_store_put(&ingest->store, key, &old, &job);
	store_steps(ingest, model, &job, key);
	store_hosts(ingest, model, key);
	return key;
}

/* Whether it is worth trying again, even though the dumps have not changed. */
static bool may_pass(int err)
{
	return err == -EACCES || err == -EAGAIN || err == -EIO || err == -ENOMEM ||
	       err == -EMFILE || err == -ESTALE || err == -EINTR;
}

static int check_rights(const struct found_job *job, struct failure *failure)
{
	FOR_EACH(file, job->files.files, job->files.file_count)
		if (access(file->path, R_OK) < 0) {
			failure_set(failure, -EACCES,
				    "%s: %s; run as a user who may read the spool", file->path,
				    strerror(errno));
			return -EACCES;
		}
	return 0;
}

static void tell_of_bad_dumps(const struct model *model)
{
	FOR_EACH(warning, model->warnings, model->warning_count)
		if (warning->about_dumps)
			message_note("job %s: %s", model->job.id, warning->message);
}

/*
 * Stores the last job that began before this instant, or the last of all for 0. The instant then
 * becomes one for the job that had the number earlier, or 0.
 */
static struct ingest_entry read_one(struct ingest *ingest, const struct found_job *job,
				    double *before)
{
	AUTO_MODEL struct model *model = NULL;
	struct ingest_entry entry = { .is_current = true };
	struct failure failure;
	int err = check_rights(job, &failure) ?: load(&job->files, *before, &model, &failure);
	int64_t key = err < 0 || model->job.simulated ? 0 : find_job(ingest, &model->job);
	double earlier = err < 0 ? 0 : model->job.namesake_before;

	if (key)
		err = load_with_other_directories(ingest, job, key, *before, &model, &failure);
	*before = earlier;
	if (err < 0) {
		message_note("passing over %s: %s", job->files.directory, failure.text);
		ingest->counts->bad++;
		entry.is_current = !may_pass(err);
	} else if (model->job.simulated) {
		ingest->counts->simulated++;
	} else {
		tell_of_bad_dumps(model);
		entry.job = store_job(ingest, model, key);
		entry.complete = model->job.complete;
	}
	return entry;
}

static struct ingest_entry read_job(struct ingest *ingest, const struct found_job *job)
{
	double before = 0;
	struct ingest_entry entry;

	/* Its first process has made the file, and is about to write. */
	if (!job->files.bytes && job->files.modified_ns > ingest->now_ns - STARTING_NS)
		return (struct ingest_entry){};
	entry = read_one(ingest, job, &before);
	for (int namesakes = 0; before && namesakes < NAMESAKES_MAX; namesakes++)
		entry.is_current &= read_one(ingest, job, &before).is_current;
	if (entry.is_current)
		ingest_log_store(&ingest->log, job, &entry);
	return entry;
}

static bool is_quiet(const struct ingest *ingest, uint64_t modified_ns, bool complete)
{
	return modified_ns <
	       ingest->now_ns - (complete ? QUIET_IF_COMPLETE_NS : QUIET_IF_INCOMPLETE_NS);
}

static void visit_job(struct walk *walk, const struct found_job *job)
{
	struct ingest *ingest = walk->context;
	struct ingest_entry entry = ingest_log_find(&ingest->log, job);

	if (entry.is_current && !ingest->request->again)
		ingest->counts->unchanged++;
	else
		entry = read_job(ingest, job);
	if (!entry.is_current || !is_quiet(ingest, job->files.modified_ns, entry.complete))
		ingest->shelf_is_settled = false;
	batch_checkpoint(&ingest->store.batch);
	walk->stop = ingest->ledger->error;
}

/* Skips a shelf of finished jobs until its modification time changes. */
static bool enter_shelf(struct walk *walk, const char *path, uint64_t modified_ns)
{
	struct ingest *ingest = walk->context;
	AUTO_STATEMENT sqlite3_stmt *settled = ledger_prepare(
		ingest->ledger, "SELECT 1 FROM shelves WHERE folder = %Q AND modified_ns = %lld",
		path, (long long)modified_ns);

	ingest->shelf_is_settled = is_quiet(ingest, modified_ns, true);
	ingest->unreadable_before_shelf = walk->unreadable;
	return ingest->request->again || !ledger_step(ingest->ledger, settled);
}

static void leave_shelf(struct walk *walk, const char *path, uint64_t modified_ns)
{
	struct ingest *ingest = walk->context;

	if (ingest->shelf_is_settled && walk->unreadable == ingest->unreadable_before_shelf)
		ledger_execute(ingest->ledger, "REPLACE INTO shelves VALUES (%Q, %lld)", path,
			       (long long)modified_ns);
	else
		ledger_execute(ingest->ledger, "DELETE FROM shelves WHERE folder = %Q", path);
}

int ledger_ingest(struct ledger *ledger, const struct ingest_request *request,
		  struct ingest_counts *counts)
{
	AUTO_ARENA struct arena arena = {};
	/* A row without figures has only Slurm's times, and those may be of a job that ran on. */
	AUTO_STATEMENT sqlite3_stmt *find = ledger_prepare(
		ledger,
		"SELECT key FROM jobs WHERE id = ?1 AND (uid = ?2 OR uid IS NULL AND user = ?6) AND CASE WHEN unseen"
		" THEN ifnull(cluster = nullif(?3, '') COLLATE NOCASE, 1) AND begin_time - %d <= ?4"
		" AND (release_time IS NULL OR end_time + ?7 >= ?5)"
		" ELSE (ifnull(cluster, '') = ?3 COLLATE NOCASE OR ?3 = '' AND slurm_state NOT NULL)"
		" AND begin_time <= ?4 AND end_time >= ?5 END ORDER BY unseen, begin_time DESC",
		JOIN_SLACK_SECONDS);
	AUTO_STATEMENT sqlite3_stmt *others = ledger_prepare(
		ledger, "SELECT folder FROM sources WHERE job = ? AND folder != ? LIMIT %d",
		OTHER_DIRECTORIES_MAX);
	AUTO_STATEMENT sqlite3_stmt *step =
		ledger_prepare(ledger, "INSERT INTO steps VALUES (?, %s, ?)",
			       job_row_list_parameters(COLUMNS_OF_STEPS, &arena));
	AUTO_STATEMENT sqlite3_stmt *host =
		ledger_prepare(ledger, "REPLACE INTO hosts VALUES (?, ?, ?, ?, ?, ?)");
	struct ingest ingest = {
		.ledger = ledger,
		.request = request,
		.counts = counts,
		.find_job = find,
		.find_other_directories = others,
		.store_step = step,
		.store_host = host,
		.now_ns = clock_ns(CLOCK_REALTIME),
	};
	struct walk walk = { visit_job, enter_shelf, leave_shelf, .context = &ingest,
			     .is_spool = request->is_spool };
	int err;

	job_store_open(&ingest.store, ledger, request->settings);
	ingest_log_open(&ingest.log, ledger);
	err = walk_jobs(&walk, request->root);
	ingest_log_close(&ingest.log);
	if (request->is_spool && err == 0)
		ledger_set_note(ledger, NOTE_INGESTED_AT, (int64_t)(ingest.now_ns / NS_PER_SECOND));
	job_store_close(&ingest.store);
	counts->bad += walk.unreadable;
	return err;
}
