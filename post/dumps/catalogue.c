/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/dumps/catalogue.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

#include "post/util/map.h"
#include "preload/common/base/text.h"

#define RUN_ONE "profile a job with 'dramtally run', or name the directory that it wrote to"

static int compare_labels(const void *left, const void *right)
{
	const struct dump_label *a = left, *b = right;

	return strverscmp(a->host, b->host) ?: strcmp(a->file->path, b->file->path);
}

/*
 * A dump with no record is skipped. So is a stray or unreadable file, unless the user named it or
 * it has a later format.
 */
static bool can_do_without(const struct dump_file *file, int err)
{
	return err == -ENODATA || (!file->named && err != -EPROTO);
}

static int add_labels(struct catalogue *catalogue, const struct job_files *files,
		      const struct catalogue_search *search)
{
	AUTO_READER struct reader reader = { search->follow_links };

	FOR_EACH(file, files->files, files->file_count) {
		struct dump_label label;
		int err = reader_label(&reader, file, &label, search->arena, search->failure);

		if (err == 0)
			*APPEND(search->arena, catalogue->labels, catalogue->count) = label;
		else if (can_do_without(file, err))
			*APPEND(search->arena, catalogue->rejects, catalogue->reject_count) =
				(struct reject){ err, FORMAT(search->arena, "%s",
							     search->failure->text) };
		else
			return err;
	}
	SORT(catalogue->labels, catalogue->count, compare_labels);
	return 0;
}

/* A job's id may have dots of its own, so the longest that fits is taken. */
static bool choose_job(struct catalogue *catalogue, const char *request)
{
	const struct dump_label *best = NULL;

	FOR_EACH(label, catalogue->labels, catalogue->count) {
		size_t length = strlen(label->job);

		if (!request) {
			if (!best || label->begin_wall_ns > best->begin_wall_ns)
				best = label;
		} else if (text_starts_with(request, label->job) &&
			   (!request[length] || request[length] == '.') &&
			   (!best || length > strlen(best->job))) {
			best = label;
			catalogue->step = request[length] ? request + length + 1 : NULL;
		}
	}
	catalogue->job = best ? best->job : NULL;
	return best;
}

int catalogue_of_files(struct catalogue *catalogue, const struct job_files *files,
		       const char *request, const struct catalogue_search *search)
{
	int err;

	*catalogue = (struct catalogue){ 0 };
	if (!files->file_count)
		return failure_set(search->failure, -ENOENT, "no dumps in %s: " RUN_ONE,
				   files->directory);
	err = add_labels(catalogue, files, search);
	if (err < 0)
		return err;
	if (!catalogue->count)
		return failure_set(search->failure, catalogue->rejects->error, "%s",
				   catalogue->rejects->why);
	if (!choose_job(catalogue, request))
		return failure_set(
			search->failure, -ENOENT,
			"no job %s in %s, which has job %s: name that, or another directory",
			request, files->directory, catalogue->labels->job);
	return 0;
}

int catalogue_of_paths(struct catalogue *catalogue, const char *const *paths, size_t count,
		       const char *request, const struct catalogue_search *search)
{
	struct job_files files = { 0 };

	FOR_EACH(path, paths, count) {
		size_t before = files.file_count;
		int err = find_dumps(&files, *path, search->follow_links, search->arena,
				     search->failure);

		if (err < 0)
			return err;
		if (files.file_count == before)
			return failure_set(search->failure, -ENOENT, "no dumps in %s: " RUN_ONE,
					   *path);
	}
	return catalogue_of_files(catalogue, &files, request, search);
}

static bool is_directory(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static int find_requested(struct catalogue *catalogue, const char *dir, const char *request,
			  const struct catalogue_search *search)
{
	char *directory = FORMAT(search->arena, "%s/%s", dir, request),
	     *name = directory + strlen(dir) + 1;
	const char **names;
	size_t count = 0;

	for (char *end = strchr(name, '\0'); end && end > name; end = strrchr(name, '.')) {
		*end = '\0';
		if (is_directory(directory))
			return catalogue_of_paths(catalogue, (const char *[]){ directory }, 1,
						  request, search);
	}
	if (find_job_directories(dir, &names, &count, search->arena, search->failure) < 0 || !count)
		return failure_set(search->failure, -ENOENT,
				   "no job %s, nor any other, in %s: " RUN_ONE, request, dir);
	return failure_set(
		search->failure, -ENOENT,
		"no job %s in %s: name one of the directories there, such as the newest, %s",
		request, dir, names[0]);
}

int catalogue_of_dir(struct catalogue *catalogue, const char *dir, const char *request,
		     const struct catalogue_search *search)
{
	const char **names = NULL;
	size_t count = 0;
	int err;

	if (request)
		return find_requested(catalogue, dir, request, search);
	err = find_job_directories(dir, &names, &count, search->arena, search->failure);
	if (err < 0 && err != -ENOENT)
		return err;
	FOR_EACH(name, names, count) {
		struct job_files files = { 0 };

		err = find_dumps(&files, FORMAT(search->arena, "%s/%s", dir, *name),
				 search->follow_links, search->arena, search->failure);
		/* In a directory that is shared, the newest may be somebody else's. */
		if (err == 0 && files.file_count)
			return catalogue_of_files(catalogue, &files, NULL, search);
	}
	/* DIR has no job directories. It may hold the dumps themselves. */
	if (is_directory(dir))
		return catalogue_of_paths(catalogue, &dir, 1, NULL, search);
	return failure_set(search->failure, -ENOENT, "no dumps in %s: " RUN_ONE, dir);
}

static size_t directory_length(const char *path)
{
	return (size_t)(text_base_name(path) - path);
}

void catalogue_peek(struct catalogue *catalogue, const char *directory,
		    const struct catalogue_search *search)
{
	struct job_files files = { 0 };
	size_t kept = 0;

	*catalogue = (struct catalogue){ 0 };
	if (find_dumps(&files, directory, search->follow_links, search->arena, search->failure) < 0)
		return;
	FOR_EACH(file, files.files, files.file_count)
		if (!kept || strncmp(file->path, files.files[kept - 1].path,
				     directory_length(file->path)) != 0)
			files.files[kept++] = *file;
	files.file_count = kept;
	if (add_labels(catalogue, &files, search) < 0)
		catalogue->count = 0;
}

/* How many directories lie between the path and the first dump that is found below it, or -1. */
static int depth_of_dumps(const char *path, int most)
{
	AUTO_CLOSEDIR DIR *directory = opendir(path);
	const struct dirent *entry;

	while (directory && (entry = readdir(directory)))
		if (text_ends_with(entry->d_name, ".dump"))
			return 0;
	if (!directory || most == 0)
		return -1;
	rewinddir(directory);
	while ((entry = readdir(directory))) {
		char below[PATH_MAX];
		int depth;

		if (entry->d_name[0] == '.' ||
		    text_format(below, sizeof(below), "%s/%s", path, entry->d_name) < 0)
			continue;
		depth = depth_of_dumps(below, most - 1);
		if (depth >= 0)
			return depth + 1;
	}
	return -1;
}

bool catalogue_is_dir(const char *path)
{
	return depth_of_dumps(path, 2) == 2;
}
