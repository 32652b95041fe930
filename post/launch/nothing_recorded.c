/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/launch/nothing_recorded.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/wait.h>

#include "post/launch/program.h"
#include "preload/common/settings/launcher.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"

/*
 * Behind a launcher or a wrapper, any word may be the program. But a library or an object file is
 * also an ordinary argument, as in "ldd ./libfoo.so". It is blamed only if a command that starts
 * other programs has failed.
 */
static const char *find_obstacle(char *const *command, bool failed, const struct settings *settings,
				 struct arena *arena)
{
	bool failed_to_start = failed && identity_is_shell_or_launcher(command[0]);

	for (char *const *word = command; *word; word++) {
		const char *path, *obstacle;

		if (program_find(*word, &path, arena) < 0 ||
		    (program_cannot_start(program_kind_of(path)) && !failed_to_start))
			continue;
		obstacle = program_obstacle(path);
		if (obstacle)
			return FORMAT(arena, "%s %s", *word, obstacle);
		if (settings_excludes(settings, path))
			return FORMAT(
				arena,
				"%s is excluded; take it out of --exclude or DRAMTALLY_EXCLUDE",
				*word);
	}
	return NULL;
}

static bool can_create(const char *path, struct arena *arena)
{
	char *directory = FORMAT(arena, "%s/.", path);

	while (access(directory, W_OK) < 0) {
		if (errno != ENOENT)
			return false;
		directory = dirname(directory);
	}
	return true;
}

static const char *describe_failure(const char *name, int wait_status, struct arena *arena)
{
	const char *ending =
		WIFSIGNALED(wait_status)
			? FORMAT(arena, "was killed by signal %d (%s)", WTERMSIG(wait_status),
				 strsignal(WTERMSIG(wait_status)))
			: FORMAT(arena, "failed with status %d", WEXITSTATUS(wait_status));

	return FORMAT(
		arena,
		"%s %s, so the program may never have started; check that the command works without dramtally",
		name, ending);
}

void explain_nothing_recorded(char *const *command, int wait_status,
			      const struct settings *settings, struct arena *arena)
{
	bool failed = wait_status != 0;
	const char *cause = find_obstacle(command, failed, settings, arena);

	if (!cause && !can_create(settings->dir, arena))
		cause = FORMAT(arena, "%s cannot be written; choose another directory with -o",
			       settings->dir);
	if (!cause && failed)
		cause = describe_failure(command[0], wait_status, arena);
	if (cause)
		message_note("nothing was recorded: %s", cause);
	else
		message_note(
			"nothing was recorded in %s: no program here used MPI, OpenMP or 50 ms of CPU time; --all records every process, and other nodes need a shared directory",
			settings->dir);
}
