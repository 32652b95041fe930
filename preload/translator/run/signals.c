/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/translator/run/signals.h"

#include <errno.h>
#include <ucontext.h>

#include "preload/translator/code/routines.h"
#include "preload/translator/run/syscalls.h"
#include "preload/translator/run/threads.h"

#define KERNEL_SA_RESTORER 0x04000000

struct kernel_action {
	sighandler_t handler;
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
};

/* On x86-64 every handler is given all three arguments, whatever its flags. */
typedef void full_handler(int number, siginfo_t *info, void *signal_context);

static _Atomic sighandler_t handlers[NSIG];
static bool has_tick;
static struct kernel_action action_behind_tick;

/* This library's code lies between its ELF header and its variables. */
extern const uint8_t __ehdr_start[] __attribute__((visibility("hidden")));

static const int register_slots[GPR_COUNT] = {
	REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
	REG_R8,	 REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
};

/* Makes a frame that interrupted translated code show the program's own state. */
static void recover_frame(greg_t *frame, struct translated_thread *thread)
{
	struct machine machine;

	for (int gpr = 0; gpr < GPR_COUNT; gpr++)
		machine.gprs[gpr] = frame[register_slots[gpr]];
	machine.pc = frame[REG_RIP];
	machine.flags = frame[REG_EFL];
	recover_program_state(&machine, thread ? &thread->context : NULL);
	for (int gpr = 0; gpr < GPR_COUNT; gpr++)
		frame[register_slots[gpr]] = (greg_t)machine.gprs[gpr];
	frame[REG_RIP] = (greg_t)machine.pc;
	frame[REG_EFL] = (greg_t)machine.flags;
	if (thread)
		thread->context.is_inside = false;
}

/* Makes a frame return into translated code. All signals must be blocked until it does. */
static void redirect_frame(greg_t *frame, struct translated_thread *thread)
{
	thread->context.is_inside = true;
	thread->context.target = frame[REG_RIP];
	thread->context.r11 = frame[REG_R11];
	frame[REG_RIP] = (greg_t)enter_at_target;
}

/*
 * The handler of a thread in translated code is translated too, so that it is counted, and so that
 * the thread is still in translated code after a longjmp out of it.
 */
static void forward(int number, siginfo_t *info, void *signal_context)
{
	greg_t *frame = ((ucontext_t *)signal_context)->uc_mcontext.gregs;
	greg_t interrupted = frame[REG_RIP];
	struct translated_thread *thread;

	if (is_translated(interrupted)) {
		thread = thread_self();
		recover_frame(frame, thread);
		if ((number == SIGILL || number == SIGFPE) && info->si_addr == (void *)interrupted)
			info->si_addr = (void *)frame[REG_RIP];
		if (thread) {
			thread->context.is_inside = true;
			translation_enter();
		}
	}
	((full_handler *)(void *)handlers[number])(number, info, signal_context);

	/* Returning restores the mask. */
	if (pause_translation().was_inside && (thread = thread_self()))
		redirect_frame(frame, thread);
}

static bool is_function(sighandler_t handler)
{
	return handler != SIG_DFL && handler != SIG_IGN && handler != SIG_ERR &&
	       handler != SIG_HOLD;
}

static long kernel_sigaction(int number, const struct kernel_action *action,
			     struct kernel_action *old)
{
	return KERNEL_CALL(SYS_rt_sigaction, number, action, old, sizeof(uint64_t));
}

/* glibc's own use of the tick's signal, or somebody else's. */
static void pass_on(int number, siginfo_t *info, void *signal_context)
{
	if (is_function(action_behind_tick.handler)) {
		((full_handler *)(void *)action_behind_tick.handler)(number, info, signal_context);
	} else if (action_behind_tick.handler == SIG_DFL) {
		kernel_sigaction(number, &action_behind_tick, NULL);
		KERNEL_CALL(SYS_tkill, KERNEL_CALL(SYS_gettid), number);
	}
}

/*
 * A thread may be inside and yet not in translated code: another signal has interrupted that, and
 * its frame has not been recovered. Its state is then still in the context, and must be left alone.
 */
