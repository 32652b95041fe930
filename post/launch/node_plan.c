/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/launch/node_plan.h"

#include <errno.h>
#include <sys/wait.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/layout.h"
#include "preload/common/base/spawn.h"
#include "preload/common/base/text.h"
#include "preload/common/counters/resctrl.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"

#define PATIENCE_NS (30 * NS_PER_SECOND)
#define REINSTALL "install dramtally again, with all its parts from one release"

static int ask_probe(const char *argument, const char *setting, struct arena *arena, void **answer,
		     size_t *size)
{
	char path[PATH_MAX] = "dramtally-probe";
	const char *asker =
		FORMAT(arena, VARIABLE_PROBE_FOR "=%d %s", getpid(), getenv("SLURM_JOB_ID") ?: "");
	const char *const argv[] = { path, argument, NULL }, *const envp[] = { asker, setting,
									       NULL };
	int status = layout_path(path, LAYOUT_LIBEXEC, "dramtally-probe")
			     ?: spawn_capture(argv, envp, clock_now() + PATIENCE_NS, arena, answer,
					      size);

	if (status == -EMFILE)
		return message_failure("cannot run %s: raise the limit with 'ulimit -n 4096'",
				       path);
	if (status < 0)
		return message_failure("cannot run %s (%s): " REINSTALL, path, strerror(-status));
	if (WIFSIGNALED(status))
		return message_failure("%s died (%s): " REINSTALL, path,
				       strsignal(WTERMSIG(status)));
	if (status != 0)
		return message_failure("%s failed: run it to see why, or " REINSTALL, path);
	return 0;
}

int node_plan_get(struct plan *plan, const char *events, struct arena *arena)
{
	const char *setting = events ? FORMAT(arena, "DRAMTALLY_EVENTS=%s", events) : NULL;
	void *bytes = NULL;
	size_t size = 0;

	if (ask_probe("--thorough", setting, arena, &bytes, &size) != 0)
		return EXIT_FAILURE;
	if (plan_decode(plan, bytes, size, arena) < 0 ||
	    !text_equal(plan->version, PACKAGE_VERSION))
		return message_failure("dramtally-probe is of another release: " REINSTALL);
	return 0;
}

static int ask_for_text(const char *argument, char **text, struct arena *arena)
{
	void *bytes = NULL;
	size_t size = 0;

	if (ask_probe(argument, NULL, arena, &bytes, &size) != 0)
		return EXIT_FAILURE;
	*text = must_have(arena_strndup(arena, size ? bytes : "", size));
	return 0;
}

int node_list_events(char **lines, struct arena *arena)
{
	return ask_for_text("--events", lines, arena);
}

int node_make_bundle(char **text, struct arena *arena)
{
	return ask_for_text("--bundle", text, arena);
}
