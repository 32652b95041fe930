/* SPDX-License-Identifier: BSD-3-Clause */
/* An instruction's accesses to memory. */
#include "preload/common/base/macro.h"
#include "preload/decode/parts.h"

#define REPEATS (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)

static bool moves_no_data(const ZydisDecodedInstruction *info)
{
	switch (info->meta.category) {
	case ZYDIS_CATEGORY_CLDEMOTE:
	case ZYDIS_CATEGORY_CLFLUSHOPT:
	case ZYDIS_CATEGORY_CLWB:
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_PREFETCH:
	case ZYDIS_CATEGORY_PREFETCHWT1:
	case ZYDIS_CATEGORY_WIDENOP:
		return true;
	default:
		return info->mnemonic == ZYDIS_MNEMONIC_CLFLUSH ||
		       info->meta.isa_set == ZYDIS_ISA_SET_AVX512PF_512;
	}
}

static bool is_non_temporal(ZydisMnemonic mnemonic)
{
	switch (mnemonic) {
	/* clang-format off */
	case ZYDIS_MNEMONIC_MOVNTDQ: case ZYDIS_MNEMONIC_MOVNTPD: case ZYDIS_MNEMONIC_MOVNTPS:
	case ZYDIS_MNEMONIC_VMOVNTDQ: case ZYDIS_MNEMONIC_VMOVNTPD: case ZYDIS_MNEMONIC_VMOVNTPS:
	case ZYDIS_MNEMONIC_MOVNTI: case ZYDIS_MNEMONIC_MOVNTQ:
	case ZYDIS_MNEMONIC_MOVNTSD: case ZYDIS_MNEMONIC_MOVNTSS:
	case ZYDIS_MNEMONIC_MOVDIRI: case ZYDIS_MNEMONIC_MOVDIR64B:
		/* clang-format on */
		return true;
	default:
		return false;
	}
}

static unsigned int register_bytes(ZydisRegister reg)
{
	return libzydis.RegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, reg) / 8;
}

static void mask_by_signs(struct decoded *decoded, const ZydisDecodedOperand *mask)
{
	decoded->mask_kind = MASK_SIGNS;
	decoded->mask_register = libzydis.RegisterGetId(mask->reg.value);
}

/* In all of their encodings, the opcode's lowest bit gives the size of an index, and W an
 * element's. */
static void shape_gather(struct decoded *decoded, struct memory_access *access,
			 const struct zydis_instruction *zydis, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedInstruction *info = &zydis->info;
	bool is_evex = info->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;

	access->shape = SHAPE_GATHERED;
	access->address.index = libzydis.RegisterGetId(operand->mem.index);
	access->index_size = info->opcode & 1 ? 8 : 4;
	access->size = (is_evex ? info->raw.evex.W : info->raw.vex.W) ? 8 : 4;
	access->lanes = info->avx.vector_length / 8 / MAX(access->size, access->index_size);
	if (!is_evex)
		mask_by_signs(decoded, &zydis->operands[2]);
}

static void shape_elements(struct memory_access *access, enum access_shape shape,
			   unsigned int element_size)
{
	access->shape = shape;
	access->lanes = access->size / element_size;
	access->size = element_size;
}

/*
 * An opmask keeps elements from being touched only where the manual says that it suppresses faults.
 * A permutation reads all of its operand, and a broadcast reads one element for all lanes.
 */
static bool mask_selects_elements(const ZydisDecodedInstruction *info)
{
	switch (info->meta.exception_class) {
	/* clang-format off */
	case ZYDIS_EXCEPTION_CLASS_E1: case ZYDIS_EXCEPTION_CLASS_E2: case ZYDIS_EXCEPTION_CLASS_E3:
	case ZYDIS_EXCEPTION_CLASS_E4: case ZYDIS_EXCEPTION_CLASS_E5: case ZYDIS_EXCEPTION_CLASS_E6:
	case ZYDIS_EXCEPTION_CLASS_E10: case ZYDIS_EXCEPTION_CLASS_E11:
		/* clang-format on */
		return info->avx.broadcast.mode == ZYDIS_BROADCAST_MODE_INVALID;
	default:
		return false;
	}
}

