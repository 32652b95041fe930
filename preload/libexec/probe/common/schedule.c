/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/libexec/probe/common/schedule.h"

#include <errno.h>
#include <linux/perf_event.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"
#include "preload/libexec/probe/common/kernel.h"
#include "preload/libexec/probe/common/system.h"

/* The kernel rotates events at each tick, which is 10 ms at the slowest. */
#define ROTATION_NS (12 * NS_PER_MS)
/*
 * On a hybrid processor, write_group() may add an event for each kind of core, so leave room for
 * those.
 */
#define MEMBERS_MAX(kinds) (PLAN_THREAD_EVENTS_MAX / MAX(kinds, 1))

struct member {
	struct plan_event event;
	const struct core_kind *kind;
	const struct member *leader;
	enum duty duty;
	int fd; /* -1 once it has been moved to another group */
};

/* What the probe has seen of other tools that use the counters. */
enum contention {
	CONTENTION_NONE,
	CONTENTION_MULTIPLEXED, /* our groups run, but only after a wait */
	CONTENTION_PINNED,	/* they never run, so waiting is useless */
};

struct schedule {
	struct member members[PLAN_THREAD_EVENTS_MAX];
	size_t count;
	enum contention contention;
	bool crowded;
};

void schedule_start(struct probe *probe)
{
	probe->schedule = NEW(probe->arena, struct schedule, 1);
}

/*
 * Whether the group gets to run within the time. It spins, because a thread's events are scheduled
 * only while the thread runs.
 */
static bool runs(int leader, uint64_t patience_ns)
{
	struct event_reading before, now;
	int err;

	if (kernel_read(leader, true, &before) < 0)
		return false;
	kernel_enable(leader, true);
	for (uint64_t deadline = clock_now() + NS_PER_SECOND / 4;;) {
		err = kernel_read(leader, true, &now);
		if (err < 0 || now.running_ns > before.running_ns ||
		    now.enabled_ns - before.enabled_ns > patience_ns || clock_now() > deadline)
			break;
	}
	kernel_enable(leader, false);
	return err == 0 && now.running_ns > before.running_ns;
}

static bool runs_alone(struct schedule *schedule, int fd)
{
	if (runs(fd, 0))
		return true;
	if (schedule->contention == CONTENTION_PINNED)
		return false;
	schedule->contention = runs(fd, ROTATION_NS) ? CONTENTION_MULTIPLEXED : CONTENTION_PINNED;
	return schedule->contention == CONTENTION_MULTIPLEXED;
}

/*
 * Called when a group opened and did not run. The NMI watchdog explains one missing counter. If it
 * is off, or if the kernel accepts yet another event into the group, another tool holds some.
 */
static bool others_hold_counters(const struct probe *probe, const struct plan_event *event,
				 int leader)
{
	int fd;

	if (!text_equal(system_read(probe, "/proc/sys/kernel/nmi_watchdog"), "1"))
		return true;
	fd = kernel_open_thread_event(event, leader);
	if (fd >= 0)
		kernel_close(fd);
	return fd >= 0;
}

static bool join(struct probe *probe, struct member *new, const struct member *leader,
		 bool must_run)
{
	struct schedule *schedule = probe->schedule;

	new->leader = leader;
	new->fd = kernel_open_thread_event(&new->event, leader->fd);
	if (new->fd < 0)
		return false;
	if (!must_run ||
	    runs(leader->fd, schedule->contention == CONTENTION_MULTIPLEXED ? ROTATION_NS : 0))
		return true;
	schedule->crowded |= others_hold_counters(probe, &new->event, leader->fd);
	kernel_close(new->fd);
	return false;
}

static int lead(struct schedule *schedule, struct member *new, bool must_run)
{
	new->leader = new;
	new->fd = kernel_open_thread_event(&new->event, -1);
	if (new->fd < 0)
		return new->fd;
	if (!must_run || runs_alone(schedule, new->fd))
		return 0;
	kernel_close(new->fd);
	return -EBUSY;
}

static bool leads(const struct member *member, const struct core_kind *kind)
{
	return member->leader == member && member->kind == kind && member->duty == DUTY_ALWAYS;
}

int schedule_add(struct probe *probe, const struct core_kind *kind, const struct plan_event *event)
{
	struct schedule *schedule = probe->schedule;
	struct member *new = &schedule->members[schedule->count];
	bool must_run, joined = false;
	int err;

	if (probe->refusal < 0)
		return probe->refusal;
	if (schedule->count == MEMBERS_MAX(probe->kind_count))
		return -E2BIG;
	/*
	 * We cannot run on a kind of core that the cpuset leaves out, so there it has to be enough
	 * that the event opens.
	 */
	must_run = kind == NO_KIND || probe->kind_count == 1 || kernel_move_to(&kind->cpus);
	*new = (struct member){ .event = *event, .kind = kind };
	for (const struct member *old = schedule->members; kind && old < new && !joined; old++)
		joined = leads(old, kind) && join(probe, new, old, must_run);
	err = joined ? 0 : lead(schedule, new, must_run);
	schedule->count += err == 0;
	return err;
}

size_t schedule_mark(const struct probe *probe)
{
	return probe->schedule->count;
}

void schedule_undo(struct probe *probe, size_t mark)
{
	struct schedule *schedule = probe->schedule;

	while (schedule->count > mark) {
		int fd = schedule->members[--schedule->count].fd;

		if (fd >= 0)
			kernel_close(fd);
	}
}

