/* SPDX-License-Identifier: BSD-3-Clause */
/* What happens behind the gate: translating, linking, and going native. */
#include <string.h>

#include "preload/translator/code/routines.h"
#include "preload/translator/code/transfers.h"
#include "preload/translator/code/translate.h"
#include "preload/translator/run/objects.h"
#include "preload/translator/run/syscalls.h"
#include "preload/translator/run/traffic.h"

static void go_native(struct translated_thread *thread, const struct machine *machine)
{
	struct context *context = &thread->context;

	memcpy(context->registers, machine->gprs, sizeof(machine->gprs));
	context->r11 = machine->gprs[GPR_R11];
	context->target = machine->pc;
	context->origin = leave_for_target;
}

static void escape(struct translated_thread *thread, const struct machine *machine)
{
	HOLD(counts_lock);

	process.policy->escaped(thread);
	go_native(thread, machine);
}

static void patch_link(const uint8_t *origin, const struct mark *entry)
{
	struct link link;

	memcpy(&link, origin - sizeof(link), sizeof(link));
	emit_patch(code_cache.hot.code + link.displacement, code_of(entry));
}

/* NULL if the code has to run natively. */
static const struct mark *find_entry(struct translated_thread *thread, uint64_t pc, int reason)
{
	bool is_estimate = process.policy->is_estimate;
	enum entry_kind kind = reason == REASON_LINK	  ? ENTRY_BLOCK
			       : reason == REASON_LANDING ? ENTRY_LANDING
							  : ENTRY_INSTRUCTION;
	const struct mark *entry;
	struct code_range range;
	HOLD(code_lock);

	if (!objects_find_code(pc, reason != REASON_ENTER, &range))
		return NULL;
	entry = translate(pc, range, thread->mode, kind, is_estimate);
	if (entry && kind == ENTRY_BLOCK)
		patch_link(thread->context.origin, entry);
	if (!entry || kind != ENTRY_LANDING)
		return entry;
	code_cache_publish_landing(entry, thread->mode);
	return code_cache_find(pc, thread->mode, ENTRY_BLOCK);
}

static void go_on(struct translated_thread *thread, struct machine *machine, int reason)
{
	const struct mark *entry;

	if (machine->pc == (uintptr_t)translation_leave) {
		machine->pc = (uintptr_t)translation_left;
		go_native(thread, machine);
		return;
	}
	entry = thread->mode == MODE_NATIVE ? NULL : find_entry(thread, machine->pc, reason);
	if (!entry) {
		escape(thread, machine);
		return;
	}
	resume_at_entry(&thread->context, machine, entry);
	if (reason == REASON_ENTER) {
		HOLD(counts_lock);

		process.policy->entered(thread);
	}
}

static void handle_syscall(struct translated_thread *thread, struct machine *machine)
{
	struct context *context = &thread->context;
	struct syscall_site site;

	switch (syscall_examine(machine)) {
	case SYSCALL_PLAIN:
		memcpy(&site, context->origin - sizeof(site), sizeof(site));
		context->origin = code_cache.hot.code + site.plain;
		break;
	case SYSCALL_CLONE:
		break;
	case SYSCALL_DONE:
		go_on(thread, machine, REASON_SYSCALL);
		break;
	case SYSCALL_NATIVE:
		escape(thread, machine);
		break;
	}
}

/* Time that the program would not have spent must not make a burst look slow. */
static void go_on_timed(struct translated_thread *thread, struct machine *machine, int reason)
{
	uint64_t began_ns = kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID), ns;

	go_on(thread, machine, reason);
	ns = kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns;
	HOLD(counts_lock);
	process.policy->translated(thread, ns);
}

void dispatch(struct context *context)
{
	struct translated_thread *thread = (struct translated_thread *)context;
	struct machine machine = { .pc = (uintptr_t)context->origin };
	int reason = context->origin[-1];

	if (reason == REASON_DRAIN) {
		HOLD(counts_lock);

		traffic_drain(thread);
		return;
	}
	memcpy(machine.gprs, context->registers, sizeof(machine.gprs));
	recover_program_state(&machine, context);
	if (reason == REASON_SYSCALL)
		handle_syscall(thread, &machine);
	else if (reason == REASON_NATIVE)
		escape(thread, &machine);
	else if (process.policy->translated)
		go_on_timed(thread, &machine, reason);
	else
		go_on(thread, &machine, reason);
}
