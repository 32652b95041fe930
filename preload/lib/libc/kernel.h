/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <sys/syscall.h>
#include <time.h>

/*
 * The library brings its own small C library: this directory defines open(), strlen(), errno and
 * the rest as hidden symbols, to which the linker binds all of our code. There are three reasons.
 * Another preloaded tool never sees our calls, so it cannot log, delay or fake them. The program's
 * errno, locale and cancellation state are out of our reach. And our own threads, of which glibc
 * knows nothing, could not call glibc safely. imports.txt lists the little that we do take from it.
 */

/* A system call, which returns -errno and touches no thread-local data. */
static inline long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
#ifdef __x86_64__
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
#else
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
	register long x5 __asm__("x5") = f;

	__asm__ volatile("svc 0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			 : "memory");
	return x0;
#endif
}

#define KERNEL_CALL_(number, a, b, c, d, e, f, ...) \
	kernel_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define KERNEL_CALL(...) KERNEL_CALL_(__VA_ARGS__, 0, 0, 0, 0, 0, 0)

/* Gives clock_gettime() the vDSO's function. Until then it makes a system call. */
void kernel_use_vdso(int (*clock_gettime)(clockid_t, struct timespec *));

/* As clone(), but returns -errno. The new thread or process ends with the function's result. */
long kernel_clone(int (*function)(void *), void *argument, void *stack_top, long flags, void *tls);
