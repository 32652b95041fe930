/* SPDX-License-Identifier: BSD-3-Clause */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cmocka.h>

#include "preload/libexec/probe/common/kernel.h"

static int find_errno(void)
{
	return -kernel_try_events(true);
}

static int blames_filter(void)
{
	return kernel_filter_forbids_events();
}

/* What the probe finds under a filter that treats perf_event_open so. */
static int try_under_filter(int (*question)(void), uint32_t action)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, action),
	};
	struct sock_fprog filter = { ARRAY_SIZE(steps), steps };
	pid_t child = fork();
	int status;

	if (child == 0) {
		prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
		prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
		_exit(question());
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFEXITED(status));
	return WEXITSTATUS(status);
}

static void a_filter_is_survived_whatever_its_answer(void **state)
{
	assert_int_equal(try_under_filter(find_errno, SECCOMP_RET_ERRNO | ENOSYS), ENOSYS);
	assert_int_equal(try_under_filter(find_errno, SECCOMP_RET_KILL), EPERM);
}

static void a_filter_is_blamed_only_if_it_refuses(void **state)
{
	assert_true(try_under_filter(blames_filter, SECCOMP_RET_ERRNO | EACCES));
	assert_true(try_under_filter(blames_filter, SECCOMP_RET_KILL));
	/* The machine may be in a container whose own filter refuses. */
	assert_int_equal(try_under_filter(blames_filter, SECCOMP_RET_ALLOW), blames_filter());
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_filter_is_survived_whatever_its_answer),
		cmocka_unit_test(a_filter_is_blamed_only_if_it_refuses),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
