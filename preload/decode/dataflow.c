/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/decode/dataflow.h"

#include <string.h>

#include "preload/common/base/macro.h"
#include "preload/decode/parts.h"

static register_set set_of(ZydisRegister reg)
{
	ZydisRegister whole = libzydis.RegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);

	if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
		return UINT64_C(1) << (GPR_COUNT + whole - ZYDIS_REGISTER_ZMM0);
	return gpr_of(reg) == GPR_NONE ? 0 : GPR_BIT(gpr_of(reg));
}

/* By how the name begins, without its v. The first that matches holds. */
static enum operation operation_by_name(const char *name, bool has_flops)
{
	static const struct {
		const char *start;
		bool needs_flops;
		enum operation operation;
	} names[] = {
		/* clang-format off */
		{ "fmul", true, OPERATION_FLOAT_MULTIPLY }, { "mul", true, OPERATION_FLOAT_MULTIPLY },
		{ "fm", true, OPERATION_FLOAT_FMA }, { "fnm", true, OPERATION_FLOAT_FMA },
		{ "fdiv", true, OPERATION_FLOAT_DIVIDE }, { "div", true, OPERATION_FLOAT_DIVIDE },
		{ "fsqrt", true, OPERATION_FLOAT_ROOT }, { "sqrt", true, OPERATION_FLOAT_ROOT },
		{ "", true, OPERATION_FLOAT_ADD },
		{ "min", false, OPERATION_FLOAT_ADD }, { "max", false, OPERATION_FLOAT_ADD },
		{ "mov", false, OPERATION_MOVE }, { "cdqe", false, OPERATION_MOVE },
		{ "cvt", false, OPERATION_MOVE }, { "broadcast", false, OPERATION_MOVE },
		{ "unpck", false, OPERATION_MOVE }, { "shuf", false, OPERATION_MOVE },
		{ "extract", false, OPERATION_MOVE }, { "insert", false, OPERATION_MOVE },
		{ "perm", false, OPERATION_MOVE }, { "blend", false, OPERATION_MOVE },
		/* clang-format on */
	};

	FOR_EACH(row, names, ARRAY_SIZE(names))
		if (row->needs_flops == has_flops && !strncmp(name, row->start, strlen(row->start)))
			return row->operation;
	return OPERATION_OTHER;
}

static enum operation operation_of(const ZydisDecodedInstruction *info, bool has_flops)
{
	const char *name = libzydis.MnemonicGetString(info->mnemonic);

	if (info->attributes & ZYDIS_ATTRIB_HAS_LOCK)
		return OPERATION_ATOMIC;
	switch (info->mnemonic) {
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_INC:
		return OPERATION_ADD;
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_DEC:
		return OPERATION_SUBTRACT;
	case ZYDIS_MNEMONIC_IMUL:
		return info->operand_count_visible > 1 ? OPERATION_MULTIPLY : OPERATION_OTHER;
	case ZYDIS_MNEMONIC_SHL:
		return OPERATION_SHIFT_LEFT;
	case ZYDIS_MNEMONIC_LEA:
		return OPERATION_ADDRESS;
	case ZYDIS_MNEMONIC_DIV:
	case ZYDIS_MNEMONIC_IDIV:
		return OPERATION_DIVIDE;
	default:
		return operation_by_name(name + (name[0] == 'v'), has_flops);
	}
}

static register_set set_of_operand(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? set_of(operand->reg.value) : 0;
}

static void note_operand(struct dataflow *dataflow, const ZydisDecodedOperand *operand)
{
	register_set set = set_of_operand(operand);
	bool is_read = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
	bool is_written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

	dataflow->reads |= is_read ? set : 0;
	dataflow->writes |= is_written ? set : 0;
	if (set & ALL_GPRS) {
		if (is_written && dataflow->destination == GPR_NONE)
			dataflow->destination = gpr_of(operand->reg.value);
		else if (is_read)
			dataflow->source = gpr_of(operand->reg.value);
	} else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		dataflow->has_immediate = true;
		dataflow->immediate = operand->imm.value.s;
	} else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		dataflow->loads |= is_read;
		dataflow->address =
			(struct address){ operand->mem.disp.value, gpr_of(operand->mem.base),
					  gpr_of(operand->mem.index), operand->mem.scale };
	}
}

/* The digits in an FMA's name are its operands: two that are multiplied, and one that is added. */
static register_set find_addend(const struct zydis_instruction *zydis, int last)
{
	const char *order = strpbrk(libzydis.MnemonicGetString(zydis->info.mnemonic), "123");

	if (!order || order[2] == '2')
		return set_of_operand(&zydis->operands[order ? last - 1 : last]);
	return set_of_operand(&zydis->operands[order[2] == '1' ? 0 : last]);
}

/* Some instructions name a register whose value does not matter. */
static void drop_false_reads(struct dataflow *dataflow, const struct zydis_instruction *zydis,
			     int last)
{
	const char *name = libzydis.MnemonicGetString(zydis->info.mnemonic);
	register_set input = set_of_operand(&zydis->operands[last]);

	if (strstr(name, "cvt") || dataflow->operation == OPERATION_FLOAT_ROOT)
		dataflow->reads = input;
	if (strstr(name, "xor") && last > 0 && input &&
	    input == set_of_operand(&zydis->operands[last - 1])) {
		dataflow->operation = OPERATION_MOVE;
		dataflow->reads = 0;
		dataflow->source = GPR_NONE;
		dataflow->has_immediate = true;
	}
}

bool decode_with_dataflow(struct decoded *decoded, struct dataflow *dataflow, const uint8_t *code,
			  size_t size, uint64_t pc)
{
	struct zydis_instruction zydis;
	const ZydisDecodedInstruction *info = &zydis.info;
	int last;

	if (!decode_keeping(decoded, &zydis, code, size, pc))
		return false;
	*dataflow = (struct dataflow){
		.operation = operation_of(info, decoded->flops.per_lane > 0),
		.is_legacy_sse = info->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY,
		.destination = GPR_NONE,
		.source = GPR_NONE,
		.immediate = info->mnemonic == ZYDIS_MNEMONIC_INC ||
			     info->mnemonic == ZYDIS_MNEMONIC_DEC,
	};
	dataflow->has_immediate = dataflow->immediate;
	if (info->mnemonic == ZYDIS_MNEMONIC_NOP)
		return true;
	FOR_EACH(operand, zydis.operands, info->operand_count)
		note_operand(dataflow, operand);
	last = MAX(info->operand_count_visible, 1) - 1;
	if (dataflow->operation == OPERATION_ADDRESS)
		dataflow->reads =
			set_of(zydis.operands[1].mem.base) | set_of(zydis.operands[1].mem.index);
	else if (dataflow->operation == OPERATION_FLOAT_FMA)
		dataflow->addend = find_addend(&zydis, last);
	else if (dataflow->operation == OPERATION_FLOAT_DIVIDE ||
		 dataflow->operation == OPERATION_DIVIDE)
		dataflow->divisor = set_of_operand(&zydis.operands[last]);
	if (info->operand_count_visible)
		drop_false_reads(dataflow, &zydis, last);
	return true;
}
