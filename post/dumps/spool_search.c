/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds a job in the spool. */
#include <errno.h>
#include <sys/stat.h>

#include "post/dumps/find.h"
#include "post/dumps/spool_search.h"
#include "preload/common/base/text.h"
#include "preload/common/settings/launcher.h"

enum depth {
	IN_SPOOL,
	IN_USER_DIRECTORY,
	IN_SHELF,
};

struct search {
	const char *job; /* NULL for any */
	char *shelf;
	bool is_anybodys;
	uint64_t newest_ns;
};

/*
 * Builds the path and returns its modification time, or 0 if it is no directory to search.
 */
static uint64_t look_at(const struct search *search, char path[PATH_MAX], const char *parent,
			const char *name)
{
	struct stat status;

	if (name[0] == '.' || text_format(path, PATH_MAX, "%s/%s", parent, name) < 0 ||
	    lstat(path, &status) < 0 || !S_ISDIR(status.st_mode) ||
	    (status.st_uid != geteuid() && !search->is_anybodys))
		return 0;
	return modified_ns(&status);
}

static void consider_job(struct search *search, const char *shelf, const char *job)
{
	char path[PATH_MAX];
	uint64_t changed_ns = look_at(search, path, shelf, job);

	if (changed_ns > search->newest_ns) {
		search->newest_ns = changed_ns;
		text_format(search->shelf, PATH_MAX, "%s", shelf);
	}
}

static void search_directory(struct search *search, const char *parent, enum depth depth)
{
	AUTO_CLOSEDIR DIR *directory = opendir(parent);

	for (struct dirent *entry; directory && (entry = readdir(directory));) {
		char path[PATH_MAX];
		uint64_t changed_ns =
			depth == IN_SHELF ? 0 : look_at(search, path, parent, entry->d_name);

		if (depth == IN_SHELF)
			consider_job(search, parent, entry->d_name);
		else if (changed_ns && depth == IN_SPOOL)
			search_directory(search, path, IN_USER_DIRECTORY);
		else if (changed_ns && search->job)
			consider_job(search, path, search->job);
		/* No job is newer than its shelf, but a prune makes an old shelf look new. */
		else if (changed_ns > search->newest_ns)
			search_directory(search, path, IN_SHELF);
	}
}

static int find_dir(char dir[PATH_MAX], const struct settings *settings, const char *job,
		    bool is_anybodys)
{
	char id[JOB_ID_SIZE];
	struct search search = { .job = job ? id : NULL, .shelf = dir, .is_anybodys = is_anybodys };

	text_format(dir, PATH_MAX, "%s", settings->dir);
	if (!spool_is_in_use(settings))
		return 0;
	if (job)
		text_format(id, sizeof(id), "%.*s", (int)strcspn(job, "."), job);
	search_directory(&search, settings->spool, IN_SPOOL);
	return search.newest_ns ? 0 : -ENOENT;
}

int spool_find_dir(char dir[PATH_MAX], const struct settings *settings, const char *job)
{
	return find_dir(dir, settings, job, false);
}

bool spool_has_its_mode(const char *path)
{
	const mode_t bits = S_ISGID | S_ISVTX;
	struct stat status;

	return stat(path, &status) == 0 && (status.st_mode & bits) == bits;
}

bool spool_is_open_to_caller(const struct settings *settings)
{
	struct stat spool;

	return spool_is_in_use(settings) && stat(settings->spool, &spool) == 0 &&
	       (geteuid() == 0 || getegid() == spool.st_gid || group_member(spool.st_gid));
}

int spool_find_anybodys_dir(char dir[PATH_MAX], const struct settings *settings, const char *job)
{
	return find_dir(dir, settings, job, true);
}
