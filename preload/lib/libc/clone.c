/* SPDX-License-Identifier: BSD-3-Clause */
#include <errno.h>
#include <stdint.h>

#include "preload/lib/libc/kernel.h"

/* The system call. The child takes a function and its argument from the top of its stack. */
long clone_and_call(long flags, void *stack, void *tls);

#ifdef __x86_64__
#define CLONE_AND_CALL             \
	"mov %rdx, %r8\n"          \
	"xor %edx, %edx\n"         \
	"xor %r10d, %r10d\n"       \
	"mov $56, %eax\n"          \
	"syscall\n"                \
	"test %rax, %rax\n"        \
	"jz 1f\n"                  \
	"ret\n"                    \
	"1: .cfi_undefined %rip\n" \
	"xor %ebp, %ebp\n"         \
	"pop %rax\n"               \
	"pop %rdi\n"               \
	"call *%rax\n"             \
	"mov %eax, %edi\n"         \
	"mov $60, %eax\n"          \
	"syscall\n"
_Static_assert(SYS_clone == 56 && SYS_exit == 60, "the numbers in the code above");
#else
#define CLONE_AND_CALL            \
	"mov x3, x2\n"            \
	"mov x2, 0\n"             \
	"mov x4, 0\n"             \
	"mov x8, 220\n"           \
	"svc 0\n"                 \
	"cbz x0, 1f\n"            \
	"ret\n"                   \
	"1: .cfi_undefined x30\n" \
	"mov x29, 0\n"            \
	"ldp x1, x0, [sp], 16\n"  \
	"blr x1\n"                \
	"mov x8, 93\n"            \
	"svc 0\n"
_Static_assert(SYS_clone == 220 && SYS_exit == 93, "the numbers in the code above");
#endif

__asm__(".pushsection .text\n"
	".balign 16\n"
	".globl clone_and_call\n"
	".hidden clone_and_call\n"
	".type clone_and_call, %function\n"
	"clone_and_call: .cfi_startproc\n" CLONE_AND_CALL ".cfi_endproc\n"
	".size clone_and_call, . - clone_and_call\n"
	".popsection");

__attribute__((no_sanitize("address", "thread"))) long
kernel_clone(int (*function)(void *), void *argument, void *stack_top, long flags, void *tls)
{
	void **stack = (void **)((uintptr_t)stack_top & ~(uintptr_t)15) - 2;

	stack[0] = function;
	stack[1] = argument;
	return clone_and_call(flags, stack, tls);
}

int __clone(int (*function)(void *), void *stack_top, int flags, void *argument, ...);

__attribute__((no_sanitize("address", "thread"))) int
__clone(int (*function)(void *), void *stack_top, int flags, void *argument, ...)
{
	long child = kernel_clone(function, argument, stack_top, flags, NULL);

	if (child >= 0)
		return (int)child;
	errno = (int)-child;
	return -1;
}
