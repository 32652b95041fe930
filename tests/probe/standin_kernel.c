/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Takes the place of the probe's kernel.c. The machine is the tree that tests/probe/describe wrote
 * in PREFIX/etc/dramtally/machine, whose directory "standin" holds a number for each of these:
 *
 *   counters         general counters of a core (8); cycles and instructions have their own
 *   held             of those, how many another tool has pinned
 *   socket_counters  of each socket PMU (4)
 *   pinned_type      the socket PMU whose counters are all pinned, or -1 for every one
 *   refusal          the errno of every open
 *   filter_allows    1 if the refusal comes from behind the seccomp filter
 *   absent           the config of a core event that the kernel does not have
 *   broker           enum broker_obstacle (missing)
 *   allowed_cpus     the cpuset, as a mask
 *   vector_bits      of SVE (128)
 *   dead             the config of an event that counts 0, or -1 for every one
 *   dead_select      the lowest byte of the configs that count 0
 *   paired           the lowest byte of the configs that take two counters
 *   fixed            0 if cycles and instructions need general counters too
 */
#include <errno.h>
#include <linux/perf_event.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/layout.h"
#include "preload/common/base/text.h"
#include "preload/libexec/probe/common/kernel.h"

static struct descriptor {
	struct plan_event event;
	struct event_reading reading;
	int leader;
	bool open;
	bool enabled;
} descriptors[2048];

const char *kernel_root(void)
{
	static char root[PATH_MAX];

	if (!root[0])
		layout_path(root, LAYOUT_CONFIG, "machine");
	return root;
}

static long number_in(const char *directory, const char *name, long fallback)
{
	char text[32];

	if (text_read_file(text, sizeof(text), "%s/%s/%s", kernel_root(), directory, name) < 0)
		return fallback;
	return strtol(text, NULL, 0);
}

static long setting(const char *name, long fallback)
{
	return number_in("standin", name, fallback);
}

static long paranoid(void)
{
	return number_in("proc/sys/kernel", "perf_event_paranoid", 2);
}

static int new_descriptor(const struct plan_event *event, int leader)
{
	int fd = 0;

	while (descriptors[fd].open)
		fd++;
	descriptors[fd] =
		(struct descriptor){ *event, .leader = leader < 0 ? fd : leader, .open = true };
	return fd;
}

/* The NMI watchdog sits on the cycle counter, so that our cycles need a general one. */
static long counters_needed(int leader, bool beside_watchdog)
{
	long count = 0;

	FOR_EACH(member, descriptors, ARRAY_SIZE(descriptors)) {
		const struct plan_event *event = &member->event;
		uint32_t generic = (uint32_t)event->config;

		if (!member->open || member->leader != leader || event->type == PERF_TYPE_SOFTWARE)
			continue;
		count += event->type != PERF_TYPE_HARDWARE &&
			 (uint8_t)event->config == setting("paired", -1);
		count += event->type != PERF_TYPE_HARDWARE || !setting("fixed", 1) ||
			 generic > PERF_COUNT_HW_INSTRUCTIONS ||
			 (generic == PERF_COUNT_HW_CPU_CYCLES && beside_watchdog);
	}
	return count;
}

/* Intel's cores have two registers for the masks of off-core events. */
static bool masks_fit(int leader)
{
	long masks = 0;

	FOR_EACH(member, descriptors, ARRAY_SIZE(descriptors))
		masks += member->open && member->leader == leader && member->event.config1;
	return masks <= 2;
}

int kernel_try_events(bool filtered)
{
	return -(int)setting("refusal", paranoid() > 2 ? EACCES : 0);
}

bool kernel_filter_forbids_events(void)
{
	return setting("refusal", 0) && !setting("filter_allows", 0);
}

int kernel_open_thread_event(const struct plan_event *event, int leader)
{
	bool is_absent = (uint64_t)setting("absent", -1) == event->config;
	int fd = kernel_try_events(false) ?: is_absent ? -ENOENT : new_descriptor(event, leader);

	if (fd < 0 || (masks_fit(descriptors[fd].leader) &&
		       counters_needed(descriptors[fd].leader, false) <= setting("counters", 8)))
		return fd;
	kernel_close(fd);
	return -EINVAL;
}

void kernel_open_domain(const struct plan_domain *domain, bool through_broker, int *fds)
{
	bool privileged = through_broker && kernel_broker_obstacle("") == BROKER_UNHINDERED;
	int refusal = kernel_try_events(false) ?: paranoid() > 0 && !privileged ? -EACCES : 0;

	for (size_t i = 0; i < domain->event_count; i++)
		fds[i] = refusal ?: new_descriptor(&domain->events[i], -1);
}

void kernel_enable(int fd, bool enable)
{
	descriptors[fd].enabled = enable;
}

static bool group_fits(int leader)
{
	bool watchdog = number_in("proc/sys/kernel", "nmi_watchdog", 0);

	return counters_needed(leader, watchdog) <= setting("counters", 8) - setting("held", 0);
}

static bool socket_event_fits(int fd)
{
	uint32_t type = descriptors[fd].event.type;
	long ahead = 0, pinned = setting("pinned_type", 0);

	FOR_EACH(other, descriptors, (size_t)fd)
		ahead += other->open && other->event.type == type;
	return pinned != -1 && pinned != type && ahead < setting("socket_counters", 4);
}

static bool is_dead(const struct plan_event *event)
{
	long dead = setting("dead", -2);

	return dead == -1 || (uint64_t)dead == event->config ||
	       (uint8_t)event->config == setting("dead_select", -1);
}

/* A millisecond passes with each read. */
int kernel_read(int fd, bool is_group, struct event_reading *reading)
{
	struct event_reading *state = &descriptors[fd].reading;
	bool enabled = descriptors[fd].enabled;

	state->enabled_ns += enabled ? NS_PER_MS : 0;
	if (enabled && (is_group ? group_fits(fd) : socket_event_fits(fd))) {
		state->running_ns += NS_PER_MS;
		state->value += !is_dead(&descriptors[fd].event);
	}
	*reading = *state;
	return 0;
}

void kernel_close(int fd)
{
	if (!descriptors[fd].open)
		abort();
	descriptors[fd].open = false;
}

__attribute__((destructor)) static void insist_that_all_is_closed(void)
{
	FOR_EACH(descriptor, descriptors, ARRAY_SIZE(descriptors))
		if (descriptor->open)
			abort();
}

bool kernel_move_to(const struct cpulist *cpus)
{
	return cpus->words[0] & (uint64_t)setting("allowed_cpus", -1);
}

unsigned int kernel_vector_bits(void)
{
	return (unsigned int)setting("vector_bits", 128);
}

enum broker_obstacle kernel_broker_obstacle(const char *path)
{
	return (enum broker_obstacle)setting("broker", BROKER_MISSING);
}
