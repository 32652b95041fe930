/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/feeds/archive.h"

#include <errno.h>

#include "post/analysis/load/load.h"
#include "post/dumps/walk.h"
#include "post/feeds/archive_cluster.h"
#include "post/feeds/archive_job.h"
#include "preload/common/base/path.h"
#include "preload/common/base/text.h"
#include "preload/common/settings/words.h"
#include "preload/common/support/replace.h"

#define ARCHIVE_VERSION 3
#define CLUSTER_NAME_MAX 64
/* Without Slurm's word, a job may only be between two steps until it has been quiet this long. */
#define QUIET_SECONDS 3600

struct archive {
	const char *root;
	struct ledger *ledger;
	struct failure *failure;
	sqlite3_stmt *fetch, *times, *folders;
	struct map clusters; /* of struct archive_cluster */
	struct arena arena, scratch;
};

/* Takes the reference. Each file appears whole, or not at all. */
static int write_json(struct archive *archive, const char *path, json_t *value)
{
	struct replacement file;
	int err = path_make_directories(path) ?: replace_begin(&file, path, &archive->scratch);

	if (err == 0) {
		json_dumpf(value, file.file,
			   text_ends_with(path, "data.json")
				   ? JSON_COMPACT | JSON_REAL_PRECISION(6)
				   : JSON_ENCODE_ANY | JSON_INDENT(2) | JSON_REAL_PRECISION(15));
		fputc('\n', file.file);
		err = replace_finish(&file);
	}
	json_decref(value);
	return err < 0 ? failure_set(archive->failure, err, "cannot write %s: %s", path,
				     strerror(-err))
		       : 0;
}

static int check_version(struct archive *archive)
{
	const char *path = FORMAT(&archive->arena, "%s/version.txt", archive->root);
	char text[16];

	if (text_read_file(text, sizeof(text), "%s", path) < 0)
		return write_json(archive, path, json_integer(ARCHIVE_VERSION));
	if (strtol(text, NULL, 10) == ARCHIVE_VERSION)
		return 0;
	return failure_set(archive->failure, -ENOTSUP,
			   "%s is not an archive of version %d; name another directory",
			   archive->root, ARCHIVE_VERSION);
}

/* The name may be from a user's dump, and becomes a directory. */
static const char *cluster_name(const struct job_row *job, struct arena *arena)
{
	char *name = FORMAT(arena, "%.*s", CLUSTER_NAME_MAX, job->cluster ?: "cluster");

	word_make_safe(name, "");
	return name;
}

static int name_subcluster(struct archive *archive, struct archive_job *job)
{
	const char *path =
		FORMAT(&archive->scratch, "%s/%s/cluster.json", archive->root, job->cluster);
	struct archive_cluster *cluster =
		MAP_GET(&archive->clusters, hash_text(HASH_START, job->cluster),
			struct archive_cluster, &archive->arena);
	int err = cluster->json
			  ? 0
			  : archive_cluster_open(cluster, job->cluster, path, archive->failure);

	if (err == 0 && archive_cluster_add_nodes(cluster, job->model))
		err = write_json(archive, path, json_incref(cluster->json));
	job->subcluster = archive_cluster_find(cluster, job->model->nodes[0]->host);
	return err;
}

/* ClusterCockpit knows a job by Slurm's start, so that is used where it is known. */
static void set_times(struct archive *archive, struct archive_job *job, int64_t key)
{
	job->start = floor(job->row.begin_time);
	job->end = job->row.end_time;
	sqlite3_bind_int64(archive->times, 1, key);
	if (ledger_step(archive->ledger, archive->times) && job_row_is_joined(&job->row))
		job->start = sqlite3_column_double(archive->times, 0);
	sqlite3_reset(archive->times);
	job->end = fmax(fmax(job->end, job->row.granted.release_time), job->start + 1);
}

static struct model *load_model(struct archive *archive, const struct job_row *row, int64_t key)
{
	const struct load_options options = { .follow_no_links = true,
					      .totals_only = true,
					      .before = row->end_time + 1 };
	struct job_files files = {};
	struct model *model = NULL;
	struct failure failure;