static bool may_change_mode(const struct translated_thread *thread, uintptr_t pc)
{
	return is_translated(pc) || (!thread->context.is_inside &&
				     (pc < (uintptr_t)__ehdr_start || pc >= (uintptr_t)handlers));
}

static void tick(int number, siginfo_t *info, void *signal_context)
{
	greg_t *frame = ((ucontext_t *)signal_context)->uc_mcontext.gregs;
	struct translated_thread *thread = thread_self();

	if (info->si_code != SI_TIMER) {
		pass_on(number, info, signal_context);
		return;
	}
	if (!thread || !may_change_mode(thread, frame[REG_RIP]))
		return;
	if (is_translated(frame[REG_RIP]))
		recover_frame(frame, thread);

	HOLD(counts_lock);
	process.policy->tick(thread);
	if (thread->mode == MODE_NATIVE)
		return;
	if (thread_take_gs(thread))
		redirect_frame(frame, thread);
	else
		process.policy->escaped(thread);
}

#define OUR_HANDLER(function) ((sighandler_t)(void *)(function))

/* Debuggers and unwinders know a signal's frame by these very instructions. */
__attribute__((naked)) static void return_from_tick(void)
{
	__asm__(".byte 0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0\n" /* mov $SYS_rt_sigreturn, %rax */
		"syscall");
}

bool signals_take_tick(void)
{
	const struct kernel_action action = {
		OUR_HANDLER(tick),
		SA_SIGINFO | SA_RESTART | SA_ONSTACK | KERNEL_SA_RESTORER,
		return_from_tick,
		UINT64_MAX,
	};
	struct kernel_action old = { 0 };

	if (kernel_sigaction(TICK_SIGNAL, NULL, &old) < 0)
		return false;
	if (old.handler == action.handler)
		return true;
	action_behind_tick = old;
	has_tick = kernel_sigaction(TICK_SIGNAL, &action, NULL) == 0;
	return has_tick;
}

bool signals_is_wrapper(sighandler_t handler)
{
	return handler == OUR_HANDLER(forward);
}

sighandler_t signals_own_handler(int number)
{
	return number > 0 && number < NSIG ? handlers[number] : SIG_DFL;
}

sighandler_t signals_wrap(int number, sighandler_t handler)
{
	if (number <= 0 || number >= NSIG || number == TICK_SIGNAL || !is_function(handler) ||
	    signals_is_wrapper(handler))
		return handler;
	handlers[number] = handler;
	return OUR_HANDLER(forward);
}

long signals_change_action(int number, uintptr_t action, uintptr_t old_action, size_t set_size)
{
	struct kernel_action wrapped, *old = (struct kernel_action *)old_action;
	sighandler_t own = signals_own_handler(number);
	long result;

	if (action && !read_memory(&wrapped, action, sizeof(wrapped)))
		return KERNEL_CALL(SYS_rt_sigaction, number, action, old_action, set_size);
	/* Our sigaction() has been here first, and sees to the old handler itself. */
	if (action && signals_is_wrapper(wrapped.handler))
		own = wrapped.handler;
	if (action)
		wrapped.handler = signals_wrap(number, wrapped.handler);
	result = KERNEL_CALL(SYS_rt_sigaction, number, action ? &wrapped : NULL, old, set_size);
	if (result == 0 && old && signals_is_wrapper(old->handler))
		old->handler = own;
	else if (result == 0 && old && old->handler == OUR_HANDLER(tick))
		*old = action_behind_tick;
	if (number == TICK_SIGNAL && has_tick)
		signals_take_tick();
	return result;
}

void signals_adopt(void)
{
	for (int number = 1; number < NSIG; number++) {
		struct kernel_action action = { 0 };
		sighandler_t found;

		kernel_sigaction(number, NULL, &action);
		found = action.handler;
		action.handler = signals_wrap(number, found);
		if (action.handler != found)
			kernel_sigaction(number, &action, NULL);
	}
	if (has_tick)
		signals_take_tick();
}
