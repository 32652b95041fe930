/* SPDX-License-Identifier: BSD-3-Clause */
/* A user's way back to a job in the spool. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "preload/base/clock.h"
#include "preload/base/text.h"
#include "preload/settings/spool.h"

struct search {
	const char *job;
	char *found;
	uint64_t newest_ns;
};

static bool is_own_folder(const char *path, struct stat *status)
{
	return lstat(path, status) == 0 && S_ISDIR(status->st_mode) && status->st_uid == geteuid();
}

static void consider_shelf(struct search *search, const char *shelf)
{
	char path[PATH_MAX];
	struct stat status;
	uint64_t changed_ns;

	if (text_format(path, sizeof(path), "%s/%.*s", shelf, (int)strcspn(search->job, "."),
			search->job) < 0 ||
	    !is_own_folder(path, &status))
		return;
	changed_ns = status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec;
	if (changed_ns >= search->newest_ns) {
		search->newest_ns = changed_ns;
		text_format(search->found, PATH_MAX, "%s", shelf);
	}
}

static void search_own_folders(struct search *search, const char *parent, int depth)
{
	AUTO_CLOSEDIR DIR *folder = opendir(parent);

	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		char path[PATH_MAX];
		struct stat status;

		if (entry->d_name[0] == '.' ||
		    text_format(path, sizeof(path), "%s/%s", parent, entry->d_name) < 0 ||
		    !is_own_folder(path, &status))
			continue;
		if (depth > 1)
			search_own_folders(search, path, depth - 1);
		else
			consider_shelf(search, path);
	}
}

int spool_find_dir(char dir[PATH_MAX], const struct settings *settings, const char *job)
{
	struct search search = { .job = job ? job : "", .found = dir };

	text_format(dir, PATH_MAX, "%s", settings->dir);
	if (!spool_is_in_use(settings))
		return 0;
	search_own_folders(&search, settings->spool, 2);
	return search.newest_ns ? 0 : -ENOENT;
}
