/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "preload/libexec/simulator/instruction.h"

/* In the order of the VEX encoding's fields. */
enum prefix {
	PREFIX_NONE,
	PREFIX_66,
	PREFIX_F3,
	PREFIX_F2
};
enum map {
	MAP_ONE_BYTE,
	MAP_0F,
	MAP_0F38,
	MAP_0F3A
};

struct encoding {
	enum prefix prefix;
	enum map map;
	bool vex;
	bool vex_w;
	unsigned int bits; /* of a packed operand */
	uint8_t opcode;
	uint8_t modrm;
	uint8_t last; /* the immediate, if there is one */
};

struct reader {
	const uint8_t *code;
	size_t left;
};

static uint8_t next_byte(struct reader *reader)
{
	if (reader->left == 0)
		return 0;
	reader->left--;
	return *reader->code++;
}

/* Segment overrides, address size, LOCK and REX. */
static bool is_idle_prefix(uint8_t byte)
{
	return (byte & 0xe7) == 0x26 || byte == 0x64 || byte == 0x65 || byte == 0x67 ||
	       byte == 0xf0 || (byte & 0xf0) == 0x40;
}

/* Returns the first byte after them. */
static uint8_t read_prefixes(struct reader *reader, struct encoding *encoding)
{
	for (;;) {
		uint8_t byte = next_byte(reader);

		if (byte == 0xf2 || byte == 0xf3)
			encoding->prefix = byte == 0xf2 ? PREFIX_F2 : PREFIX_F3;
		else if (byte == 0x66 && encoding->prefix == PREFIX_NONE)
			encoding->prefix = PREFIX_66;
		else if (byte != 0x66 && !is_idle_prefix(byte))
			return byte;
	}
}

static struct encoding read_encoding(const uint8_t *code, size_t size)
{
	struct encoding encoding = { .bits = 128, .last = size ? code[size - 1] : 0 };
	struct reader reader = { code, size };
	uint8_t byte = read_prefixes(&reader, &encoding);

	if (byte == 0xc4 || byte == 0xc5) {
		bool three_bytes = byte == 0xc4;

		encoding.vex = true;
		encoding.map = three_bytes ? next_byte(&reader) & 0x1f : MAP_0F;
		byte = next_byte(&reader);
		encoding.vex_w = three_bytes && byte & 0x80;
		encoding.bits = byte & 4 ? 256 : 128;
		encoding.prefix = byte & 3;
		byte = next_byte(&reader);
	} else if (byte == 0x0f) {
		encoding.map = MAP_0F;
		byte = next_byte(&reader);
		if (byte == 0x38 || byte == 0x3a) {
			encoding.map = byte == 0x38 ? MAP_0F38 : MAP_0F3A;
			byte = next_byte(&reader);
		}
	}
	encoding.opcode = byte;
	encoding.modrm = next_byte(&reader);
	return encoding;
}

/* With 0 bits it is scalar. */
static struct instruction arithmetic(bool is_double, unsigned int bits, unsigned int per_lane)
{
	unsigned int lanes = bits ? bits / (is_double ? 64 : 32) : 1;

	return (struct instruction){
		.flops = lanes * per_lane,
		.counter = (is_double ? COUNTER_DOUBLE : COUNTER_SINGLE) + bits / 128,
	};
}

/* Valgrind works in double precision whatever the x87 is set to. */
static struct instruction decode_x87(const struct encoding *encoding)
{
	unsigned int operation = encoding->modrm >> 3 & 7;
	bool compares = operation == 2 || operation == 3, on_registers = encoding->modrm >= 0xc0;

	switch (encoding->opcode) {
	case 0xd8:
	case 0xdc:
	case 0xde:
		return arithmetic(true, 0, !compares);
	case 0xda: /* with an integer in memory; on registers these are moves */
		return arithmetic(true, 0, !compares && !on_registers);
	case 0xd9:
		return arithmetic(true, 0, encoding->modrm == 0xfa); /* fsqrt */
	default:
		return (struct instruction){};
	}
}

static struct instruction decode_0f(const struct encoding *encoding)
{
	enum prefix prefix = encoding->prefix;

	switch (encoding->opcode) {
	case 0x51: /* sqrt */
	case 0x58: /* add */
	case 0x59: /* mul */
	case 0x5c: /* sub */
	case 0x5e: /* div */
		return arithmetic(prefix == PREFIX_66 || prefix == PREFIX_F2,
				  prefix >= PREFIX_F3 ? 0 : encoding->bits, 1);
	case 0x7c: /* hadd */
	case 0x7d: /* hsub */
	case 0xd0: /* addsub */
		return arithmetic(prefix == PREFIX_66, encoding->bits, 1);
	case 0x2b: /* movntps, movntpd, movntss, movntsd */
	case 0xc3: /* movnti */
	case 0xe7: /* movntq, movntdq */
		return (struct instruction){ .streams = true };
	default:
		return (struct instruction){};
	}
}

/* FMA3 fills columns 6 to F of rows 9 to B. From column 9 on, the odd ones are scalar. */
static struct instruction decode_0f38(const struct encoding *encoding)
{
	unsigned int row = encoding->opcode >> 4, column = encoding->opcode & 0xf;

	if (!encoding->vex || row < 9 || row > 0xb || column < 6)
		return (struct instruction){};
	return arithmetic(encoding->vex_w, column > 8 && column & 1 ? 0 : encoding->bits, 2);
}

/* In each 128 bits: the products that the immediate selects, and the additions between them. */
static struct instruction dot_product(const struct encoding *encoding, bool is_double)
{
	struct instruction instruction = arithmetic(is_double, encoding->bits, 0);
	unsigned int products = __builtin_popcount(encoding->last & (is_double ? 0x30 : 0xf0));

	if (products)
		instruction.flops = (2 * products - 1) * (encoding->bits / 128);
	return instruction;
}

static struct instruction decode_0f3a(const struct encoding *encoding)
{
	uint8_t opcode = encoding->opcode;

	if (opcode == 0x40 || opcode == 0x41)
		return dot_product(encoding, opcode & 1);
	if (encoding->vex && (opcode & 0xfc) == 0x5c) /* FMA4: fmaddsub, fmsubadd */
		return arithmetic(opcode & 1, encoding->bits, 2);
	if (encoding->vex && (opcode & 0xe8) == 0x68) /* the rest of FMA4 */
		return arithmetic(opcode & 1, opcode & 2 ? 0 : encoding->bits, 2);
	return (struct instruction){};
}

struct instruction decode_amd64(const uint8_t *code, size_t size)
{
	struct encoding encoding = read_encoding(code, size);

	switch (encoding.map) {
	case MAP_ONE_BYTE:
		return decode_x87(&encoding);
	case MAP_0F:
		return decode_0f(&encoding);
	case MAP_0F38:
		return decode_0f38(&encoding);
	case MAP_0F3A:
		return decode_0f3a(&encoding);
	default:
		return (struct instruction){};
	}
}

bool is_x87_arithmetic(const uint8_t *code, size_t size)
{
	struct encoding encoding = read_encoding(code, size);

	return encoding.map == MAP_ONE_BYTE && decode_x87(&encoding).flops;
}

const char *name_refused_amd64(const uint8_t *code, size_t size)
{
	struct encoding encoding = read_encoding(code, size);

	if (encoding.map == MAP_0F && encoding.opcode == 0x0b) /* ud2 */
		return NULL;
	if (encoding.map == MAP_ONE_BYTE && encoding.opcode == 0x62)
		return "an AVX-512 instruction";
	return "an instruction";
}
