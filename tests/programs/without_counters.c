/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Runs a command for which perf_event_open() finds no PMU, whatever this machine has.
 * REFUSED_TOO and REFUSED_AS_WELL are the numbers of further system calls that are to fail.
 */

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef REFUSED_TOO
#define REFUSED_TOO SYS_perf_event_open
#endif
#ifndef REFUSED_AS_WELL
#define REFUSED_AS_WELL SYS_perf_event_open
#endif

int main(int argc, char **argv)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 3, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, REFUSED_TOO, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, REFUSED_AS_WELL, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOENT),
	};
	struct sock_fprog program = { sizeof(filter) / sizeof(*filter), filter };

	if (argc > 1 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
		execvp(argv[1], argv + 1);
	perror("without_counters");
	return 127;
}