static void shape_under_opmask(struct memory_access *access, const struct zydis_instruction *zydis,
			       const ZydisDecodedOperand *operand)
{
	const ZydisDecodedInstruction *info = &zydis->info;
	bool is_packed = info->meta.category == ZYDIS_CATEGORY_COMPRESS ||
			 info->meta.category == ZYDIS_CATEGORY_EXPAND;

	if (operand->element_size >= 8 && (is_packed || mask_selects_elements(info)))
		shape_elements(access, is_packed ? SHAPE_COMPRESSED : SHAPE_MASKED,
			       operand->element_size / 8);
}

static void shape_masked_move(struct decoded *decoded, struct memory_access *access,
			      const struct zydis_instruction *zydis, unsigned int element_size)
{
	mask_by_signs(decoded, &zydis->operands[1]);
	access->size = register_bytes(zydis->operands[1].reg.value);
	shape_elements(access, SHAPE_MASKED, element_size);
}

static void find_shape(struct decoded *decoded, struct memory_access *access,
		       const struct zydis_instruction *zydis, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedInstruction *info = &zydis->info;
	ZydisMnemonic mnemonic = info->mnemonic;

	if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
		shape_gather(decoded, access, zydis, operand);
	else if (decoded->mask_kind == MASK_OPMASK)
		shape_under_opmask(access, zydis, operand);
	else if (mnemonic == ZYDIS_MNEMONIC_VMASKMOVPS || mnemonic == ZYDIS_MNEMONIC_VPMASKMOVD)
		shape_masked_move(decoded, access, zydis, 4);
	else if (mnemonic == ZYDIS_MNEMONIC_VMASKMOVPD || mnemonic == ZYDIS_MNEMONIC_VPMASKMOVQ)
		shape_masked_move(decoded, access, zydis, 8);
	/* A repeated comparison may stop anywhere, so only its first element is certain. */
	else if (info->meta.category == ZYDIS_CATEGORY_STRINGOP && info->attributes & REPEATS &&
		 !(info->attributes & ZYDIS_ATTRIB_ACCEPTS_REPE))
		access->shape = SHAPE_REPEATED;
}

static bool is_access(const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->size < 8 ||
	    operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN || operand->mem.type == ZYDIS_MEMOP_TYPE_MIB)
		return false;
	return operand->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN ||
	       operand->mem.base == ZYDIS_REGISTER_RSI || operand->mem.base == ZYDIS_REGISTER_RDI;
}

static struct address address_of(const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;

	return (struct address){
		.displacement = memory->base == ZYDIS_REGISTER_RIP ? (int64_t)decoded->target
								   : memory->disp.value,
		.base = gpr_of(memory->base),
		.index = gpr_of(memory->index),
		.scale = MAX(memory->scale, 1),
		.is_absolute = gpr_of(memory->base) == GPR_NONE && !memory->index,
		.is_in_fs = memory->segment == ZYDIS_REGISTER_FS,
	};
}

void decode_accesses(struct decoded *decoded, const struct zydis_instruction *zydis)
{
	const ZydisDecodedInstruction *info = &zydis->info;

	if (moves_no_data(info) || info->address_width != 64)
		return;
	FOR_EACH(operand, zydis->operands, info->operand_count) {
		struct memory_access *access = &decoded->accesses[decoded->access_count];

		if (!is_access(operand) || decoded->access_count == ARRAY_SIZE(decoded->accesses))
			continue;
		*access = (struct memory_access){ address_of(decoded, operand), ACCESS_READ,
						  SHAPE_WHOLE, operand->size / 8 };
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			access->kind =
				is_non_temporal(info->mnemonic) ? ACCESS_STREAM : ACCESS_WRITE;
		find_shape(decoded, access, zydis, operand);
		decoded->access_count++;
	}
}
