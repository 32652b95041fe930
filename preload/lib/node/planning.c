/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/node/planning.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "preload/common/base/layout.h"
#include "preload/common/base/text.h"
#include "preload/common/counters/resctrl.h"
#include "preload/lib/api/registry.h"
#include "preload/lib/node/rendezvous.h"

#define LOOK_AGAIN_MS 20
#define ANSWER_NS (NS_PER_SECOND / 2)
#define PROBE "dramtally-probe"
/* How the dynamic loader exits when it cannot find a library. */
#define LOADER_FAILED W_EXITCODE(127, 0)
#define FIX_BROKEN \
	"Install the library and the probe of one release together, where every node and container sees them."
#define FIX_LIBRARIES \
	"Install hwloc and libpfm4 where the job runs, in its container too. `ldd` on the probe shows what it lacks there."
#define FIX_SLOW \
	"Run `dramtally check` on that node. If it is slow too, install dramtally on a quicker file system."

static void encode(struct planning *planning, struct arena *arena)
{
	size_t size = wire_encode(&plan_layout, &planning->plan, NULL, 0);
	void *encoded = arena_alloc(arena, size, 1);

	planning->encoded = encoded;
	planning->encoded_size =
		encoded ? wire_encode(&plan_layout, &planning->plan, encoded, size) : 0;
}

void planning_give_up(struct planning *planning, const char *reason, const char *cause,
		      const char *fix, struct arena *arena)
{
	planning->plan = (struct plan){ .version = PACKAGE_VERSION };
	FOR_EACH(capability, planning->plan.capabilities, SUBJECT_COUNT)
		*capability =
			(struct plan_capability){ .reason = reason, .cause = cause, .fix = fix };
	planning->warning = cause;
	encode(planning, arena);
}

bool planning_ask_sources(struct planning *planning, struct arena *arena)
{
	FOR_EACH(source, sources_first(), sources_count()) {
		if ((*source)->make_plan && (*source)->make_plan(&planning->plan, arena)) {
			encode(planning, arena);
			return true;
		}
	}
	return false;
}

static int accept_plan(struct planning *planning, const void *data, size_t size,
		       struct arena *arena)
{
	if (plan_decode(&planning->plan, data, size, arena) < 0)
		return -EBADMSG;
	if (!text_equal(planning->plan.version, PACKAGE_VERSION))
		return -EPROTO;
	encode(planning, arena);
	return 0;
}

static const char *describe_failure(int status, struct arena *arena)
{
	switch (status) {
	case -ENOENT:
		return "is missing";
	case -ETIMEDOUT:
		return "did not answer in time";
	case -EBADMSG:
		return "gave no plan that this release can read";
	case -EPROTO:
		return "is of another release than the library";
	case LOADER_FAILED:
		return "lacks a library that it needs";
	default:
		if (status < 0)
			return arena_printf(arena, "could not be run (%s)", strerror(-status));
		if (WIFSIGNALED(status))
			return arena_printf(arena, "was killed by signal %d", WTERMSIG(status));
		return arena_printf(arena, "failed with status %d", WEXITSTATUS(status));
	}
}

static const char *fix_for(int status)
{
	if (status == LOADER_FAILED)
		return FIX_LIBRARIES;
	return status == -ETIMEDOUT ? FIX_SLOW : FIX_BROKEN;
}

static void blame_probe(struct planning *planning, int status, struct arena *arena)
{
	const char *failure = describe_failure(status, arena);
	char path[PATH_MAX] = PROBE;

	layout_path(path, LAYOUT_LIBEXEC, PROBE);
	if (status == -EMFILE || status == -ENFILE)
		planning_give_up(planning, "descriptor_limit",
				 "too few descriptors are allowed to count anything",
				 "Raise the limit: `ulimit -n 4096`.", arena);
	else
		planning_give_up(planning, "probe_failed",
				 arena_printf(arena, "%s %s", path, failure ? failure : "failed"),
				 fix_for(status), arena);
}

