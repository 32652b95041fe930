/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An instruction's FLOPs. The manual names its arithmetic by one rule: an optional v, the
 * operation, an optional order of operands such as 231, p or s for packed or scalar, and the
 * precision. So one short table covers SSE, AVX, FMA, FMA4 and AVX-512.
 */
#include <string.h>

#include "preload/common/base/macro.h"
#include "preload/decode/parts.h"

static const struct operation {
	const char *name;
	uint8_t per_lane;
	bool is_complex; /* a lane is a pair of numbers */
} operations[] = {
	/* clang-format off */
	{ "add", 1 }, { "sub", 1 }, { "mul", 1 }, { "div", 1 }, { "sqrt", 1 },
	{ "addsub", 1 }, { "hadd", 1 }, { "hsub", 1 },
	{ "fmadd", 2 }, { "fmsub", 2 }, { "fnmadd", 2 }, { "fnmsub", 2 },
	{ "fmaddsub", 2 }, { "fmsubadd", 2 },
	{ "4fmadd", 8 }, { "4fnmadd", 8 },
	{ "fmulc", 6, true }, { "fcmulc", 6, true }, { "fmaddc", 8, true }, { "fcmaddc", 8, true },
	/* clang-format on */
};

static bool is_named(const char *name, const char *text, size_t length)
{
	return strlen(name) == length && memcmp(name, text, length) == 0;
}

static const struct operation *find_operation(const char *text, size_t length)
{
	while (length > 0 && text[length - 1] >= '1' && text[length - 1] <= '3')
		length--;
	FOR_EACH(operation, operations, ARRAY_SIZE(operations))
		if (is_named(operation->name, text, length))
			return operation;
	return NULL;
}

static unsigned int vector_bits(const ZydisDecodedInstruction *info)
{
	return MAX(info->avx.vector_length, 128);
}

/* 0 for a scalar, and then 1, 2 and 3. */
static unsigned int width_index(unsigned int bits)
{
	return __builtin_ctz(bits / 64);
}

static struct flops by_name(const ZydisDecodedInstruction *info)
{
	const char *name = libzydis.MnemonicGetString(info->mnemonic);
	size_t length = strlen(name += name[0] == 'v');
	const struct operation *operation;
	unsigned int lane_bits, bits = vector_bits(info);
	struct flops flops = { .lanes = 1 };

	if (length < 5 || (name[length - 2] != 'p' && name[length - 2] != 's'))
		return (struct flops){ 0 };
	switch (name[length - 1]) {
	case 'h':
		flops.counter = COUNTER_HALF, lane_bits = 16;
		break;
	case 's':
		flops.counter = COUNTER_SINGLE, lane_bits = 32;
		break;
	case 'd':
		flops.counter = COUNTER_DOUBLE, lane_bits = 64;
		break;
	default:
		return (struct flops){ 0 };
	}
	operation = find_operation(name, length - 2);
	if (!operation)
		return (struct flops){ 0 };
	flops.per_lane = operation->per_lane;
	if (name[length - 2] == 'p') {
		flops.lanes = bits / (lane_bits << operation->is_complex);
		flops.counter += width_index(bits);
	}
	return flops;
}

/* In each 128 bits: the products that the immediate selects, and the additions between them. */
static struct flops dot_product(const ZydisDecodedInstruction *info, enum simulator_counter scalar,
				unsigned int selectors)
{
	unsigned int products = __builtin_popcount(info->raw.imm[0].value.u & selectors);

	return (struct flops){ products ? 2 * products - 1 : 0, vector_bits(info) / 128,
			       scalar + width_index(vector_bits(info)) };
}

struct flops decode_flops(const struct zydis_instruction *zydis)
{
	const ZydisDecodedInstruction *info = &zydis->info;

	switch (info->mnemonic) {
	/* clang-format off */
	case ZYDIS_MNEMONIC_FADD: case ZYDIS_MNEMONIC_FADDP: case ZYDIS_MNEMONIC_FIADD:
	case ZYDIS_MNEMONIC_FSUB: case ZYDIS_MNEMONIC_FSUBP: case ZYDIS_MNEMONIC_FISUB:
	case ZYDIS_MNEMONIC_FSUBR: case ZYDIS_MNEMONIC_FSUBRP: case ZYDIS_MNEMONIC_FISUBR:
	case ZYDIS_MNEMONIC_FMUL: case ZYDIS_MNEMONIC_FMULP: case ZYDIS_MNEMONIC_FIMUL:
	case ZYDIS_MNEMONIC_FDIV: case ZYDIS_MNEMONIC_FDIVP: case ZYDIS_MNEMONIC_FIDIV:
	case ZYDIS_MNEMONIC_FDIVR: case ZYDIS_MNEMONIC_FDIVRP: case ZYDIS_MNEMONIC_FIDIVR:
	case ZYDIS_MNEMONIC_FSQRT:
		/* clang-format on */
		return (struct flops){ 1, 1, COUNTER_DOUBLE };
	case ZYDIS_MNEMONIC_DPPS:
	case ZYDIS_MNEMONIC_VDPPS:
		return dot_product(info, COUNTER_SINGLE, 0xf0);
	case ZYDIS_MNEMONIC_DPPD:
	case ZYDIS_MNEMONIC_VDPPD:
		return dot_product(info, COUNTER_DOUBLE, 0x30);
	case ZYDIS_MNEMONIC_VDPBF16PS: /* two multiply-adds into each lane of 32 bits */
		return (struct flops){ 4, vector_bits(info) / 32,
				       COUNTER_HALF + width_index(vector_bits(info)) };
	default:
		return by_name(info);
	}
}
