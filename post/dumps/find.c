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
	bool follow_links;
	struct arena *arena;
	struct failure *failure;
};

struct dated_name {
	const char *name;
	uint64_t modified_ns;
};

static int cannot_read(struct failure *failure, const char *path)
{
	int err = errno;

	return failure_set(failure, -err, "cannot read %s: %s; check the path and its permissions",
			   path, strerror(err));
}

void job_files_add(struct job_files *job, const struct dump_file *file, struct arena *arena)
{
	*APPEND(arena, job->files, job->file_count) = *file;
	job->bytes += file->bytes;
	job->modified_ns = MAX(job->modified_ns, file->modified_ns);
}

static struct dump_file dump_file_of(const struct stat *status)
{
	return (struct dump_file){ .bytes = (uint64_t)status->st_size,
				   .modified_ns = modified_ns(status),
				   .owner = status->st_uid };
}

/* A spool has very many entries, so this calls stat only where readdir() gives no type. */
static bool is_subdirectory(DIR *directory, const struct dirent *item)
{
	struct stat status;

	if (text_equal(item->d_name, ".") || text_equal(item->d_name, ".."))
		return false;
	if (item->d_type != DT_UNKNOWN)
		return item->d_type == DT_DIR;
	return fstatat(dirfd(directory), item->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISDIR(status.st_mode);
}

bool find_next_entry(DIR *directory, bool follow_links, struct directory_entry *entry)
{
	int flags = follow_links ? 0 : AT_SYMLINK_NOFOLLOW;
	struct stat status;

	for (const struct dirent *item; (item = readdir(directory));) {
		entry->name = item->d_name;
		entry->is_dump = text_ends_with(item->d_name, ".dump");
		if (!entry->is_dump && is_subdirectory(directory, item))
			return true;
		if (entry->is_dump &&
		    fstatat(dirfd(directory), item->d_name, &status, flags) == 0 &&
		    S_ISREG(status.st_mode)) {
			entry->dump = dump_file_of(&status);
			return true;
		}
	}
	return false;
}

static int add_file(const struct search *search, const char *path, struct dump_file file,
		    bool named)
{
	if (search->job->file_count >= FIND_FILES_MAX)
		return failure_set(search->failure, -E2BIG,
				   "%s holds more than %d dumps: name one job's directory",
				   search->job->directory, FIND_FILES_MAX);
	file.path = path;
	file.named = named;
	job_files_add(search->job, &file, search->arena);
	return 0;
}

/* Links to directories are not followed, so there are no loops. The depth is limited anyway. */
static int add_directory(const struct search *search, const char *path, int depth)
{
	AUTO_CLOSEDIR DIR *directory = opendir(path);
	const char *slash = text_ends_with(path, "/") ? "" : "/";
	struct directory_entry entry;
	int err = 0;

	if (!directory)
		return errno == ENOENT ? 0 : cannot_read(search->failure, path);
	while (err == 0 && find_next_entry(directory, search->follow_links, &entry)) {
		const char *below = FORMAT(search->arena, "%s%s%s", path, slash, entry.name);

		if (entry.is_dump)
			err = add_file(search, below, entry.dump, false);
		else if (depth < FIND_DEPTH_MAX)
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
	const struct search search = { job, follow_links, arena, failure };
	struct stat status;
	int err;

	if (fstatat(AT_FDCWD, path, &status, follow_links ? 0 : AT_SYMLINK_NOFOLLOW) < 0)
		return cannot_read(failure, path);
	path = FORMAT(arena, "%s", path);
	if (!job->directory)
		job->directory = path;
	if (S_ISREG(status.st_mode))
		return add_file(&search, path, dump_file_of(&status), true);
	if (!S_ISDIR(status.st_mode))
		return failure_set(
			failure, -EINVAL,
			"%s is neither a file nor a directory: give a dump or its directory", path);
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
