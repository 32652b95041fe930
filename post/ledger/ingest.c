/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/ledger/ingest.h"

#include <errno.h>
#include <pwd.h>

#include "post/analysis/load/load.h"
#include "post/analysis/verdict/rules.h"
#include "post/ledger/ingest_log.h"
#include "post/ledger/job_row.h"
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
/* A user who copies a job thousands of times must not make the work grow as the square. */
#define OTHER_DIRECTORIES_MAX 4

struct ingest {
	struct ledger *ledger;
	const struct ingest_request *request;
	struct ingest_counts *counts;
	struct ingest_log log;
	sqlite3_stmt *find_job, *find_other_directories, *store_job, *delete_steps, *store_step;

	uint64_t now_ns;
	bool shelf_is_settled;
	size_t unreadable_before_shelf;
	/* a cache of one name: jobs come by user, and a look-up may go over the network */
	uid_t named_uid;
	char user[256];
};

static const char *user_name(struct ingest *ingest, uid_t uid)
{
	const struct passwd *entry;

	if (ingest->user[0] && uid == ingest->named_uid)
		return ingest->user;
	ingest->named_uid = uid;
	entry = getpwuid(uid);
	if (!entry || text_format(ingest->user, sizeof(ingest->user), "%s", entry->pw_name) < 0)
		text_format(ingest->user, sizeof(ingest->user), "%u", uid);
	return ingest->user;
}

static int load(const struct job_files *files, struct model **model, struct failure *failure)
{
	static const struct load_options options = {
		.follow_no_links = true,
		.native_only = true,
		.totals_only = true,
	};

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
	key = ledger_step(ingest->ledger, row) ? sqlite3_column_int64(row, 0) : 0;
	sqlite3_reset(row);
	return key;
}

struct gathering {
	struct job_files files;
	uid_t owner;
	struct arena arena;
};

static void gather(struct walk *walk, const struct found_job *job)
{
	struct gathering *all = walk->context;

	if (job->owner != all->owner)
		return;
	FOR_EACH(file, job->files.files, job->files.file_count) {
		struct dump_file copy = *file;

		copy.path = FORMAT(&all->arena, "%s", file->path);
		job_files_add(&all->files, &copy, &all->arena);
	}
}

/*
 * A job that has been seen in another directory too, whole or in part, is read from all of them at
 * once: the merge counts once what they have in common.
 */
static int load_with_other_directories(struct ingest *ingest, const struct found_job *job,
				       int64_t key, struct model **model, struct failure *failure)
{
	struct gathering all = { .files.directory = job->files.directory, .owner = job->owner };
	struct walk walk = { .visit_job = gather, .context = &all };
	sqlite3_stmt *row = ingest->find_other_directories;
	int err = 0;

	sqlite3_bind_int64(row, 1, key);
	sqlite3_bind_text(row, 2, job->files.directory, -1, SQLITE_STATIC);
	while (ledger_step(ingest->ledger, row)) {
		const char *directory = (const char *)sqlite3_column_text(row, 0);
		AUTO_FREE char *without_links = realpath(directory, NULL);

		if (without_links && text_equal(directory, without_links))
			walk_jobs(&walk, directory);
	}
	if (all.files.file_count) {
		gather(&walk, job);
		model_free(*model);
		*model = NULL;
		err = load(&all.files, model, failure);
	}
	arena_free(&all.arena);
	return err;
}

/* Returns the key of its row, which is a new one if 0 is given. */
static int64_t store_job(struct ingest *ingest, struct model *model, int64_t key)
{
	struct report report = report_of(model, &ingest->request->roofs);
	struct job_row job = job_row_of_job(&report, user_name(ingest, model->job.owner));

	sqlite3_bind_int64(ingest->store_job, 1, key);
	job_row_bind(&job, ingest->store_job);
	ledger_step(ingest->ledger, ingest->store_job);
	key = sqlite3_last_insert_rowid(ingest->ledger->db);

	sqlite3_bind_int64(ingest->delete_steps, 1, key);
	ledger_step(ingest->ledger, ingest->delete_steps);
	FOR_EACH(step, model->steps, model->step_count) {
		struct job_row row = job_row_of_step(&job, step);

		sqlite3_bind_int64(ingest->store_step, job_row_bind(&row, ingest->store_step), key);
		ledger_step(ingest->ledger, ingest->store_step);
	}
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

static struct ingest_entry read_job(struct ingest *ingest, const struct found_job *job)
{
	AUTO_MODEL struct model *model = NULL;
	struct ingest_entry entry = { .is_current = true };
	struct failure failure;
	int err = check_rights(job, &failure) ?: load(&job->files, &model, &failure);
	int64_t key = err < 0 ? 0 : find_job(ingest, &model->job);

	if (key)
		err = load_with_other_directories(ingest, job, key, &model, &failure);
	if (err == -ENODATA) {
		ingest->counts->simulated++;
	} else if (err < 0) {
		message_note("passing over %s: %s", job->files.directory, failure.text);
		ingest->counts->bad++;
		entry.is_current = !may_pass(err);
	} else {
		++*(key ? &ingest->counts->updated : &ingest->counts->added);
		tell_of_bad_dumps(model);
		entry.job = store_job(ingest, model, key);
		entry.complete = model->job.complete;
	}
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
	ingest_log_checkpoint(&ingest->log);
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
	const char *parameters = job_row_column_parameters(&arena);
	AUTO_STATEMENT sqlite3_stmt *find = ledger_prepare(
		ledger, "SELECT key FROM jobs WHERE id = ? AND uid = ? AND ifnull(cluster, '') = ?"
			" AND begin_time <= ? AND end_time >= ?");
	AUTO_STATEMENT sqlite3_stmt *others = ledger_prepare(
		ledger, "SELECT folder FROM sources WHERE job = ? AND folder != ? LIMIT %d",
		OTHER_DIRECTORIES_MAX);
	AUTO_STATEMENT sqlite3_stmt *job =
		ledger_prepare(ledger, "REPLACE INTO jobs VALUES (nullif(?, 0), %s)", parameters);
	AUTO_STATEMENT sqlite3_stmt *no_steps =
		ledger_prepare(ledger, "DELETE FROM steps WHERE job = ?");
	AUTO_STATEMENT sqlite3_stmt *step =
		ledger_prepare(ledger, "INSERT INTO steps VALUES (?, %s, ?)", parameters);
	struct ingest ingest = {
		.ledger = ledger,
		.request = request,
		.counts = counts,
		.find_job = find,
		.find_other_directories = others,
		.store_job = job,
		.delete_steps = no_steps,
		.store_step = step,
		.now_ns = clock_ns(CLOCK_REALTIME),
	};
	struct walk walk = { visit_job, enter_shelf, leave_shelf, .context = &ingest,
			     .is_spool = request->is_spool };
	int err;

	ingest_log_begin(&ingest.log, ledger);
	err = walk_jobs(&walk, request->root);
	ingest_log_end(&ingest.log);
	counts->bad += walk.unreadable;
	return err;
}