	sqlite3_bind_int64(archive->folders, 1, key);
	while (ledger_step(archive->ledger, archive->folders))
		walk_gather_dumps(&files, (const char *)sqlite3_column_text(archive->folders, 0),
				  (uid_t)sqlite3_column_int64(archive->folders, 1),
				  &archive->scratch);
	return files.file_count && model_load_files(&files, &options, &model, &failure) == 0 ? model
											     : NULL;
}

static enum archive_outcome reason_to_pass_over(const struct job_row *row)
{
	if (!job_row_is_seen(row))
		return ARCHIVE_NO_DUMPS;
	if (!archive_is_number(row->id))
		return ARCHIVE_NO_NUMBER;
	if (job_row_is_joined(row) ? isnan(row->granted.release_time)
				   : row->end_time > (double)(time(NULL) - QUIET_SECONDS))
		return ARCHIVE_NOT_ENDED;
	return figure_known(&row->dram_bytes) && figure_known(&row->flops) ? ARCHIVE_WRITTEN
									   : ARCHIVE_NOT_COUNTED;
}

/* Returns the outcome, or -errno. The job counts as there once meta.json is, so that comes last. */
static int add_job(struct archive *archive, int64_t key)
{
	struct arena *arena = &archive->scratch;
	struct archive_job job = { job_row_fetch(archive->ledger, archive->fetch, key,
						 COLUMNS_OF_JOBS, arena) };
	enum archive_outcome outcome = reason_to_pass_over(&job.row);
	AUTO_MODEL struct model *model = NULL;
	const char *directory;
	json_t *meta, *data;
	long long number;
	int err;

	if (outcome != ARCHIVE_WRITTEN)
		return outcome;
	number = strtoll(job.row.id, NULL, 10);
	job.cluster = cluster_name(&job.row, arena);
	set_times(archive, &job, key);
	directory = FORMAT(arena, "%s/%s/%lld/%03lld/%.0f", archive->root, job.cluster,
			   number / 1000, number % 1000, job.start);
	if (access(FORMAT(arena, "%s/meta.json", directory), F_OK) == 0)
		return ARCHIVE_THERE;
	job.model = model = load_model(archive, &job.row, key);
	if (!model)
		return ARCHIVE_NO_DUMPS;
	err = name_subcluster(archive, &job);
	if (err < 0)
		return err;
	if (!archive_job_describe(&job, &meta, &data))
		return ARCHIVE_NOT_COUNTED;
	err = write_json(archive, FORMAT(arena, "%s/data.json", directory), data);
	if (err == 0)
		return write_json(archive, FORMAT(arena, "%s/meta.json", directory), meta);
	json_decref(meta);
	return err;
}

int archive_write(const char *root, struct ledger *ledger, const struct query *query,
		  struct archive_counts *counts, struct failure *failure)
{
	AUTO_STATEMENT sqlite3_stmt *fetch =
		ledger_prepare(ledger, "SELECT * FROM jobs WHERE key = ?");
	AUTO_STATEMENT sqlite3_stmt *times =
		ledger_prepare(ledger, "SELECT min(start_time) FROM allocations WHERE job = ?");
	AUTO_STATEMENT sqlite3_stmt *folders =
		ledger_prepare(ledger, "SELECT folder, uid FROM sources WHERE job = ?");
	struct archive archive = { root, ledger, failure, fetch, times, folders };
	size_t count;
	const int64_t *keys = query_keys(ledger, query, &count, &archive.arena);
	int outcome = check_version(&archive);

	for (size_t i = 0; i < count && outcome >= 0 && !ledger->error; i++) {
		outcome = add_job(&archive, keys[i]);
		if (outcome >= 0)
			counts->of[outcome]++;
		arena_reset(&archive.scratch);
	}
	MAP_FOR_EACH(struct archive_cluster, cluster, &archive.clusters)
		archive_cluster_close(cluster);
	arena_free(&archive.scratch);
	arena_free(&archive.arena);
	return MIN(outcome, 0);
}
