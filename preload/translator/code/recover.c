/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/translator/code/recover.h"

#include "preload/translator/code/routines.h"

#define CHECK_OFFSET(member, offset) _Static_assert(CONTEXT_AT(member) == (offset), #offset)
CHECK_OFFSET(registers, CONTEXT_REGISTERS);
CHECK_OFFSET(origin, CONTEXT_ORIGIN);
CHECK_OFFSET(target, CONTEXT_TARGET);
CHECK_OFFSET(r11, CONTEXT_R11);
CHECK_OFFSET(rax, CONTEXT_RAX);
CHECK_OFFSET(self, CONTEXT_SELF);
CHECK_OFFSET(stack, CONTEXT_STACK);
CHECK_OFFSET(xsave_area, CONTEXT_XSAVE_AREA);
CHECK_OFFSET(xsave_mask, CONTEXT_XSAVE_MASK);
CHECK_OFFSET(signal_mask, CONTEXT_SIGNAL_MASK);
CHECK_OFFSET(is_inside, CONTEXT_IS_INSIDE);
CHECK_OFFSET(landings, CONTEXT_LANDINGS);
CHECK_OFFSET(record_rcx, CONTEXT_RECORD_RCX);
CHECK_OFFSET(record_rax, CONTEXT_RECORD_RAX);
CHECK_OFFSET(address, CONTEXT_ADDRESS);
CHECK_OFFSET(mask, CONTEXT_MASK);
CHECK_OFFSET(head, CONTEXT_HEAD);
CHECK_OFFSET(tail, CONTEXT_TAIL);
CHECK_OFFSET(records, CONTEXT_RECORDS);
CHECK_OFFSET(predicted, CONTEXT_PREDICTED);

#define FLAG_OF_SHIFT 11

static bool is_between(uintptr_t address, const uint8_t *start, const uint8_t *end)
{
	return address >= (uintptr_t)start && address < (uintptr_t)end;
}

bool is_translated(uintptr_t address)
{
	return is_between(address, gate, routines_end) || code_cache_mark_at(address);
}

/* The gate and record_access have no marks of their own. This takes the state back to their origin.
 */
static void return_to_origin(struct machine *machine, const struct context *context)
{
	uint64_t pc = machine->pc;

	if (is_between(pc, gate_saved, gate_end))
		for (int gpr = 0; gpr < GPR_COUNT; gpr++)
			machine->gprs[gpr] = ((const volatile uint64_t *)context->registers)[gpr];
	if (is_between(pc, record_access_borrowing, record_access_end))
		machine->gprs[GPR_RCX] = context->record_rcx;
	if (is_between(pc, record_access_borrowing_both, record_access_end))
		machine->gprs[GPR_RAX] = context->record_rax;

	if (is_between(pc, gate_saving, gate_end))
		machine->pc = (uintptr_t)context->origin;
	else if (is_between(pc, gate, record_access_end))
		machine->pc = machine->gprs[GPR_R11];
}

static struct mark mark_at(uintptr_t address)
{
	const struct routine_mark *routine = routine_marks;

	if (!is_between(address, routines_start, routines_end))
		return *code_cache_mark_at(address);
	while (address >= (uintptr_t)routine[1].code)
		routine++;
	return (struct mark){ .pc = routine->pc, .state = routine->state };
}

/* They were saved by lahf and seto. */
static uint64_t with_saved_flags(uint64_t flags, uint64_t saved)
{
	return (flags & ~STATUS_FLAGS) | (saved >> 8 & 0xff & STATUS_FLAGS) |
	       (saved & 1) << FLAG_OF_SHIFT;
}

void recover_program_state(struct machine *machine, struct context *context)
{
	uint64_t *gprs = machine->gprs;
	struct mark mark;

	return_to_origin(machine, context);
	mark = mark_at(machine->pc);
	machine->pc = mark.pc;
	if (mark.state & STATE_PC_IN_R11)
		machine->pc = gprs[GPR_R11];
	if (mark.state & STATE_PC_IN_TARGET)
		machine->pc = context->target;
	if (!(mark.state & STATE_R11_IS_LIVE))
		gprs[GPR_R11] = context->r11;
	if (mark.state & STATE_RCX_SPILLED)
		gprs[GPR_RCX] = context->rcx;
	if (mark.state & STATE_AFTER_SYSCALL)
		gprs[GPR_RCX] = mark.pc;
	if (mark.state & STATE_RAX_SPILLED)
		gprs[GPR_RAX] = context->rax;
	if (mark.state & STATE_FLAGS_SAVED)
		machine->flags = with_saved_flags(machine->flags, context->flags);
	if (mark.state & STATE_EXTRA_WORD)
		gprs[GPR_RSP] += sizeof(uint64_t);
	if (mark.borrowed)
		gprs[mark.borrowed] = context->borrowed;
	if (mark.loop_register) {
		context->counters[mark.loop_counter] = gprs[mark.loop_register];
		gprs[mark.loop_register] = context->loop_register;
	} else if (mark.loop_counter) {
		context->counters[mark.loop_counter] +=
			gprs[code_cache.counters[mark.loop_counter].induction];
	}
}

void resume_at_entry(struct context *context, const struct machine *machine,
		     const struct mark *entry)
{
	for (int gpr = 0; gpr < GPR_COUNT; gpr++)
		context->registers[gpr] = machine->gprs[gpr];
	context->r11 = machine->gprs[GPR_R11];
	if (entry->loop_register) {
		context->loop_register = machine->gprs[entry->loop_register];
		context->registers[entry->loop_register] = context->counters[entry->loop_counter];
	} else if (entry->loop_counter) {
		context->counters[entry->loop_counter] -=
			machine->gprs[code_cache.counters[entry->loop_counter].induction];
	}
	context->origin = code_of(entry);
}
