/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/settings/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "preload/common/base/macro.h"
#include "preload/common/base/text.h"
#include "preload/common/settings/words.h"

#define NAMES_FOR_ALL_JOBS 16
#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

bool spool_is_in_use(const struct settings *settings)
{
	struct stat dir, spool;

	if (!settings->spool[0])
		return false;
	return text_equal(settings->dir, settings->spool) ||
	       (stat(settings->dir, &dir) == 0 && stat(settings->spool, &spool) == 0 &&
		dir.st_dev == spool.st_dev && dir.st_ino == spool.st_ino);
}

/* Opens a directory of the caller's own, made if need be. -EEXIST if another has the name. */
static int open_own_directory(int parent, const char *name, mode_t mode)
{
	bool is_new = mkdirat(parent, name, 0700) == 0;
	struct stat status;
	int fd;

	if (!is_new && errno != EEXIST)
		return -errno;
	if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? -EEXIST : -errno;
	/* A file server that squashes users gives even a new directory to somebody else. */
	if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())
		return is_new ? -EPERM : -EEXIST;
	/* The spool is sticky, so nobody else can swap the directory now. */
	fd = openat(parent, name, DIRECTORY_FLAGS);
	if (fd < 0)
		return -errno;
	if ((status.st_mode & ACCESSPERMS) != mode)
		fchmod(fd, mode);
	return fd;
}

/*
 * Another user may have taken the name UID, so try UID.1, UID.2 and so on. Every node tries the
 * same names in the same order, and so ends up in the same directory. The list has no end, so
 * nobody can take all the names.
 */
static int open_user_directory(const char *spool, const char *job, char *name, size_t size)
{
	AUTO_CLOSE int parent = open(spool, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct stat status;
	int fd = -EEXIST;

	if (parent < 0 || fstat(parent, &status) < 0)
		return -errno;
	for (uint64_t turn = 0; fd == -EEXIST; turn++) {
		uint64_t suffix = turn < NAMES_FOR_ALL_JOBS ? turn : hash_text(turn, job);

		text_format(name, size, turn ? "%u.%" PRIu64 : "%u", geteuid(), suffix);
		/*
		 * Without set-group-ID the directory gets the user's group, which others may be in,
		 * so keep the group out.
		 */
		fd = open_own_directory(parent, name, status.st_mode & S_ISGID ? 0770 : 0700);
	}
	return fd;
}

static void name_shelf(char *name, size_t size, const struct dump_job *job)
{
	int digits = (int)strspn(job->id, DIGITS);

	if (!job->scheduler[0])
		text_format(name, size, "%.*s", digits ? digits : (int)strlen("mpi-00"), job->id);
	else if (digits)
		text_format(name, size, "%.64s%s%.*sxxx", job->cluster, job->cluster[0] ? "-" : "",
			    MAX(digits - 3, 0), job->id);
	else
		text_format(name, size, "%s-%.3s", job->scheduler, job->id);
	word_make_safe(name, "");
}

static int create_dump(int directory, const char *name)
{
	AUTO_CLOSE int fd = openat(directory, name,
				   O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0644);

	if (fd < 0)
		return -errno;
	fchmod(fd, 0644);
	return 0;
}

int spool_create_dump(char path[PATH_MAX], const char *spool, const struct dump_job *job,
		      const char *name)
{
	char user_name[64], shelf_name[NAME_MAX + 1];
	AUTO_CLOSE int user = open_user_directory(spool, job->id, user_name, sizeof(user_name));
	AUTO_CLOSE int shelf = -1, job_directory = -1, step = -1;
	int err;

	/* For the caller's message, should this fail. */
	text_format(path, PATH_MAX, "%s", spool);
	name_shelf(shelf_name, sizeof(shelf_name), job);
	shelf = user < 0 ? user : open_own_directory(user, shelf_name, 0777);
	job_directory = shelf < 0 ? shelf : open_own_directory(shelf, job->id, 0777);
	step = job_directory < 0 ? job_directory
				 : open_own_directory(job_directory, job->step, 0777);
	err = step < 0 ? step : create_dump(step, name);
	if (err < 0)
		return err;
	futimens(shelf, NULL);
	return text_format(path, PATH_MAX, "%s/%s/%s/%s/%s/%s", spool, user_name, shelf_name,
			   job->id, job->step, name);
}
