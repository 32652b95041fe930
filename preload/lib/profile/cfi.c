/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/profile/cfi.h"

#include <string.h>

#include "preload/common/base/macro.h"

/* The first three keep an operand in their low six bits. */
enum call_frame_instruction {
	DW_CFA_advance_loc = 0x40,
	DW_CFA_offset = 0x80,
	DW_CFA_restore = 0xc0,
	DW_CFA_nop = 0x00,
	DW_CFA_advance_loc1 = 0x02,
	DW_CFA_advance_loc2 = 0x03,
	DW_CFA_advance_loc4 = 0x04,
	DW_CFA_offset_extended = 0x05,
	DW_CFA_restore_extended = 0x06,
	DW_CFA_remember_state = 0x0a,
	DW_CFA_restore_state = 0x0b,
	DW_CFA_def_cfa = 0x0c,
	DW_CFA_def_cfa_register = 0x0d,
	DW_CFA_def_cfa_offset = 0x0e,
	DW_CFA_def_cfa_expression = 0x0f,
	DW_CFA_expression = 0x10,
	DW_CFA_AARCH64_negate_ra_state = 0x2d,
	DW_CFA_GNU_args_size = 0x2e,
};

#define DW_OP_deref 0x06
#define DW_OP_breg0 0x70
/* The expression for the entries of x86-64's PLT is this long. */
#define PLT_EXPRESSION_BYTES 11

struct machine {
	struct cfi_bytes code;
	bool failed;
	uint64_t code_alignment_factor;
	uint64_t data_alignment_factor; /* negative, in two's complement */
	uint64_t return_register;
	uint64_t location;
	struct cfi_rule rule;
	struct cfi_rule initial;
	struct cfi_rule remembered[4];
	size_t depth;
};

static void skip(struct machine *machine, uint64_t size)
{
	machine->failed |= size > machine->code.size;
	size = MIN(size, machine->code.size);
	machine->code.data += size;
	machine->code.size -= size;
}

static uint32_t read_fixed(struct machine *machine, size_t size)
{
	uint32_t value = 0;

	memcpy(&value, machine->code.data, MIN(size, machine->code.size));
	skip(machine, size);
	return value;
}

static uint64_t read_leb128(struct machine *machine, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned int shift = 7; shift < 64; shift += 7) {
		uint64_t byte = read_fixed(machine, 1);

		value |= (byte & 0x7f) << (shift - 7);
		if (!(byte & 0x80))
			return is_signed && byte & 0x40 ? value | UINT64_MAX << shift : value;
	}
	machine->failed = true;
	return 0;
}

static void save_register(struct machine *machine, uint64_t number)
{
	int64_t slot = (int64_t)(read_leb128(machine, false) * machine->data_alignment_factor);

	if (number == machine->return_register)
		machine->rule.return_slot = slot;
	if (number == CFI_FRAME_POINTER)
		machine->rule.frame_pointer_slot = slot;
}

static void restore_register(struct machine *machine, uint64_t number)
{
	if (number == machine->return_register)
		machine->rule.return_slot = machine->initial.return_slot;
	if (number != CFI_FRAME_POINTER)
		return;
	machine->rule.frame_pointer_slot = machine->initial.frame_pointer_slot;
	machine->rule.frame_pointer_is_at_itself = false;
}

/* Compilers write two kinds: a register and an offset, at which the CFA is stored; and the PLT's.
 */
static void define_cfa_by_expression(struct machine *machine)
{
	uint64_t length = read_leb128(machine, false);
	struct machine operations = { { machine->code.data, MIN(length, machine->code.size) } };
	struct cfi_rule *rule = &machine->rule;

	skip(machine, length);
	rule->cfa_register = read_fixed(&operations, 1) - DW_OP_breg0;
	rule->cfa_offset = (int64_t)read_leb128(&operations, true);
	rule->cfa_is_stored = read_fixed(&operations, 1) == DW_OP_deref && !operations.code.size;
	machine->failed |= !rule->cfa_is_stored && length != PLT_EXPRESSION_BYTES;
}

