/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * bad_directory hangs-at-once|hangs-later|over-quota COMMAND...: stands in for a file system that
 * is in trouble. The library makes its own system calls, so the trouble is a seccomp filter, on
 * calls that the test programs do not make. To hang, a call waits for a listener that never
 * answers.
 * Once one does, the file "go" is made.
 */

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CANNOT_RUN 77

int main(int argc, char **argv)
{
	unsigned int call = strcmp(argv[1], "hangs-later") == 0 ? SYS_pwrite64 : SYS_mkdirat;
	unsigned int answer = strcmp(argv[1], "over-quota") == 0 ? SECCOMP_RET_ERRNO | EDQUOT
								 : SECCOMP_RET_USER_NOTIF;
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, answer),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(filter) / sizeof(*filter), filter };
	int listener, status = 0;

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
				SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
	if (listener < 0)
		return CANNOT_RUN;
	if (fork() == 0)
		return execvp(argv[2], argv + 2);
	if (answer == SECCOMP_RET_USER_NOTIF &&
	    poll(&(struct pollfd){ listener, POLLIN }, 1, -1) > 0)
		close(creat("go", 0644));
	wait(&status);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
