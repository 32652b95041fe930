/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/base/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/descriptors.h"
#include "preload/common/base/maps.h"

/*
 * A child made with exit signal 0 is invisible to wait() and sends no SIGCHLD, but exec undoes
 * that. So a go-between that never execs is the helper's parent. Both run in our memory, on our
 * thread's errno, which is why they make nothing but system calls.
 */

#define STACK_BYTES (32 << 10)
#define DYING_NS (NS_PER_SECOND / 2)
#define LOOK_AGAIN_NS (NS_PER_SECOND / 10)
#define OUTPUT_MAX ((size_t)16 << 20)

struct spawn_shared {
	const char *const *argv;
	const char *const *envp;
	int output;
	_Atomic pid_t helper;
	int result;
	alignas(16) char go_between_stack[STACK_BYTES];
	alignas(16) char helper_stack[STACK_BYTES];
};

#define WITHOUT_SANITIZERS __attribute__((no_sanitize("address", "thread")))

/* The C library's own name for clone(), which ThreadSanitizer does not take for a fork. */
extern int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

WITHOUT_SANITIZERS static int become_helper(void *argument)
{
	struct spawn_shared *shared = argument;
	const uint64_t no_signals = 0;

	shared->helper = (pid_t)syscall(SYS_getpid);
	syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &no_signals, NULL, sizeof(no_signals));
	syscall(SYS_execve, shared->argv[0], shared->argv, shared->envp);
	shared->result = -errno;
	return 127;
}

WITHOUT_SANITIZERS static void keep_only_output(int output)
{
	if (output == STDOUT_FILENO)
		syscall(SYS_fcntl, output, F_SETFD, 0);
	else
		syscall(SYS_dup3, output, STDOUT_FILENO, 0);
	syscall(SYS_close, STDIN_FILENO);
	descriptors_close_from(STDERR_FILENO);
	syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDONLY);
	syscall(SYS_openat, AT_FDCWD, "/dev/null", O_WRONLY);
}

WITHOUT_SANITIZERS static int go_between(void *argument)
{
	struct spawn_shared *shared = argument;
	const uint64_t default_action[4] = { 0 };
	int status = 0, helper;

	syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
	/* Out of reach of ^C, and with none of the application's handlers, SIGCHLD's above all. */
	syscall(SYS_setpgid, 0, 0);
	for (int number = 1; number < NSIG; number++)
		syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof(uint64_t));
	keep_only_output(shared->output);

	helper = __clone(become_helper, shared->helper_stack + STACK_BYTES,
			 CLONE_VM | CLONE_VFORK | SIGCHLD, shared);
	syscall(SYS_close, STDOUT_FILENO);
	if (helper < 0) {
		shared->result = -EAGAIN;
		return 0;
	}
	syscall(SYS_wait4, helper, &status, 0, NULL);
	shared->helper = 0;
	if (shared->result == -ECHILD)
		shared->result = status;
	return 0;
}

static bool note_valgrind(const struct mapping *mapping, void *found)
{
	return *(bool *)found = strstr(mapping->path, "/vgpreload_core-") != NULL;
}

/*
 * Valgrind ends a program that clones with CLONE_VM alone, so there the memory is copied.
 * LD_PRELOAD would tell too, but getenv() can crash while another thread calls setenv().
 */
static int sharing(void)
{
	bool is_under_valgrind = false;

	maps_for_each(note_valgrind, &is_under_valgrind);
	return is_under_valgrind ? 0 : CLONE_VM;
}

static int start_go_between(struct spawn *spawn, const char *const argv[], const char *const envp[],
			    int output)
{
	struct spawn_shared *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
					   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	sigset_t all, before;
	int err;

	if (shared == MAP_FAILED)
		return -ENOMEM;
	shared->argv = argv;
	shared->envp = envp;
	shared->output = output;
	shared->result = -ECHILD;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	spawn->shared = shared;
	spawn->go_between =
		__clone(go_between, shared->go_between_stack + STACK_BYTES, sharing(), shared);
	err = spawn->go_between < 0 ? -errno : 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (err < 0)
		munmap(shared, sizeof(*shared));
	return err;
}

int spawn_start(struct spawn *spawn, const char *const argv[], const char *const envp[],
		const int ends[2])
{
	int err = start_go_between(spawn, argv, envp, ends[1]);

	close(ends[1]);
	if (err < 0)
		close(ends[0]);
	spawn->channel = ends[0];
	return err;
}

static bool reap(pid_t go_between, uint64_t deadline)
{
	struct timespec pause = clock_timespec(NS_PER_MS / 10);

	while (waitpid(go_between, NULL, __WALL | WNOHANG) == 0) {
		if (clock_now() >= deadline)
			return false;
		nanosleep(&pause, NULL);
		pause.tv_nsec = MIN(2 * pause.tv_nsec, 10 * (long)NS_PER_MS);
	}
	return true;
}

int spawn_finish(struct spawn *spawn, uint64_t deadline)
{
	int result = -ETIMEDOUT;

	close(spawn->channel);
	if (reap(spawn->go_between, deadline)) {
		result = spawn->shared->result;
	} else {
		/* Not the go-between first, or a subreaper would get the orphan. */
		pid_t helper = spawn->shared->helper;

		kill(helper ? helper : spawn->go_between, SIGKILL);
		if (!reap(spawn->go_between, clock_now() + DYING_NS)) {
			kill(spawn->go_between, SIGKILL);
			TEMP_FAILURE_RETRY(waitpid(spawn->go_between, NULL, __WALL));
			/* A helper that is stuck before its exec is still on the shared stack. */
			return result;
		}
	}
	munmap(spawn->shared, sizeof(*spawn->shared));
	return result;
}

int spawn_capture_until(const char *const argv[], const char *const envp[],
			const moving_deadline *deadline, struct arena *arena, void **output,
			size_t *size)
{
	struct spawn spawn = { 0 };
	int ends[2], err, status;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -errno;
	err = spawn_start(&spawn, argv, envp, ends);
	if (err < 0)
		return err;
	err = read_to_end(spawn.channel, deadline, arena, output, size);
	status = spawn_finish(&spawn, clock_now() + (err < 0 ? 0 : 4 * DYING_NS));
	return err < 0 ? err : status;
}

static bool becomes_readable(int fd, const moving_deadline *deadline)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };

	do {
		if (poll(&wanted, 1, clock_ms_until(MIN(*deadline, clock_now() + LOOK_AGAIN_NS))) >
		    0)
			return true;
	} while (clock_now() < *deadline);
	return false;
}

int read_to_end(int fd, const moving_deadline *deadline, struct arena *arena, void **data,
		size_t *size)
{
	size_t room = 0, used = 0;
	char *buffer = NULL;

	for (;;) {
		ssize_t got;

		if (used == room) {
			char *smaller = buffer;

			room = MAX(4 * room, 16384);
			buffer = room <= OUTPUT_MAX ? arena_alloc(arena, room, 1) : NULL;
			if (!buffer)
				return -ENOMEM;
			if (smaller)
				memcpy(buffer, smaller, used);
		}
		if (!becomes_readable(fd, deadline))
			return -ETIMEDOUT;
		got = TEMP_FAILURE_RETRY(read(fd, buffer + used, room - used));
		if (got < 0)
			return -errno;
		if (got == 0)
			break;
		used += (size_t)got;
	}
	*data = buffer;
	*size = used;
	return 0;
}