static void save_register_by_expression(struct machine *machine)
{
	uint64_t number = read_leb128(machine, false), length = read_leb128(machine, false);

	if (number != CFI_FRAME_POINTER) {
		machine->failed |= number == machine->return_register;
		skip(machine, length);
		return;
	}
	machine->failed |= length != 2 || read_fixed(machine, 2) != DW_OP_breg0 + number;
	machine->rule.frame_pointer_is_at_itself = true;
}

static void step(struct machine *machine)
{
	uint8_t byte = read_fixed(machine, 1), operand = byte & 0x3f;

	switch (byte & 0xc0 ? byte & 0xc0 : byte) {
	case DW_CFA_advance_loc:
		machine->location += operand * machine->code_alignment_factor;
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		machine->location += read_fixed(machine, 1 << (byte - DW_CFA_advance_loc1)) *
				     machine->code_alignment_factor;
		break;
	case DW_CFA_offset:
	case DW_CFA_offset_extended:
		save_register(machine,
			      byte & DW_CFA_offset ? operand : read_leb128(machine, false));
		break;
	case DW_CFA_restore:
	case DW_CFA_restore_extended:
		restore_register(machine,
				 byte & DW_CFA_restore ? operand : read_leb128(machine, false));
		break;
	case DW_CFA_remember_state:
		machine->failed |= machine->depth == ARRAY_SIZE(machine->remembered);
		if (!machine->failed)
			machine->remembered[machine->depth++] = machine->rule;
		break;
	case DW_CFA_restore_state:
		machine->failed |= machine->depth == 0;
		if (!machine->failed)
			machine->rule = machine->remembered[--machine->depth];
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_register:
	case DW_CFA_def_cfa_offset:
		machine->rule.cfa_is_stored = false;
		if (byte != DW_CFA_def_cfa_offset)
			machine->rule.cfa_register = read_leb128(machine, false);
		if (byte != DW_CFA_def_cfa_register)
			machine->rule.cfa_offset = (int64_t)read_leb128(machine, false);
		break;
	case DW_CFA_def_cfa_expression:
		define_cfa_by_expression(machine);
		break;
	case DW_CFA_expression:
		save_register_by_expression(machine);
		break;
	case DW_CFA_GNU_args_size:
		read_leb128(machine, false);
		break;
	default:
		machine->failed |= byte != DW_CFA_nop && byte != DW_CFA_AARCH64_negate_ra_state;
	}
}

/* Returns whether the bytes hold the whole record. */
static bool enter_record(struct machine *machine, struct cfi_bytes record)
{
	size_t length;

	machine->code = record;
	length = read_fixed(machine, 4);
	if (length > machine->code.size)
		return false;
	machine->code.size = length;
	return true;
}

static void run_cie(struct machine *machine, struct cfi_bytes cie)
{
	bool whole = enter_record(machine, cie);

	skip(machine, 5); /* the id and the version */
	/* Only an augmentation string that starts with z gives the length of its data. */
	machine->failed |= !whole || read_fixed(machine, 1) != 'z';
	while (read_fixed(machine, 1))
		continue;
	machine->code_alignment_factor = read_leb128(machine, false);
	machine->data_alignment_factor = read_leb128(machine, true);
	machine->return_register = read_leb128(machine, false);
	skip(machine, read_leb128(machine, false));
	while (!machine->failed && machine->code.size > 0)
		step(machine);
	machine->initial = machine->rule;
}

bool cfi_find_rule(struct cfi_bytes cie, struct cfi_bytes fde, uint64_t offset,
		   struct cfi_rule *rule)
{
	struct machine machine = {};
	bool whole;

	run_cie(&machine, cie);
	whole = enter_record(&machine, fde);
	skip(&machine, sizeof(struct fde_header) - 4);
	skip(&machine, read_leb128(&machine, false));
	while (!machine.failed && machine.code.size > 0 && machine.location <= offset)
		step(&machine);
	*rule = machine.rule;
	return !machine.failed && (whole || machine.location > offset);
}
