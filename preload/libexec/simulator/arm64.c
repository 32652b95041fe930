/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "preload/libexec/simulator/instruction.h"

/* Where an encoding keeps its precision. */
enum format {
	FORMAT_TYPE,  /* bits 23:22 are 0 for single, 1 for double, 3 for half */
	FORMAT_SIZE,  /* bit 22 is 0 for single, 1 for double */
	FORMAT_SIZES, /* bits 23:22 are 1 for half, 2 for single, 3 for double */
	FORMAT_HALF,
};

struct pattern {
	uint32_t mask;
	uint32_t value;
	enum format format;
	bool vector; /* of 128 bits if bit 30 is set, else of 64 */
	unsigned int per_lane;
};

static const struct pattern patterns[] = {
	{ 0xff20cc00, 0x1e200800, FORMAT_TYPE, false, 1 }, /* fmul, fdiv, fadd, fsub */
	{ 0xff20fc00, 0x1e208800, FORMAT_TYPE, false, 1 }, /* fnmul */
	{ 0xff3ffc00, 0x1e21c000, FORMAT_TYPE, false, 1 }, /* fsqrt */
	{ 0xff000000, 0x1f000000, FORMAT_TYPE, false, 2 }, /* fmadd, fmsub, fnmadd, fnmsub */

	{ 0xffa0fc00, 0x7ea0d400, FORMAT_SIZE, false, 1 }, /* fabd */
	{ 0xffbffc00, 0x7e30d800, FORMAT_SIZE, false, 1 }, /* faddp */
	{ 0xffa0fc00, 0x5e20dc00, FORMAT_SIZE, false, 1 }, /* fmulx */
	{ 0xff20fc00, 0x5e20fc00, FORMAT_SIZE, false, 2 }, /* frecps, frsqrts */
	{ 0xff80b400, 0x5f801000, FORMAT_SIZE, false, 2 }, /* fmla, fmls by element */
	{ 0xdf80f400, 0x5f809000, FORMAT_SIZE, false, 1 }, /* fmul, fmulx by element */

	{ 0x9f20fc00, 0x0e20d400, FORMAT_SIZE, true, 1 }, /* fadd, fsub, faddp, fabd */
	{ 0x9fa0fc00, 0x0e20dc00, FORMAT_SIZE, true, 1 }, /* fmul, fmulx */
	{ 0xbfa0fc00, 0x2e20fc00, FORMAT_SIZE, true, 1 }, /* fdiv */
	{ 0xbfbffc00, 0x2ea1f800, FORMAT_SIZE, true, 1 }, /* fsqrt */
	{ 0xbf20fc00, 0x0e20cc00, FORMAT_SIZE, true, 2 }, /* fmla, fmls */
	{ 0xbf20fc00, 0x0e20fc00, FORMAT_SIZE, true, 2 }, /* frecps, frsqrts */
	{ 0xbf80b400, 0x0f801000, FORMAT_SIZE, true, 2 }, /* fmla, fmls by element */
	{ 0x9f80f400, 0x0f809000, FORMAT_SIZE, true, 1 }, /* fmul, fmulx by element */

	{ 0xbf20e400, 0x2e00c400, FORMAT_SIZES, true, 2 }, /* fcmla */
	{ 0xbf009400, 0x2f001000, FORMAT_SIZES, true, 2 }, /* fcmla by element */
	{ 0xbf20ec00, 0x2e00e400, FORMAT_SIZES, true, 1 }, /* fcadd */

	{ 0xffe0fc00, 0x7ec01400, FORMAT_HALF, false, 1 }, /* fabd */
	{ 0x9f60fc00, 0x0e401400, FORMAT_HALF, true, 1 },  /* fadd, fsub, faddp, fabd */
	{ 0x9fe0fc00, 0x0e401c00, FORMAT_HALF, true, 1 },  /* fmul, fmulx */
	{ 0xbfe0fc00, 0x2e403c00, FORMAT_HALF, true, 1 },  /* fdiv */
	{ 0xbffffc00, 0x2ef9f800, FORMAT_HALF, true, 1 },  /* fsqrt */
	{ 0xbf60fc00, 0x0e400c00, FORMAT_HALF, true, 2 },  /* fmla, fmls */
};

static uint32_t read_word(const uint8_t *code, size_t size)
{
	return size < 4 ? 0 : code[0] | code[1] << 8 | code[2] << 16 | (uint32_t)code[3] << 24;
}

static unsigned int lane_bits(uint32_t word, enum format format)
{
	unsigned int field = word >> 22 & 3;

	switch (format) {
	case FORMAT_TYPE:
		return field == 0 ? 32 : field == 1 ? 64 : 16;
	case FORMAT_SIZE:
		return field & 1 ? 64 : 32;
	case FORMAT_SIZES:
		return field == 3 ? 64 : field == 2 ? 32 : 16;
	default:
		return 16;
	}
}

static struct instruction arithmetic(uint32_t word, const struct pattern *pattern)
{
	unsigned int bits = lane_bits(word, pattern->format);
	unsigned int lanes = pattern->vector ? (word >> 30 & 1 ? 128 : 64) / bits : 1;
	enum simulator_counter scalar = bits == 64   ? COUNTER_DOUBLE
					: bits == 32 ? COUNTER_SINGLE
						     : COUNTER_HALF;

	return (struct instruction){ lanes * pattern->per_lane, scalar + pattern->vector };
}

struct instruction decode_arm64(const uint8_t *code, size_t size)
{
	uint32_t word = read_word(code, size);
	bool stnp = (word & 0x3bc00000) == 0x28000000, dc_zva = (word & ~0x1fU) == 0xd50b7420;

	for (size_t i = 0; i < sizeof(patterns) / sizeof(patterns[0]); i++)
		if ((word & patterns[i].mask) == patterns[i].value)
			return arithmetic(word, &patterns[i]);
	return (struct instruction){ .streams = stnp || dc_zva };
}

const char *name_refused_arm64(const uint8_t *code, size_t size)
{
	uint32_t word = read_word(code, size);

	if (word >> 16 == 0) /* udf */
		return NULL;
	return (word >> 25 & 0xf) == 2 ? "an SVE instruction" : "an instruction";
}
