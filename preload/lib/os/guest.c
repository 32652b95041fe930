/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/os/guest.h"

#include <signal.h>

#include "preload/common/base/macro.h"

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
/* These cannot wait: the kernel ends a process in which one is raised while it is blocked. */
#define FAULTS                                                                                \
	(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) | \
	 SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS))
/* With this, glibc has every thread take part in a setuid(), which waits for them all. */
#define SIGSETXID 33

static THREAD_LOCAL uint64_t held_in_this_thread;

#ifdef __x86_64__

/* We use no long double, and so leave the x87 unit alone. */
struct float_state float_state_reset(void)
{
	struct float_state before = { __builtin_ia32_stmxcsr() };

	__builtin_ia32_ldmxcsr(0x1f80);
	return before;
}

void float_state_restore(const struct float_state *state)
{
	__builtin_ia32_ldmxcsr((unsigned int)state->control);
}

bool float_state_met_denormals(void)
{
	return __builtin_ia32_stmxcsr() & 0x2;
}

#else

/* AArch64 has no such flag unless it flushes them to zero. */
bool float_state_met_denormals(void)
{
	return false;
}

struct float_state float_state_reset(void)
{
	struct float_state before;

	__asm__ volatile("mrs %0, fpcr\nmrs %1, fpsr\nmsr fpcr, xzr"
			 : "=r"(before.control), "=r"(before.status));
	return before;
}

void float_state_restore(const struct float_state *state)
{
	__asm__ volatile("msr fpcr, %0\nmsr fpsr, %1" : : "r"(state->control), "r"(state->status));
}

#endif

static uint64_t change_mask(int how, uint64_t signals)
{
	uint64_t before = 0;

	KERNEL_CALL(SYS_rt_sigprocmask, how, &signals, &before, sizeof(signals));
	return before;
}

uint64_t signals_hold(void)
{
	const uint64_t all =
		~(FAULTS | SIGNAL_BIT(SIGSETXID) | SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP));
	uint64_t held = all & ~change_mask(SIG_BLOCK, all);

	held_in_this_thread |= held;
	return held;
}

void signals_release(const uint64_t *held)
{
	held_in_this_thread &= ~*held;
	if (*held)
		change_mask(SIG_UNBLOCK, *held);
}

void signals_admit_unhandled(void)
{
	uint64_t unhandled = 0;

	for (int number = 1; number <= 64; number++) {
		uintptr_t action[4] = { 0 }; /* the kernel's struct, with the handler first */

		if ((held_in_this_thread & SIGNAL_BIT(number)) &&
		    KERNEL_CALL(SYS_rt_sigaction, number, NULL, action, sizeof(uint64_t)) == 0 &&
		    action[0] == (uintptr_t)SIG_DFL)
			unhandled |= SIGNAL_BIT(number);
	}
	change_mask(SIG_UNBLOCK, unhandled);
}
