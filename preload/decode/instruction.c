/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/base/macro.h"
#include "preload/decode/parts.h"

#define FLAG_AF 0x10

enum gpr gpr_of(ZydisRegister reg)
{
	ZydisRegister whole = libzydis.RegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);

	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return GPR_NONE;
	return (enum gpr)(whole - ZYDIS_REGISTER_RAX);
}

static unsigned int gpr_bit_of(ZydisRegister reg)
{
	enum gpr gpr = gpr_of(reg);

	return gpr == GPR_NONE ? 0 : GPR_BIT(gpr);
}

static bool is_opaque(const ZydisDecodedInstruction *info)
{
	switch (info->meta.category) {
	case ZYDIS_CATEGORY_AMX_TILE:
	case ZYDIS_CATEGORY_INTERRUPT:
	case ZYDIS_CATEGORY_IO:
	case ZYDIS_CATEGORY_IOSTRINGOP:
	case ZYDIS_CATEGORY_SGX:
	case ZYDIS_CATEGORY_SYSRET:
	case ZYDIS_CATEGORY_UINTR:
	case ZYDIS_CATEGORY_VTX:
		return true;
	default:
		break;
	}
	switch (info->mnemonic) {
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_RDGSBASE:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_WRGSBASE:
		return true;
	default:
		/* Those of Knights Corner overlap encodings that later processors have taken. */
		return info->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS ||
		       info->encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX ||
		       info->meta.isa_ext == ZYDIS_ISA_EXT_KNC;
	}
}

static enum flow flow_of_transfer(const struct zydis_instruction *zydis)
{
	const ZydisDecodedInstruction *info = &zydis->info;
	bool is_direct = zydis->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	/* AMD and Intel differ on what this prefix does here, unless REX.W overrides it. */
	bool has_doubtful_size =
		info->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE && !info->raw.rex.W;

	if (info->mnemonic == ZYDIS_MNEMONIC_SYSCALL)
		return info->length == 2 ? FLOW_SYSCALL : FLOW_OPAQUE;
	if (info->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR || has_doubtful_size ||
	    (!is_direct && info->address_width != 64))
		return FLOW_OPAQUE;
	switch (info->mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return is_direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_CALL:
		return is_direct ? FLOW_CALL : FLOW_INDIRECT_CALL;
	case ZYDIS_MNEMONIC_RET:
		return is_direct ? FLOW_OPAQUE : FLOW_RETURN;
	default:
		if (info->meta.category != ZYDIS_CATEGORY_COND_BR ||
		    info->meta.isa_ext == ZYDIS_ISA_EXT_RTM)
			return FLOW_OPAQUE;
		return (info->opcode & 0xfc) == 0xe0 ? FLOW_RCX_BRANCH : FLOW_BRANCH;
	}
}

static bool is_high_byte(ZydisRegister reg)
{
	return reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH;
}

static void note_register(struct decoded *decoded, const struct zydis_instruction *zydis,
			  const ZydisDecodedOperand *operand)
{
	ZydisRegister reg = operand->reg.value;

	decoded->gprs_used |= gpr_bit_of(reg);
	decoded->rip.forbids_rex |= is_high_byte(reg);
	if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
		return;
	decoded->gprs_written |= gpr_bit_of(reg);
	if (reg >= ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7)
		decoded->opmasks_written |= 1U << (reg - ZYDIS_REGISTER_K0);
	else if (reg == ZYDIS_REGISTER_RIP && decoded->flow == FLOW_NEXT)
		decoded->flow = flow_of_transfer(zydis);
	else if (reg == ZYDIS_REGISTER_GS)
		decoded->flow = FLOW_OPAQUE;
}

static uint8_t find_prefix(const ZydisDecodedInstruction *info)
{
	switch (info->encoding) {
	case ZYDIS_INSTRUCTION_ENCODING_VEX:
		return info->raw.vex.offset;
	case ZYDIS_INSTRUCTION_ENCODING_XOP:
		return info->raw.xop.offset;
	case ZYDIS_INSTRUCTION_ENCODING_EVEX:
		return info->raw.evex.offset;
	default:
		return info->attributes & ZYDIS_ATTRIB_HAS_REX ? info->raw.rex.offset
							       : info->raw.prefix_count;
	}
}

static void note_memory(struct decoded *decoded, const ZydisDecodedInstruction *info,
			const ZydisDecodedOperand *operand, uint64_t next_pc)
{
	decoded->gprs_used |= gpr_bit_of(operand->mem.base) | gpr_bit_of(operand->mem.index);
	/* Zydis does not say of every string instruction that it advances its pointers. */
	if (info->meta.category == ZYDIS_CATEGORY_STRINGOP)
		decoded->gprs_written |= gpr_bit_of(operand->mem.base);
	if (operand->mem.base == ZYDIS_REGISTER_EIP)
		decoded->flow = FLOW_OPAQUE;
	if (operand->mem.base != ZYDIS_REGISTER_RIP)
		return;
	decoded->target = next_pc + operand->mem.disp.value;
	decoded->rip.modrm_at = info->raw.modrm.offset;
	decoded->rip.prefix_at = find_prefix(info);
}

