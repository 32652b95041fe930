/* SPDX-License-Identifier: BSD-3-Clause */
/* errno, and the C library's functions that are little more than a system call. */

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/macro.h"
#include "preload/lib/libc/kernel.h"

#define ERRNO_MAX 4095
#define SIGSET_BYTES 8

static THREAD_LOCAL int own_errno;

int *__errno_location(void)
{
	return &own_errno;
}

/* A process that a sandbox has left without thread-local data may come here, but not fail. */
__attribute__((no_sanitize("address", "thread"))) static long set_errno(long result)
{
	if (result >= 0 || result < -ERRNO_MAX)
		return result;
	own_errno = (int)-result;
	return -1;
}

/*
 * Defines a function under its C name, without its prototype. Every argument is a word in a
 * register, and one that the caller did not pass is one that the kernel does not read.
 */
#define DEFINE(name)                                                                              \
	long own_##name(long a, long b, long c, long d, long e, long f) __asm__(#name);           \
	__attribute__((no_sanitize("address", "thread"))) long own_##name(long a, long b, long c, \
									  long d, long e, long f)
#define MAPPED(name, ...)                                   \
	DEFINE(name)                                        \
	{                                                   \
		return set_errno(KERNEL_CALL(__VA_ARGS__)); \
	}

/* clang-format off */
MAPPED(accept4, SYS_accept4, a, b, c, d)
MAPPED(access, SYS_faccessat, AT_FDCWD, a, b)
MAPPED(bind, SYS_bind, a, b, c)
MAPPED(close, SYS_close, a)
MAPPED(connect, SYS_connect, a, b, c)
MAPPED(epoll_create1, SYS_epoll_create1, a)
MAPPED(epoll_ctl, SYS_epoll_ctl, a, b, c, d)
MAPPED(epoll_wait, SYS_epoll_pwait, a, b, c, d, NULL, SIGSET_BYTES)
MAPPED(eventfd, SYS_eventfd2, a, b)
MAPPED(fchmod, SYS_fchmod, a, b)
MAPPED(fcntl, SYS_fcntl, a, b, c)
MAPPED(fstat, SYS_fstat, a, b)
MAPPED(fstatat, SYS_newfstatat, a, b, c, d)
MAPPED(futimens, SYS_utimensat, a, NULL, b, 0)
MAPPED(geteuid, SYS_geteuid)
MAPPED(getpid, SYS_getpid)
MAPPED(getppid, SYS_getppid)
MAPPED(getrlimit, SYS_prlimit64, 0, a, NULL, b)
MAPPED(getsockopt, SYS_getsockopt, a, b, c, d, e)
MAPPED(getuid, SYS_getuid)
MAPPED(ioctl, SYS_ioctl, a, b, c)
MAPPED(kill, SYS_kill, a, b)
MAPPED(listen, SYS_listen, a, b)
MAPPED(lseek, SYS_lseek, a, b, c)
MAPPED(mkdir, SYS_mkdirat, AT_FDCWD, a, b)
MAPPED(mkdirat, SYS_mkdirat, a, b, c)
MAPPED(mmap, SYS_mmap, a, b, (int)c, (int)d, (int)e, f)
MAPPED(mprotect, SYS_mprotect, a, b, (int)c)
MAPPED(mremap, SYS_mremap, a, b, c, (int)d)
MAPPED(munmap, SYS_munmap, a, b)
MAPPED(nanosleep, SYS_nanosleep, a, b)
MAPPED(open, SYS_openat, AT_FDCWD, a, b, c)
MAPPED(openat, SYS_openat, a, b, c, d)
MAPPED(pipe2, SYS_pipe2, a, b)
MAPPED(pread, SYS_pread64, a, b, c, d)
MAPPED(pwrite, SYS_pwrite64, a, b, c, d)
MAPPED(read, SYS_read, a, b, c)
MAPPED(readlink, SYS_readlinkat, AT_FDCWD, a, b, c)
MAPPED(recv, SYS_recvfrom, a, b, c, d)
MAPPED(recvmsg, SYS_recvmsg, a, b, c)
MAPPED(sched_yield, SYS_sched_yield)
MAPPED(send, SYS_sendto, a, b, c, d)
MAPPED(sendmsg, SYS_sendmsg, a, b, c)
MAPPED(socket, SYS_socket, a, b, c)
MAPPED(socketpair, SYS_socketpair, a, b, c, d)
MAPPED(stat, SYS_newfstatat, AT_FDCWD, a, b, 0)
MAPPED(syscall, a, b, c, d, e, f)
MAPPED(uname, SYS_uname, a)
MAPPED(waitpid, SYS_wait4, a, b, c, NULL)
MAPPED(write, SYS_write, a, b, c)

/* What stat() and its kin are compiled to before glibc 2.33. The first argument is a version. */
MAPPED(__fxstat, SYS_fstat, b, c)
MAPPED(__fxstatat, SYS_newfstatat, b, c, d, e)
MAPPED(__xstat, SYS_newfstatat, AT_FDCWD, b, c, 0)
/* clang-format on */

DEFINE(getcwd)
{
	return set_errno(KERNEL_CALL(SYS_getcwd, a, b)) > 0 && *(char *)a == '/' ? a : 0;
}

DEFINE(poll)
{
	struct timespec timeout = clock_timespec((uint64_t)(int)c * NS_PER_MS);

	return set_errno(
		KERNEL_CALL(SYS_ppoll, a, b, (int)c < 0 ? NULL : &timeout, NULL, SIGSET_BYTES));
}

DEFINE(pthread_sigmask)
{
	return -KERNEL_CALL(SYS_rt_sigprocmask, a, b, c, SIGSET_BYTES);
}

DEFINE(sched_getaffinity)
{
	memset((void *)c, 0, b);
	return MIN(set_errno(KERNEL_CALL(SYS_sched_getaffinity, a, b, c)), 0);
}

DEFINE(sched_getcpu)
{
	unsigned int cpu = 0;

	return set_errno(KERNEL_CALL(SYS_getcpu, &cpu)) < 0 ? -1 : (long)cpu;
}

DEFINE(sigfillset)
{
	memset((void *)a, 0xff, SIGSET_BYTES);
	return 0;
}

DEFINE(sysconf)
{
	if ((int)a != _SC_PAGESIZE && (int)a != _SC_CLK_TCK)
		return set_errno(-EINVAL);
	return (long)getauxval((int)a == _SC_PAGESIZE ? AT_PAGESZ : AT_CLKTCK);
}

static int (*_Atomic vdso_clock_gettime)(clockid_t, struct timespec *);

void kernel_use_vdso(int (*function)(clockid_t, struct timespec *))
{
	vdso_clock_gettime = function;
}

DEFINE(clock_gettime)
{
	int (*function)(clockid_t, struct timespec *) = vdso_clock_gettime;

	return set_errno(function ? function((clockid_t)a, (struct timespec *)b)
				  : KERNEL_CALL(SYS_clock_gettime, a, b));
}