/* 0, or as spawn_finish(). */
static int run_probe(struct planning *planning, const struct origin *origin, struct arena *arena)
{
	const char *events = origin->settings.events;
	char path[PATH_MAX];
	const char *argv[] = { path, NULL };
	/* Above all, no LD_PRELOAD; and none of the application's settings for hwloc or libpfm4. */
	const char *envp[] = { arena_printf(arena, "DRAMTALLY_EVENTS=%s", events ? events : ""),
			       arena_printf(arena, VARIABLE_PROBE_FOR "=%d %s", getpid(),
					    origin->process.job.id),
			       NULL };
	int status = layout_path(path, LAYOUT_LIBEXEC, PROBE);
	void *output = NULL;
	size_t size = 0;

	if (status == 0)
		status =
			spawn_capture_until(argv, envp, &planning->deadline, arena, &output, &size);
	return status == 0 ? accept_plan(planning, output, size, arena) : status;
}

static void hand_over(struct watched *listener)
{
	struct planning *planning = listener->owner;
	AUTO_CLOSE int fd = rendezvous_accept(listener->fd, RENDEZVOUS_OWN_USER);

	if (fd >= 0)
		send(fd, planning->encoded, planning->encoded_size, MSG_NOSIGNAL);
	else if (fd != -EAGAIN)
		watch_remove(planning->watch, listener);
}

/* A leader that is not running the probe has the plan, and answers at once unless it is frozen. */
static int await_leader(struct planning *planning, int fd, uint64_t probing_name)
{
	struct pollfd answer = { .fd = fd, .events = POLLIN };
	uint64_t last_seen_probing = clock_now();

	while (poll(&answer, 1, LOOK_AGAIN_MS) <= 0) {
		if (rendezvous_peer_is_stopped(fd))
			return -EHOSTDOWN;
		if (clock_now() >= planning->deadline)
			return -ETIMEDOUT;
		if (rendezvous_is_bound(probing_name))
			last_seen_probing = clock_now();
		else if (clock_now() - last_seen_probing > ANSWER_NS)
			return -EHOSTDOWN;
	}
	return 0;
}

static int receive_plan(struct planning *planning, int fd, uint64_t probing_name,
			struct arena *arena)
{
	void *data = NULL;
	size_t size = 0;
	int err = await_leader(planning, fd, probing_name);

	if (err == 0)
		err = read_to_end(fd, &planning->deadline, arena, &data, &size);
	close(fd);
	return err < 0 ? err : accept_plan(planning, data, size, arena);
}

void planning_obtain(struct planning *planning, const struct origin *origin, struct watch *watch,
		     struct arena *arena)
{
	uint64_t name = rendezvous_name(origin, "plan", origin->process.job.step);
	uint64_t probing_name = rendezvous_name(origin, "probing", origin->process.job.step);
	int fd = -1, status = -EBADMSG;
	bool leads = false;

	/* The leader may end before it gets to us. */
	for (int attempt = 0; attempt < 3 && status != 0 && status != -ETIMEDOUT; attempt++) {
		fd = rendezvous_join(name, RENDEZVOUS_OWN_USER, clock_now() + NS_PER_SECOND,
				     &leads);
		if (fd < 0 || leads)
			break;
		status = receive_plan(planning, fd, probing_name, arena);
		if (status == -EHOSTDOWN)
			break;
	}
	if (status != 0 && status != -ETIMEDOUT) {
		AUTO_CLOSE __attribute__((unused)) int probing =
			leads ? rendezvous_bind(probing_name) : -1;

		planning->is_first = leads || origin->launch.local_task <= 0;
		status = run_probe(planning, origin, arena);
	}
	if (status != 0)
		blame_probe(planning, status, arena);
	if (!leads)
		return;
	planning->watch = watch;
	planning->listener = (struct watched){ fd, hand_over, planning };
	if (watch_add(watch, &planning->listener) < 0)
		watch_remove(watch, &planning->listener);
}