/* Opens them as a group, and closes them again. */
static bool run_together(const struct probe *probe, const struct plan_event *events, size_t count)
{
	bool is_multiplexed = probe->schedule->contention == CONTENTION_MULTIPLEXED, ran;
	int fds[PLAN_THREAD_EVENTS_MAX];
	size_t opened = 0;

	if (count == 0 || count > ARRAY_SIZE(fds))
		return false;
	while (opened < count &&
	       (fds[opened] = kernel_open_thread_event(&events[opened], opened ? fds[0] : -1)) >= 0)
		opened++;
	ran = opened == count && runs(fds[0], is_multiplexed ? ROTATION_NS : 0);
	while (opened > 0)
		kernel_close(fds[--opened]);
	return ran;
}

bool schedule_has_room(struct probe *probe, const struct plan_event *events, size_t count,
		       struct schedule_range without)
{
	const struct schedule *schedule = probe->schedule;
	struct plan_event *all = NULL;
	size_t all_count = 0;

	for (size_t i = 0; i < schedule->count; i++)
		if (schedule->members[i].leader == schedule->members &&
		    (i < without.first || i >= without.end))
			*APPEND(probe->arena, all, all_count) = schedule->members[i].event;
	FOR_EACH(event, events, count)
		*APPEND(probe->arena, all, all_count) = *event;
	return run_together(probe, all, all_count);
}

void schedule_give_turns(struct probe *probe, struct schedule_range range)
{
	struct member *first = &probe->schedule->members[range.first];

	FOR_EACH(member, first, range.end - range.first) {
		if (member->fd >= 0)
			kernel_close(member->fd);
		*member = (struct member){ member->event, member->kind, first, DUTY_TURNS, -1 };
	}
}

bool schedule_add_group(struct probe *probe, const struct plan_event *events, size_t count,
			enum duty duty)
{
	struct schedule *schedule = probe->schedule;
	const struct member *first = &schedule->members[schedule->count];

	if (schedule->count + count > MEMBERS_MAX(probe->kind_count) ||
	    !run_together(probe, events, count))
		return false;
	FOR_EACH(event, events, count)
		schedule->members[schedule->count++] =
			(struct member){ *event, probe->kinds, first, duty, -1 };
	return true;
}

/* The leader of a kind's first, second or later group; NULL if it has fewer. */
static const struct member *find_leader(const struct schedule *schedule,
					const struct core_kind *kind, size_t index)
{
	FOR_EACH(member, schedule->members, schedule->count)
		if (leads(member, kind) && index-- == 0)
			return member;
	return NULL;
}

size_t schedule_group_count(const struct probe *probe)
{
	size_t groups = 0;

	FOR_EACH(kind, probe->kinds, probe->kind_count)
		while (find_leader(probe->schedule, kind, groups))
			groups++;
	return groups;
}

bool schedule_has_turns(const struct probe *probe)
{
	FOR_EACH(member, probe->schedule->members, probe->schedule->count)
		if (member->duty != DUTY_ALWAYS)
			return true;
	return false;
}

bool schedule_is_crowded(const struct probe *probe)
{
	return probe->schedule->crowded;
}

size_t schedule_count_copies(const struct plan_event *event)
{
	int fds[PLAN_THREAD_EVENTS_MAX];
	size_t count = 0;

	while (count < ARRAY_SIZE(fds) &&
	       (fds[count] = kernel_open_thread_event(event, count ? fds[0] : -1)) >= 0)
		count++;
	for (size_t left = count; left > 0; left--)
		kernel_close(fds[left - 1]);
	return count;
}

struct plan_event schedule_generic_event(const struct probe *probe, const struct core_kind *kind,
					 uint64_t config)
{
	uint64_t pmu = probe->kind_count > 1 ? (uint64_t)kind->type << 32 : 0;

	return (struct plan_event){ .type = PERF_TYPE_HARDWARE, .config = pmu | config };
}

static void write_event(struct probe *probe, struct plan_event event)
{
	struct plan *plan = &probe->plan;

	event.group = (uint32_t)plan->group_count - 1;
	*APPEND(probe->arena, plan->thread_events, plan->thread_event_count) = event;
}

static void write_group(struct probe *probe, const struct core_kind *kind,
			const struct member *leader, size_t set)
{
	*APPEND(probe->arena, probe->plan.groups, probe->plan.group_count) =
		(struct plan_group){ (uint32_t)set, .duty = leader ? leader->duty : DUTY_ALWAYS };
	FOR_EACH(member, probe->schedule->members, probe->schedule->count)
		if (member->leader == leader)
			write_event(probe, member->event);
	if (!leader && kind != NO_KIND) {
		/* Without this, time on that kind of core would look like time multiplexed out. */
		struct plan_event clock =
			schedule_generic_event(probe, kind, PERF_COUNT_HW_INSTRUCTIONS);

		clock.name = FORMAT(probe->arena, "time on %s", kind->pmu->name);
		write_event(probe, clock);
	}
}

void schedule_finish(struct probe *probe)
{
	const struct schedule *schedule = probe->schedule;
	size_t groups = schedule_group_count(probe), set;

	for (set = 0; set < groups; set++)
		FOR_EACH(kind, probe->kinds, probe->kind_count)
			write_group(probe, kind, find_leader(schedule, kind, set), set);
	FOR_EACH(member, schedule->members, schedule->count)
		if (member->leader == member && member->duty != DUTY_ALWAYS)
			write_group(probe, member->kind, member, set++);
	for (size_t i = 0; find_leader(schedule, NO_KIND, i); i++)
		write_group(probe, NO_KIND, find_leader(schedule, NO_KIND, i), set++);
	schedule_undo(probe, 0);
}
