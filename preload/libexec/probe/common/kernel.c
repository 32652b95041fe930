/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/libexec/probe/common/kernel.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "preload/common/counters/broker_client.h"

const char *kernel_root(void)
{
	return "";
}

/*
 * Tests for permission by opening an event on a thread that cannot exist. The kernel checks
 * permission first, so ESRCH means yes. That also saves the milliseconds that the kernel takes to
 * enable its first real event.
 */
static int open_software_event(void)
{
	const struct plan_event clock = { .type = PERF_TYPE_SOFTWARE,
					  .config = PERF_COUNT_SW_TASK_CLOCK };
	AUTO_CLOSE int fd = plan_open_thread_event(&clock, INT32_MAX, -1);

	return fd >= 0 || fd == -ESRCH ? 0 : fd;
}

/* The kernel refuses unknown flags before it asks any security module, but after any filter. */
static int open_with_bad_flags(void)
{
	return syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) < 0 ? -errno : 0;
}

/* A seccomp filter may answer by killing the caller, so under one a child does the asking. */
static int ask(int (*question)(void), bool filtered)
{
	pid_t child;
	int status;

	signal(SIGCHLD, SIG_DFL);
	child = filtered ? fork() : -1;
	if (child == 0) {
		prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
		_exit(-question());
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return question();
	return WIFEXITED(status) ? -WEXITSTATUS(status) : -EPERM;
}

int kernel_try_events(bool filtered)
{
	return ask(open_software_event, filtered);
}

bool kernel_filter_forbids_events(void)
{
	return ask(open_with_bad_flags, true) != -EINVAL;
}

int kernel_open_thread_event(const struct plan_event *event, int leader)
{
	return plan_open_thread_event(event, 0, leader);
}

void kernel_open_domain(const struct plan_domain *domain, bool through_broker, int *fds)
{
	if (through_broker) {
		broker_open_events(domain, fds);
		return;
	}
	for (size_t i = 0; i < domain->event_count; i++)
		fds[i] = plan_open_socket_event(&domain->events[i], domain->cpu);
}

void kernel_enable(int fd, bool enable)
{
	ioctl(fd, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

int kernel_read(int fd, bool is_group, struct event_reading *reading)
{
	struct group_reading group = { 0 };
	ssize_t size =
		is_group ? read(fd, &group, sizeof(group)) : read(fd, reading, sizeof(*reading));

	if (size < (ssize_t)sizeof(*reading))
		return size < 0 ? -errno : -EBUSY;
	if (is_group)
		*reading = (struct event_reading){ group.values[0], group.enabled_ns,
						   group.running_ns };
	return 0;
}

void kernel_close(int fd)
{
	close(fd);
}

bool kernel_move_to(const struct cpulist *cpus)
{
	return sched_setaffinity(0, sizeof(*cpus), (const cpu_set_t *)cpus) == 0;
}

unsigned int kernel_vector_bits(void)
{
	int answer = prctl(PR_SVE_GET_VL, 0, 0, 0, 0);

	return answer > 0 ? (unsigned int)(answer & PR_SVE_VL_LEN_MASK) * 8 : 128;
}

enum broker_obstacle kernel_broker_obstacle(const char *path)
{
	return broker_find_obstacle(path);
}
