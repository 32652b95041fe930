/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/ledger/prune.h"

#include <errno.h>
#include <fcntl.h>

#include "post/ledger/batch.h"
#include "post/ledger/ingest_log.h"
#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"

struct prune {
	const struct prune_request *request;
	struct prune_counts *counts;
	struct batch batch;
	struct ingest_log log;
	uint64_t cutoff_ns;
	bool directory_was_pruned;
};

/*
 * Goes through descriptors and not paths, since the owner could by now have replaced any directory
 * with a link.
 */
static int remove_dump(const struct found_job *job, const struct dump_file *dump)
{
	const char *step = dump->path + strlen(job->files.directory) + 1;
	AUTO_FREE char *step_name = must_have(strndup(step, strcspn(step, "/")));
	AUTO_CLOSE int fd =
		openat(job->directory_fd, step_name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0 || unlinkat(fd, text_base_name(dump->path), 0) < 0)
		return -errno;
	unlinkat(job->directory_fd, step_name, AT_REMOVEDIR);
	return 0;
}

static bool remove_job(struct prune *prune, const struct found_job *job)
{
	FOR_EACH(dump, job->files.files, job->files.file_count) {
		int err = remove_dump(job, dump);

		if (err < 0) {
			message_note(
				"cannot remove %s: %s; prune as a user who may write to its directory",
				dump->path, strerror(-err));
			prune->counts->failed++;
			return false;
		}
	}
	ingest_log_forget(&prune->log, job);
	prune->directory_was_pruned = true;
	return true;
}

static void print_directory(const char *path)
{
	AUTO_FREE char *printable = must_have(strdup(path));

	text_make_printable(printable);
	puts(printable);
}

static void visit_job(struct walk *walk, const struct found_job *job)
{
	struct prune *prune = walk->context;
	struct ingest_entry entry;

	if (job->files.modified_ns > prune->cutoff_ns)
		return;
	entry = ingest_log_find(&prune->log, job);
	if (!entry.is_current || !entry.job) {
		prune->counts->not_ingested++;
	} else if (prune->request->dry_run || remove_job(prune, job)) {
		prune->counts->jobs++;
		prune->counts->bytes += job->files.bytes;
		if (prune->request->dry_run)
			print_directory(job->files.directory);
	}
	batch_checkpoint(&prune->batch);
	walk->stop = prune->log.ledger->error;
}

static void leave_job_directory(struct walk *walk, int parent_fd, const char *name)
{
	struct prune *prune = walk->context;

	if (prune->directory_was_pruned)
		unlinkat(parent_fd, name, AT_REMOVEDIR);
	prune->directory_was_pruned = false;
}

int ledger_prune(struct ledger *ledger, const struct prune_request *request,
		 struct prune_counts *counts)
{
	uint64_t now_ns = clock_ns(CLOCK_REALTIME);
	struct prune prune = { request, counts,
			       .cutoff_ns = now_ns - MIN(request->age_ns, now_ns) };
	struct walk walk = { visit_job, .leave_job_directory = leave_job_directory,
			     .context = &prune };
	int err;

	batch_begin(&prune.batch, ledger);
	ingest_log_open(&prune.log, ledger);
	err = walk_jobs(&walk, request->root);
	ingest_log_close(&prune.log);
	batch_end(&prune.batch);
	counts->failed += walk.unreadable;
	return err;
}
