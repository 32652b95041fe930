/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/launch/child.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "preload/common/base/macro.h"

/*
 * All signals but those for job control, which must stop us too, so that the shell sees the job
 * stop.
 */
static void fill_watched(sigset_t *watched)
{
	sigfillset(watched);
	sigdelset(watched, SIGTSTP);
	sigdelset(watched, SIGTTIN);
	sigdelset(watched, SIGTTOU);
}

/*
 * Whether to pass a signal on. A terminal sends its signals to the whole process group, so the
 * child has them already, and mpirun would take a second Ctrl-C as an order to abort at once.
 */
static bool is_for_child(const siginfo_t *info, pid_t child)
{
	if (info->si_signo == SIGCHLD)
		return false;
	if (info->si_code != SI_KERNEL)
		return info->si_pid != child;
	/*
	 * Two signals from the kernel reach only us: an alarm that was set before our exec, and a
	 * hang-up if we lead the session.
	 */
	return info->si_signo == SIGALRM || (info->si_signo == SIGHUP && getsid(0) == getpid());
}

static int wait_passing_signals(pid_t child, const sigset_t *watched)
{
	for (;;) {
		siginfo_t info;
		int status;
		pid_t ended = waitpid(child, &status, WNOHANG);

		if (ended)
			return ended < 0 ? -errno : status;
		if (sigwaitinfo(watched, &info) > 0 && is_for_child(&info, child))
			kill(child, info.si_signo);
	}
}

/*
 * Discards the signals that came after the child ended, so that they do not kill us before the
 * summary.
 */
static void drop_pending(const sigset_t *watched)
{
	while (sigtimedwait(watched, NULL, &(struct timespec){ 0 }) > 0)
		continue;
}

int child_run(int (*start)(void *data), void *data)
{
	struct sigaction inherited_action;
	sigset_t watched, inherited_mask;
	pid_t parent = getpid(), child;
	int status;

	fill_watched(&watched);
	sigprocmask(SIG_BLOCK, &watched, &inherited_mask);
	/* With SIGCHLD ignored, the kernel would throw the status away. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &inherited_action);

	child = fork();
	if (child == 0) {
		/* SIGKILL is the one signal that cannot be passed on by hand. */
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (getppid() != parent)
			raise(SIGKILL);
		sigaction(SIGCHLD, &inherited_action, NULL);
		sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
		_exit(start(data));
	}
	status = child < 0 ? -errno : wait_passing_signals(child, &watched);
	drop_pending(&watched);
	sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
	return status;
}

int child_end_alike(int wait_status)
{
	int number = WTERMSIG(wait_status);
	sigset_t only;

	if (!WIFSIGNALED(wait_status))
		return WEXITSTATUS(wait_status);
	/* Do not dump core, which would overwrite the child's core file. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	return 128 + number;
}
