/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/runtime/kept_builds.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "preload/common/base/path.h"
#include "preload/common/base/text.h"
#include "preload/common/dump/builds.h"
#include "preload/common/dump/libraries.h"
#include "preload/common/settings/spool.h"
#include "preload/common/settings/words.h"
#include "preload/lib/libc/kernel.h"

/* Of all of a process's copies. They take the user's quota, and the end of the run waits for them.
 */
#define COPIED_BYTES_MAX (UINT64_C(64) << 20)

static bool may_be_rebuilt(const struct dump_object *object)
{
	return object->path[0] == '/' && build_id_is_a_name(object->build_id) &&
	       (text_starts_with(object->path, "/usr/local/") ||
		!text_starts_with(object->path, "/usr/")) &&
	       !text_starts_with(object->path, "/lib") &&
	       !word_patterns_match("libdramtally* " MPI_LIBRARIES " " OPENMP_LIBRARIES
				    " " SYSTEM_LIBRARIES,
				    object->path);
}

static bool is_listed(const struct kept_builds *builds, const struct dump_object *object)
{
	FOR_EACH(listed, builds->objects, builds->count)
		if (dump_object_equal(listed, object))
			return true;
	return false;
}

void kept_builds_add(struct kept_builds *builds, const struct dump_process *process,
		     struct arena *arena)
{
	FOR_EACH(object, process->objects, process->object_count) {
		struct dump_object copy;

		if (builds->count == KEPT_BUILDS_MAX || is_listed(builds, object) ||
		    !may_be_rebuilt(object))
			continue;
		copy.path = arena_strndup(arena, object->path, PATH_MAX);
		copy.build_id = arena_strndup(arena, object->build_id, BUILD_NAME_SIZE);
		if (!copy.path || !copy.build_id)
			return;
		builds->objects[builds->count] = copy;
		builds->count++;
	}
}

/* The time of modification stands in for a build id where there is none, so it is kept too. */
static bool copy_bytes(int to, int from, const struct stat *status)
{
	const struct timespec times[] = { status->st_atim, status->st_mtim };
	off_t left = status->st_size;
	long sent;

	while (left > 0 && (sent = KERNEL_CALL(SYS_sendfile, to, from, NULL, left)) > 0)
		left -= sent;
	return left == 0 && futimens(to, times) == 0;
}

/* Only its owner may read a copy, since the directory may be more open than the program's. */
static void copy_file(const char *source, const struct stat *status, const char *target)
{
	static char unfinished[PATH_MAX];
	AUTO_CLOSE int from = open(source, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	AUTO_CLOSE int to = -1;

	if (from < 0 || text_format(unfinished, sizeof(unfinished), "%s.%d", target, getpid()) < 0)
		return;
	to = open(unfinished, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (to < 0)
		return;
	if (copy_bytes(to, from, status))
		KERNEL_CALL(SYS_renameat2, AT_FDCWD, unfinished, AT_FDCWD, target, 0);
	KERNEL_CALL(SYS_unlinkat, AT_FDCWD, unfinished, 0);
}

static void store(struct kept_builds *builds, const struct dump_object *object,
		  const struct origin *origin)
{
	static char target[PATH_MAX];
	bool is_spooled = spool_is_in_use(&origin->settings);
	struct stat status;

	if (stat(object->path, &status) < 0 || !S_ISREG(status.st_mode) ||
	    status.st_uid != geteuid() ||
	    text_format(target, sizeof(target), "%s/%s/%s",
			is_spooled ? origin->process.directory : origin->settings.dir,
			is_spooled ? KEPT_BUILDS_BESIDE_SPOOL : KEPT_BUILDS,
			object->build_id) < 0 ||
	    access(target, F_OK) == 0 || path_make_directories(target) < 0)
		return;
	/* A link outlives a linker, which makes a new file, but not "cp", which writes into the
	 * old. */
	if (builds->copied_bytes + (uint64_t)status.st_size > COPIED_BYTES_MAX) {
		KERNEL_CALL(SYS_linkat, AT_FDCWD, object->path, AT_FDCWD, target, 0);
		return;
	}
	builds->copied_bytes += (uint64_t)status.st_size;
	copy_file(object->path, &status, target);
}

void kept_builds_store(struct kept_builds *builds, const struct origin *origin)
{
	while (builds->done < builds->count)
		store(builds, &builds->objects[builds->done++], origin);
}