/* A count of 0 leaves the flags as they were, and the kernel puts them back. */
static bool may_keep_flags(const struct zydis_instruction *zydis)
{
	const ZydisDecodedInstruction *info = &zydis->info;

	if (info->meta.category == ZYDIS_CATEGORY_SHIFT ||
	    info->meta.category == ZYDIS_CATEGORY_ROTATE)
		return info->raw.imm[0].size == 0 || (info->raw.imm[0].value.u & 31) == 0;
	return info->meta.category == ZYDIS_CATEGORY_STRINGOP ||
	       info->mnemonic == ZYDIS_MNEMONIC_SYSCALL;
}

/*
 * A flag that the manual calls undefined may in fact be kept, so it does not count as killed. The
 * exception is AF after "and", "test" and their like, which all processors clear.
 */
static void note_flags(struct decoded *decoded, const struct zydis_instruction *zydis)
{
	const ZydisAccessedFlags *flags = zydis->info.cpu_flags;

	if (!flags)
		return;
	decoded->flags_read = flags->tested & STATUS_FLAGS;
	if (may_keep_flags(zydis))
		return;
	decoded->flags_killed = (flags->modified | flags->set_0 | flags->set_1) & STATUS_FLAGS;
	if (zydis->info.meta.category == ZYDIS_CATEGORY_LOGICAL)
		decoded->flags_killed |= flags->undefined & FLAG_AF;
}

static int32_t increment_of(const struct zydis_instruction *zydis)
{
	const ZydisDecodedOperand *target = &zydis->operands[0], *amount = &zydis->operands[1];
	ZydisMnemonic mnemonic = zydis->info.mnemonic;

	if (!zydis->info.operand_count || target->type != ZYDIS_OPERAND_TYPE_REGISTER ||
	    target->size != 64)
		return 0;
	if (mnemonic == ZYDIS_MNEMONIC_INC || mnemonic == ZYDIS_MNEMONIC_DEC)
		return mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1;
	if ((mnemonic != ZYDIS_MNEMONIC_ADD && mnemonic != ZYDIS_MNEMONIC_SUB) ||
	    amount->type != ZYDIS_OPERAND_TYPE_IMMEDIATE || amount->imm.value.s == INT32_MIN)
		return 0;
	return (int32_t)(mnemonic == ZYDIS_MNEMONIC_ADD ? amount->imm.value.s
							: -amount->imm.value.s);
}

bool decode_keeping(struct decoded *decoded, struct zydis_instruction *zydis, const uint8_t *code,
		    size_t size, uint64_t pc)
{
	const ZydisDecodedInstruction *info = &zydis->info;
	ZydisDecoder decoder;

	libzydis.DecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	/* Processors without MPX take its instructions for NOPs, whatever their operands. */
	libzydis.DecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
	if (!ZYAN_SUCCESS(libzydis.DecoderDecodeFull(&decoder, code, size, &zydis->info,
						     zydis->operands)))
		return false;

	*decoded = (struct decoded){ .length = info->length,
				     .flow = is_opaque(info) ? FLOW_OPAQUE : FLOW_NEXT,
				     .condition = info->opcode & 0xf,
				     .target_gpr = GPR_NONE };
	FOR_EACH(operand, zydis->operands, info->operand_count) {
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
			note_register(decoded, zydis, operand);
		else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			note_memory(decoded, info, operand, pc + info->length);
		else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative)
			decoded->target = pc + info->length + operand->imm.value.s;
	}
	if (info->operand_count && zydis->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
		decoded->target_gpr = gpr_of(zydis->operands[0].reg.value);
	if (info->avx.mask.reg > ZYDIS_REGISTER_K0 && info->avx.mask.reg <= ZYDIS_REGISTER_K7) {
		decoded->mask_kind = MASK_OPMASK;
		decoded->mask_register = info->avx.mask.reg - ZYDIS_REGISTER_K0;
	}
	if (decoded->flow == FLOW_OPAQUE)
		return true;
	note_flags(decoded, zydis);
	decoded->increment = increment_of(zydis);
	decoded->flops = decode_flops(zydis);
	decode_accesses(decoded, zydis);
	return true;
}

bool decode(struct decoded *decoded, const uint8_t *code, size_t size, uint64_t pc)
{
	struct zydis_instruction zydis;

	return decode_keeping(decoded, &zydis, code, size, pc);
}
