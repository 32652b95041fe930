/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/profile/cfi.h"

#include <string.h>

#include "preload/common/base/macro.h"

/* The first three keep an operand in their low six bits. */
enum operation {
	ADVANCE = 0x40,
	OFFSET = 0x80,
	RESTORE = 0xc0,
	NOP = 0x00,
	ADVANCE_1 = 0x02,
	ADVANCE_2 = 0x03,
	ADVANCE_4 = 0x04,
	OFFSET_EXTENDED = 0x05,
	RESTORE_EXTENDED = 0x06,
	REMEMBER_STATE = 0x0a,
	RESTORE_STATE = 0x0b,
	DEFINE_BASE = 0x0c,
	DEFINE_BASE_REGISTER = 0x0d,
	DEFINE_BASE_OFFSET = 0x0e,
	NEGATE_RETURN_STATE = 0x2d,
	ARGUMENTS_SIZE = 0x2e,
};

struct machine {
	struct cfi_bytes code;
	bool failed;
	uint64_t code_factor;
	uint64_t data_factor; /* negative, in two's complement */
	uint64_t return_register;
	uint64_t position;
	struct frame_rule rule;
	struct frame_rule initial;
	struct frame_rule remembered[4];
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

static uint64_t read_number(struct machine *machine, bool is_signed)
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
	int64_t slot = (int64_t)(read_number(machine, false) * machine->data_factor);

	if (number == machine->return_register)
		machine->rule.return_slot = slot;
	if (number == CFI_FRAME_POINTER)
		machine->rule.frame_pointer_slot = slot;
}

static void restore_register(struct machine *machine, uint64_t number)
{
	if (number == machine->return_register)
		machine->rule.return_slot = machine->initial.return_slot;
	if (number == CFI_FRAME_POINTER)
		machine->rule.frame_pointer_slot = machine->initial.frame_pointer_slot;
}

static void step(struct machine *machine)
{
	uint8_t byte = read_fixed(machine, 1), operand = byte & 0x3f;

	switch (byte & 0xc0 ? byte & 0xc0 : byte) {
	case ADVANCE:
		machine->position += operand * machine->code_factor;
		break;
	case ADVANCE_1:
	case ADVANCE_2:
	case ADVANCE_4:
		machine->position +=
			read_fixed(machine, 1 << (byte - ADVANCE_1)) * machine->code_factor;
		break;
	case OFFSET:
	case OFFSET_EXTENDED:
		save_register(machine, byte & OFFSET ? operand : read_number(machine, false));
		break;
	case RESTORE:
	case RESTORE_EXTENDED:
		restore_register(machine, byte & RESTORE ? operand : read_number(machine, false));
		break;
	case REMEMBER_STATE:
		machine->failed |= machine->depth == ARRAY_SIZE(machine->remembered);
		if (!machine->failed)
			machine->remembered[machine->depth++] = machine->rule;
		break;
	case RESTORE_STATE:
		machine->failed |= machine->depth == 0;
		if (!machine->failed)
			machine->rule = machine->remembered[--machine->depth];
		break;
	case DEFINE_BASE:
	case DEFINE_BASE_REGISTER:
	case DEFINE_BASE_OFFSET:
		if (byte != DEFINE_BASE_OFFSET)
			machine->rule.base_register = read_number(machine, false);
		if (byte != DEFINE_BASE_REGISTER)
			machine->rule.base_offset = (int64_t)read_number(machine, false);
		break;
	case ARGUMENTS_SIZE:
		read_number(machine, false);
		break;
	default:
		machine->failed |= byte != NOP && byte != NEGATE_RETURN_STATE;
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

static void run_common_part(struct machine *machine, struct cfi_bytes common)
{
	bool whole = enter_record(machine, common);

	skip(machine, 5); /* the id and the version */
	/* Only the letter z gives the lengths by which the augmentations can be skipped. */
	machine->failed |= !whole || read_fixed(machine, 1) != 'z';
	while (read_fixed(machine, 1))
		continue;
	machine->code_factor = read_number(machine, false);
	machine->data_factor = read_number(machine, true);
	machine->return_register = read_number(machine, false);
	skip(machine, read_number(machine, false));
	while (!machine->failed && machine->code.size > 0)
		step(machine);
	machine->initial = machine->rule;
}

bool cfi_find_rule(struct cfi_bytes common, struct cfi_bytes description, uint64_t offset,
		   struct frame_rule *rule)
{
	struct machine machine = {};
	bool whole;

	run_common_part(&machine, common);
	whole = enter_record(&machine, description);
	skip(&machine, sizeof(struct cfi_description) - 4);
	skip(&machine, read_number(&machine, false));
	while (!machine.failed && machine.code.size > 0 && machine.position <= offset)
		step(&machine);
	*rule = machine.rule;
	return !machine.failed && (whole || machine.position > offset);
}
