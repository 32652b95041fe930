/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/dumps/find.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "post/util/map.h"
#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"

struct search {
	struct job_files *job;
	int stat_flags;
	struct arena *arena;
	struct failure *failure;
};

struct dated_name {
	const char *name;
	uint64_t modified_ns;
};

static uint64_t modified_ns(const struct stat *status)
{
	return (uint64_t)status->st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status->st_mtim.tv_nsec;
}

static int cannot_read(struct failure *failure, const char *path)
{
	int err = errno;

	return failure_set(failure, -err, "cannot read %s: %s; check the path and its permissions",
			   path, strerror(err));
}

static int add_file(const struct search *search, const char *path, const struct stat *status,
		    bool named)
{
	struct job_files *job = search->job;

	if (job->file_count >= FIND_FILES_MAX)
		return failure_set(search->failure, -E2BIG,
				   "%s holds more than %d dumps: name one job's folder",
				   job->directory, FIND_FILES_MAX);
	*APPEND(search->arena, job->files, job->file_count) = (struct dump_file){
		path, (uint64_t)status->st_size, modified_ns(status), status->st_uid, named,
	};
	job->bytes += (uint64_t)status->st_size;
	job->modified_ns = MAX(job->modified_ns, modified_ns(status));
	return 0;
}

/* A link to a directory is not followed, so there are no circles; the depth ends any other excess.
 */
static int add_directory(const struct search *search, const char *path, int depth)
{
	AUTO_CLOSEDIR DIR *directory = opendir(path);
	const char *slash = text_ends_with(path, "/") ? "" : "/";
	const struct dirent *entry;
	int err = 0;

	if (!directory)
		return errno == ENOENT ? 0 : cannot_read(search->failure, path);
	while (err == 0 && (entry = readdir(directory))) {
		bool is_dump = text_ends_with(entry->d_name, ".dump");
		struct stat status;
		const char *below;

		if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..") ||
		    fstatat(dirfd(directory), entry->d_name, &status,
			    is_dump ? search->stat_flags : AT_SYMLINK_NOFOLLOW) < 0)
			continue;
		below = FORMAT(search->arena, "%s%s%s", path, slash, entry->d_name);
		if (S_ISREG(status.st_mode) && is_dump)
			err = add_file(search, below, &status, false);
		else if (S_ISDIR(status.st_mode) && !is_dump && depth < FIND_DEPTH_MAX)
			err = add_directory(search, below, depth + 1);
	}
	return err;
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct dump_file *)a)->path, ((const struct dump_file *)b)->path);
}

int find_dumps(struct job_files *job, const char *path, bool follow_links, struct arena *arena,
	       struct failure *failure)
{
	const struct search search = { job, follow_links ? 0 : AT_SYMLINK_NOFOLLOW, arena,
				       failure };
	struct stat status;
	int err;

	if (fstatat(AT_FDCWD, path, &status, search.stat_flags) < 0)
		return cannot_read(failure, path);
	path = FORMAT(arena, "%s", path);
	if (!job->directory)
		job->directory = path;
	if (S_ISREG(status.st_mode))
		return add_file(&search, path, &status, true);
	if (!S_ISDIR(status.st_mode))
		return failure_set(failure, -EINVAL,
				   "%s is neither a file nor a folder: give a dump or its folder",
				   path);
	err = add_directory(&search, path, 0);
	SORT(job->files, job->file_count, compare_paths);
	return err;
}

static int compare_newest_first(const void *left, const void *right)
{
	const struct dated_name *a = left, *b = right;

	return ORDER(b->modified_ns, a->modified_ns) ?: strverscmp(b->name, a->name);
}

int find_job_directories(const char *dir, const char ***names, size_t *count, struct arena *arena,
			 struct failure *failure)
{
	AUTO_CLOSEDIR DIR *directory = opendir(dir);
	struct dated_name *found = NULL;
	const struct dirent *entry;
	struct stat status;

	*count = 0;
	if (!directory)
		return cannot_read(failure, dir);
	while ((entry = readdir(directory)))
		if (entry->d_name[0] != '.' &&
		    fstatat(dirfd(directory), entry->d_name, &status, 0) == 0 &&
		    S_ISDIR(status.st_mode))
			*APPEND(arena, found, *count) = (struct dated_name){
				FORMAT(arena, "%s", entry->d_name),
				modified_ns(&status),
			};
	SORT(found, *count, compare_newest_first);
	*names = NEW(arena, const char *, *count);
	for (size_t i = 0; i < *count; i++)
		(*names)[i] = found[i].name;
	return 0;
}
