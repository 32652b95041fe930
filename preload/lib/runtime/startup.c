/* SPDX-License-Identifier: BSD-3-Clause */
/* What the library does on being loaded. Every process of a site pays for this. */

#include "preload/lib/bind/loader.h"
#include "preload/lib/os/alloc.h"
#include "preload/lib/os/guest.h"
#include "preload/lib/os/stderr.h"
#include "preload/lib/runtime/lifecycle.h"

static void child_after_fork(void)
{
	KEEP_ERRNO;

	lifecycle_forked();
	loader_after_fork();
	memory_forked();
	threads_forked();
	RECORDERS_CALL(forked);
}

static void process_exits(int status, void *unused)
{
	lifecycle_exit();
}

__attribute__((constructor)) static void library_loaded(int argc, char **argv)
{
	KEEP_ERRNO;
	struct policy policy;

	origin_remember(argc, argv);
	stderr_remember();
	threads_init(&lifecycle_thread_observer);
	pthread_atfork(loader_before_fork, loader_after_fork, child_after_fork);
	/* A destructor or atexit() would run before other libraries', which may end MPI. */
	on_exit(process_exits, NULL);
	at_quick_exit(lifecycle_exit);

	policy = policy_for_program();
	if (continuation_take() && !policy_passes_over_program())
		policy = (struct policy){ POLICY_RECORD };
	lifecycle_follow_policy(policy);
}
