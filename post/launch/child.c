/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/launch/child.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "preload/common/base/macro.h"

/* All but those that stop us, so that the shell sees a job stop when its terminal tells it to. */
static void fill_watched(sigset_t *watched)
{
	sigfillset(watched);
	sigdelset(watched, SIGTSTP);
	sigdelset(watched, SIGTTIN);
	sigdelset(watched, SIGTTOU);
}

/* A terminal signals the whole group by itself, and mpirun takes a second Ctrl-C for "hurry". */
static bool is_for_child(const siginfo_t *info, pid_t child)
{
	if (info->si_signo == SIGCHLD)
		return false;
	if (info->si_code != SI_KERNEL)
		return info->si_pid != child;
	/* An alarm was set before our exec; a hang-up goes to the session's leader alone. */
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

/* What came too late for the child must not end us before we have said how the child ended. */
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
	/* A core of ours would replace the child's. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	return 128 + number;
}
