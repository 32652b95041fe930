/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/dumps/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"

/* Below the spool: user, shelf, job, step. */
#define SHELF_DEPTH 2
#define DEPTH_MAX 4

/* One directory of the path being walked. It is a job's if its subdirectories hold dumps. */
struct level {
	struct level *parent;
	const char *path;
	int depth;
	struct dump_file *dumps;
	size_t dump_count;
	/* reused by all directories of this depth, to save an mmap() for each */
	struct arena *arena;
};

static int by_owner_and_path(const void *left, const void *right)
{
	const struct dump_file *a = left, *b = right;

	if (a->owner != b->owner)
		return a->owner < b->owner ? -1 : 1;
	return strcmp(a->path, b->path);
}

static void add_to_job(struct found_job *job, const struct dump_file *dump)
{
	const uint64_t state[] = { dump->bytes, dump->modified_ns };

	job->files.file_count++;
	job->files.bytes += dump->bytes;
	job->files.modified_ns = MAX(job->files.modified_ns, dump->modified_ns);
	job->fingerprint =
		hash_bytes(hash_text(job->fingerprint, dump->path), state, sizeof(state));
}

static void visit_jobs(struct walk *walk, struct level *level, int fd)
{
	struct dump_file *dump = level->dumps, *end = dump + level->dump_count;

	qsort(dump, level->dump_count, sizeof(*dump), by_owner_and_path);
	while (dump < end && !walk->stop) {
		struct found_job job = { { level->path, dump }, dump->owner, HASH_START, fd };

		for (; dump < end && dump->owner == job.owner; dump++)
			add_to_job(&job, dump);
		walk->visit_job(walk, &job);
	}
}

/* A dump belongs to the job whose directory holds the dump's own. */
static void note_dump(const struct level *step, struct directory_entry *entry)
{
	struct level *job = step->parent;

	if (!job)
		return;
	entry->dump.path = FORMAT(job->arena, "%s/%s", step->path, entry->name);
	*APPEND(job->arena, job->dumps, job->dump_count) = entry->dump;
}

static void scan(struct walk *walk, struct level *level, int fd);

static void descend(struct walk *walk, struct level *parent, int parent_fd, const char *name)
{
	int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	int error = errno;
	char path[PATH_MAX];
	struct level level = { parent, path, parent->depth + 1, .arena = parent->arena + 1 };

	text_format(path, sizeof(path), "%s/%s", parent->path, name);
	if (fd >= 0) {
		scan(walk, &level, fd);
		if (level.dump_count && walk->leave_job_directory)
			walk->leave_job_directory(walk, parent_fd, name);
	} else if (error != ENOTDIR && error != ELOOP && error != ENOENT &&
		   (error != EACCES || !walk->expects_refusals)) {
		message_note("passing over %s: %s; run as a user who may read it", path,
			     strerror(error));
		walk->unreadable++;
	}
}

static void scan_entries(struct walk *walk, struct level *level, DIR *directory)
{
	struct directory_entry entry;

	while (!walk->stop && find_next_entry(directory, false, &entry)) {
		if (entry.name[0] == '.')
			continue;
		if (entry.is_dump)
			note_dump(level, &entry);
		else if (level->depth < DEPTH_MAX)
			descend(walk, level, dirfd(directory), entry.name);
	}
	if (level->dump_count)
		visit_jobs(walk, level, dirfd(directory));
	arena_reset(level->arena);
}

/* Closes the descriptor. */
static void scan(struct walk *walk, struct level *level, int fd)
{
	AUTO_CLOSEDIR DIR *directory = must_have(fdopendir(fd));
	struct stat status;
	bool is_shelf = walk->is_spool && walk->enter_shelf && level->depth == SHELF_DEPTH &&
			fstat(fd, &status) == 0;

	if (is_shelf && !walk->enter_shelf(walk, level->path, modified_ns(&status)))
		return;
	scan_entries(walk, level, directory);
	if (is_shelf && !walk->stop && walk->leave_shelf)
		walk->leave_shelf(walk, level->path, modified_ns(&status));
}

int walk_jobs(struct walk *walk, const char *root)
{
	AUTO_FREE char *path = realpath(root, NULL);
	int fd = path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	struct arena arenas[DEPTH_MAX + 1] = {};

	if (fd < 0)
		return -errno;
	scan(walk, &(struct level){ .path = path, .arena = arenas }, fd);
	FOR_EACH(arena, arenas, ARRAY_SIZE(arenas))
		arena_free(arena);
	return 0;
}

struct gathering {
	struct job_files *files;
	uid_t owner;
	struct arena *arena;
};

static void gather(struct walk *walk, const struct found_job *job)
{
	const struct gathering *all = walk->context;

	FOR_EACH(file, job->files.files, job->owner == all->owner ? job->files.file_count : 0) {
		struct dump_file copy = *file;

		copy.path = FORMAT(all->arena, "%s", file->path);
		job_files_add(all->files, &copy, all->arena);
	}
}

void walk_gather_dumps(struct job_files *files, const char *directory, uid_t owner,
		       struct arena *arena)
{
	AUTO_FREE char *without_links = realpath(directory, NULL);
	struct walk walk = { gather, .context = &(struct gathering){ files, owner, arena } };

	if (!files->directory)
		files->directory = FORMAT(arena, "%s", directory);
	if (without_links && text_equal(directory, without_links))
		walk_jobs(&walk, directory);
}
