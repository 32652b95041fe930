/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/slurm/ask.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/word_list.h"

/* Of timeout(1) and env(1). */
#define EXIT_TIMED_OUT 124
#define EXIT_NOT_FOUND 127

/* Returns the wait status, or -errno. */
static int run(const char *const *command, unsigned int patience_seconds, FILE *out, FILE *errors)
{
	AUTO_ARENA struct arena arena = {};
	const char *const wrapper[] = {
		"timeout", "--foreground", FORMAT(&arena, "%u", patience_seconds),
		"env",	   "TZ=UTC",	   "SLURM_TIME_FORMAT=%s"
	};
	size_t count = words_count(command);
	char **words = NEW(&arena, char *, ARRAY_SIZE(wrapper) + count + 1);
	posix_spawn_file_actions_t actions;
	int err, status;
	pid_t child;

	memcpy(mempcpy(words, wrapper, sizeof(wrapper)), command, count * sizeof(*command));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fileno(errors), STDERR_FILENO);
	err = posix_spawnp(&child, words[0], &actions, NULL, words, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (err)
		return -err;
	return TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 ? -errno : status;
}

FILE *slurm_ask(const char *const *command, unsigned int patience_seconds, struct failure *failure)
{
	AUTO_FCLOSE FILE *out = tmpfile();
	AUTO_FCLOSE FILE *errors = tmpfile();
	int status = out && errors ? run(command, patience_seconds, out, errors) : -errno;
	char complaint[256] = "";
	FILE *answer = out;

	if (status < 0 || !out || !errors) {
		failure_set(failure, status, "cannot run %s: %s", command[0], strerror(-status));
		return NULL;
	}
	rewind(errors);
	while (fgets(complaint, sizeof(complaint), errors) && !strstr(complaint, "error:"))
		continue;
	/* Before Slurm 23.11, some errors leave the status at 0. */
	if (status == 0 && !strstr(complaint, "error:")) {
		rewind(answer);
		out = NULL;
		return answer;
	}
	if (WEXITSTATUS(status) == EXIT_NOT_FOUND)
		failure_set(failure, -ENOENT, "%s is not on the PATH", command[0]);
	else if (WEXITSTATUS(status) == EXIT_TIMED_OUT)
		failure_set(failure, -ETIMEDOUT, "%s did not answer in %u s", command[0],
			    patience_seconds);
	else
		failure_set(failure, -EIO, "%s failed (%s)", command[0],
			    complaint[0] ? text_trim(complaint) : "without a word");
	return NULL;
}
