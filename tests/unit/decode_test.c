/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The description of x86-64 instructions, against Intel's and AMD's manuals. The bytes are what GNU
 * as makes of each text. Nothing is run, so any processor will do.
 */
#include "preload/common/base/macro.h"
#include "preload/decode/instruction.h"
#include "preload/libexec/simulator/instruction.h"
#include "tests/lib/unit.h"

#define CODE(bytes)                                         \
	{                                                   \
		(const uint8_t *)(bytes), sizeof(bytes) - 1 \
	}

enum {
	SCALAR,
	BITS_128,
	BITS_256,
	BITS_512
};

struct code {
	const uint8_t *bytes;
	size_t size;
};

/* clang-format off */
static const struct {
	const char *text;
	struct code code;
	struct flops flops;
} arithmetic[] = {
	{ "addsd %xmm1,%xmm8", CODE("\xf2\x44\x0f\x58\xc1"), { 1, 1, COUNTER_DOUBLE + SCALAR } },
	{ "sqrtps (%rax),%xmm0", CODE("\x0f\x51\x00"), { 1, 4, COUNTER_SINGLE + BITS_128 } },
	{ "vsubpd %ymm9,%ymm1,%ymm0", CODE("\xc4\xc1\x75\x5c\xc1"), { 1, 4, COUNTER_DOUBLE + BITS_256 } },
	{ "vaddpd %zmm1,%zmm2,%zmm0", CODE("\x62\xf1\xed\x48\x58\xc1"), { 1, 8, COUNTER_DOUBLE + BITS_512 } },
	{ "vaddpd {rz-sae},%zmm1,%zmm2,%zmm0", CODE("\x62\xf1\xed\x78\x58\xc1"), { 1, 8, COUNTER_DOUBLE + BITS_512 } },
	{ "vaddsd {rz-sae},%xmm1,%xmm2,%xmm0", CODE("\x62\xf1\xef\x78\x58\xc1"), { 1, 1, COUNTER_DOUBLE + SCALAR } },
	{ "vdivps (%rax){1to16},%zmm2,%zmm30", CODE("\x62\x61\x6c\x58\x5e\x30"), { 1, 16, COUNTER_SINGLE + BITS_512 } },
	{ "vsqrtpd %ymm17,%ymm0{%k1}", CODE("\x62\xb1\xfd\x29\x51\xc1"), { 1, 4, COUNTER_DOUBLE + BITS_256 } },
	{ "vmulps %xmm17,%xmm2,%xmm0{%k7}{z}", CODE("\x62\xb1\x6c\x8f\x59\xc1"), { 1, 4, COUNTER_SINGLE + BITS_128 } },
	{ "vfnmsub132ps %zmm1,%zmm2,%zmm0", CODE("\x62\xf2\x6d\x48\x9e\xc1"), { 2, 16, COUNTER_SINGLE + BITS_512 } },
	{ "vfmaddsub213pd %zmm1,%zmm2,%zmm0", CODE("\x62\xf2\xed\x48\xa6\xc1"), { 2, 8, COUNTER_DOUBLE + BITS_512 } },
	{ "vfmadd231ss %xmm21,%xmm2,%xmm0{%k2}", CODE("\x62\xb2\x6d\x0a\xb9\xc5"), { 2, 1, COUNTER_SINGLE + SCALAR } },
	{ "vfmaddpd %ymm3,%ymm2,%ymm1,%ymm0", CODE("\xc4\xe3\xf5\x69\xc3\x20"), { 2, 4, COUNTER_DOUBLE + BITS_256 } },
	{ "vaddph %zmm1,%zmm2,%zmm0", CODE("\x62\xf5\x6c\x48\x58\xc1"), { 1, 32, COUNTER_HALF + BITS_512 } },
	{ "vfmadd231sh %xmm1,%xmm2,%xmm0", CODE("\x62\xf6\x6d\x08\xb9\xc1"), { 2, 1, COUNTER_HALF + SCALAR } },
	{ "vfmulcph %ymm1,%ymm2,%ymm0", CODE("\x62\xf6\x6e\x28\xd6\xc1"), { 6, 8, COUNTER_HALF + BITS_256 } },
	{ "vfcmaddcsh %xmm1,%xmm2,%xmm0", CODE("\x62\xf6\x6f\x08\x57\xc1"), { 8, 1, COUNTER_HALF + SCALAR } },
	{ "vdpbf16ps %zmm1,%zmm2,%zmm0", CODE("\x62\xf2\x6e\x48\x52\xc1"), { 4, 16, COUNTER_HALF + BITS_512 } },
	{ "v4fmaddps (%rax),%zmm4,%zmm0", CODE("\x62\xf2\x5f\x48\x9a\x00"), { 8, 16, COUNTER_SINGLE + BITS_512 } },
	{ "vdpps $0x71,%ymm1,%ymm2,%ymm0", CODE("\xc4\xe3\x6d\x40\xc1\x71"), { 5, 2, COUNTER_SINGLE + BITS_256 } },
	{ "fidivrl (%rax)", CODE("\xda\x38"), { 1, 1, COUNTER_DOUBLE + SCALAR } },
	{ "vmaxpd %zmm1,%zmm2,%zmm0", CODE("\x62\xf1\xed\x48\x5f\xc1") },
	{ "vrsqrt14pd %zmm1,%zmm0", CODE("\x62\xf2\xfd\x48\x4e\xc1") },
	{ "vscalefpd %zmm1,%zmm2,%zmm0", CODE("\x62\xf2\xed\x48\x2c\xc1") },
	{ "vandpd %zmm1,%zmm2,%zmm0", CODE("\x62\xf1\xed\x48\x54\xc1") },
	{ "vpaddd %zmm1,%zmm2,%zmm0", CODE("\x62\xf1\x6d\x48\xfe\xc1") },
	{ "vpdpbusd %zmm1,%zmm2,%zmm0", CODE("\x62\xf2\x6d\x48\x50\xc1") },
};

static const struct {
	const char *text;
	struct code code;
	enum access_kind kind;
	enum access_shape shape;
	unsigned int size; /* 0 if it has no access */
	unsigned int lanes;
} accesses[] = {
	{ "addq $1,8(%rax)", CODE("\x48\x83\x40\x08\x01"), ACCESS_WRITE, SHAPE_WHOLE, 8, 0 },
	{ "vmovapd %zmm0,(%rax)", CODE("\x62\xf1\xfd\x48\x29\x00"), ACCESS_WRITE, SHAPE_WHOLE, 64, 0 },
	{ "vmovntpd %zmm0,(%rax)", CODE("\x62\xf1\xfd\x48\x2b\x00"), ACCESS_STREAM, SHAPE_WHOLE, 64, 0 },
	{ "vmovntdqa (%rax),%zmm0", CODE("\x62\xf2\x7d\x48\x2a\x00"), ACCESS_READ, SHAPE_WHOLE, 64, 0 },
	{ "vaddpd (%rax){1to8},%zmm1,%zmm0{%k1}", CODE("\x62\xf1\xf5\x59\x58\x00"), ACCESS_READ, SHAPE_WHOLE, 8, 0 },
	{ "vbroadcastsd (%rax),%zmm0{%k1}", CODE("\x62\xf2\xfd\x49\x19\x00"), ACCESS_READ, SHAPE_WHOLE, 8, 0 },
	{ "vpermpd (%rax),%zmm1,%zmm0{%k1}", CODE("\x62\xf2\xf5\x49\x16\x00"), ACCESS_READ, SHAPE_WHOLE, 64, 0 },
	{ "vaddpd (%rax),%zmm1,%zmm0{%k1}", CODE("\x62\xf1\xf5\x49\x58\x00"), ACCESS_READ, SHAPE_MASKED, 8, 8 },
	{ "vmovups %ymm0,(%rax){%k1}", CODE("\x62\xf1\x7c\x29\x11\x00"), ACCESS_WRITE, SHAPE_MASKED, 4, 8 },
	{ "vmovdqu8 (%rax),%zmm0{%k1}{z}", CODE("\x62\xf1\x7f\xc9\x6f\x00"), ACCESS_READ, SHAPE_MASKED, 1, 64 },
	{ "vcvtps2pd (%rax),%zmm0{%k1}", CODE("\x62\xf1\x7c\x49\x5a\x00"), ACCESS_READ, SHAPE_MASKED, 4, 8 },
	{ "vpmovqw %zmm0,(%rax){%k1}", CODE("\x62\xf2\x7e\x49\x34\x00"), ACCESS_WRITE, SHAPE_MASKED, 2, 8 },
	{ "vmovsd (%rax),%xmm0{%k1}", CODE("\x62\xf1\xff\x09\x10\x00"), ACCESS_READ, SHAPE_MASKED, 8, 1 },
	{ "vmaskmovpd %ymm0,%ymm1,(%rax)", CODE("\xc4\xe2\x75\x2f\x00"), ACCESS_WRITE, SHAPE_MASKED, 8, 4 },
	{ "vpmaskmovd (%rax),%xmm1,%xmm0", CODE("\xc4\xe2\x71\x8c\x00"), ACCESS_READ, SHAPE_MASKED, 4, 4 },
	{ "vcompresspd %zmm0,(%rax){%k1}", CODE("\x62\xf2\xfd\x49\x8a\x00"), ACCESS_WRITE, SHAPE_COMPRESSED, 8, 8 },
	{ "vpexpandd (%rax),%zmm0{%k1}", CODE("\x62\xf2\x7d\x49\x89\x00"), ACCESS_READ, SHAPE_COMPRESSED, 4, 16 },
	{ "vgatherdps (%rax,%zmm1,4),%zmm0{%k1}", CODE("\x62\xf2\x7d\x49\x92\x04\x88"), ACCESS_READ, SHAPE_GATHERED, 4, 16 },
	{ "vgatherdpd (%rax,%ymm1,8),%zmm0{%k1}", CODE("\x62\xf2\xfd\x49\x92\x04\xc8"), ACCESS_READ, SHAPE_GATHERED, 8, 8 },
	{ "vpgatherqd (%rax,%zmm1,4),%ymm0{%k1}", CODE("\x62\xf2\x7d\x49\x91\x04\x88"), ACCESS_READ, SHAPE_GATHERED, 4, 8 },
	{ "vscatterqpd %xmm0,(%rax,%xmm1,8){%k1}", CODE("\x62\xf2\xfd\x09\xa3\x04\xc8"), ACCESS_WRITE, SHAPE_GATHERED, 8, 2 },
	{ "vgatherqps %xmm2,(%rax,%ymm1,4),%xmm0", CODE("\xc4\xe2\x6d\x93\x04\x88"), ACCESS_READ, SHAPE_GATHERED, 4, 4 },
	{ "vpgatherdq %ymm2,(%rax,%xmm1,8),%ymm0", CODE("\xc4\xe2\xed\x90\x04\xc8"), ACCESS_READ, SHAPE_GATHERED, 8, 4 },
	{ "rep stosq", CODE("\xf3\x48\xab"), ACCESS_WRITE, SHAPE_REPEATED, 8, 0 },
	{ "prefetcht0 (%rax)", CODE("\x0f\x18\x08") },
	{ "vgatherpf0dps (%rax,%zmm1,4){%k1}", CODE("\x62\xf2\x7d\x49\xc6\x0c\x88") },
	{ "nopw (%rax,%rax,1)", CODE("\x66\x0f\x1f\x04\x00") },
	{ "lea 8(%rax),%rbx", CODE("\x48\x8d\x58\x08") },
	{ "push %rbx", CODE("\x53") },
};
/* clang-format on */

static struct decoded decoded_from(const char *text, struct code code)
{
	struct decoded decoded;

	if (!decode(&decoded, code.bytes, code.size, 0x1000) || decoded.length != code.size)
		fail_msg("%s is not decoded", text);
	return decoded;
}

static void flops_are_those_of_the_manual(void **state)
{
	FOR_EACH(row, arithmetic, ARRAY_SIZE(arithmetic)) {
		struct flops got = decoded_from(row->text, row->code).flops;

		if (got.per_lane != row->flops.per_lane || got.lanes != row->flops.lanes ||
		    got.counter != row->flops.counter)
			fail_msg("%s: %u in each of %u lanes, in counter %u", row->text,
				 got.per_lane, got.lanes, got.counter);
	}
}

static void accesses_are_those_of_the_manual(void **state)
{
	FOR_EACH(row, accesses, ARRAY_SIZE(accesses)) {
		struct decoded decoded = decoded_from(row->text, row->code);
		const struct memory_access *got = decoded.accesses;

		if (decoded.access_count != (row->size > 0) || got->kind != row->kind ||
		    got->shape != row->shape || got->size != row->size || got->lanes != row->lanes)
			fail_msg("%s: %u accesses; kind %u, shape %u, %u lanes of %u bytes",
				 row->text, decoded.access_count, got->kind, got->shape, got->lanes,
				 got->size);
	}
}

/*
 * By the manual's opcode map. In 0F, the prefix gives the precision and whether it is scalar. In
 * rows 9 to B of 0F38, W gives the precision, and the odd columns from 9 on are scalar.
 */
static void check_evex(unsigned int map, unsigned int opcode, bool is_double, bool is_scalar,
		       unsigned int length, unsigned int mask)
{
	unsigned int prefix = map == 2 ? 1 : 2 * is_scalar + is_double;
	uint8_t bytes[] = {
		0x62,	0xf0 | map, is_double << 7 | 0x7c | prefix, length << 5 | 8 | mask,
		opcode, 0xc1
	};
	struct decoded decoded =
		decoded_from("an EVEX form", (struct code){ bytes, sizeof(bytes) });

	assert_int_equal(decoded.flops.per_lane, map);
	assert_int_equal(decoded.flops.lanes, is_scalar ? 1 : (is_double ? 2 : 4) << length);
	assert_int_equal(decoded.flops.counter, (is_double ? COUNTER_DOUBLE : COUNTER_SINGLE) +
							(is_scalar ? 0 : 1 + length));
	assert_int_equal(decoded.mask_kind, mask ? MASK_OPMASK : MASK_NONE);
	assert_int_equal(decoded.mask_register, mask);
}

static void every_evex_form_of_arithmetic_is_counted(void **state)
{
	static const uint8_t simple[] = { 0x51, 0x58, 0x59, 0x5c, 0x5e };

	for (unsigned int form = 0; form < 2 * 3 * 8; form++) {
		unsigned int is_double = form % 2, length = form / 2 % 3, mask = form / 6;

		FOR_EACH(opcode, simple, ARRAY_SIZE(simple)) {
			check_evex(1, *opcode, is_double, false, length, mask);
			check_evex(1, *opcode, is_double, true, length, mask);
		}
		for (unsigned int opcode = 0x96; opcode <= 0xbf; opcode++)
			if (opcode % 16 >= 6)
				check_evex(2, opcode, is_double, opcode % 16 > 8 && opcode % 2,
					   length, mask);
	}
}

/* The Valgrind tool has a decoder of its own, which goes by opcodes and not by names. */
static void both_engines_count_alike(void **state)
{
	static const struct code starts[] = {
		CODE(""),	  CODE("\x0f"),	    CODE("\x66\x0f"),
		CODE("\xf2\x0f"), CODE("\xf3\x0f"), CODE("\x66\x0f\x3a"),
		CODE("\xc5"),	  CODE("\xc4\xe2"), CODE("\xc4\xe3"),
	};
	uint64_t seed = 1;
	int with_flops = 0;

	for (int round = 0; round < 200000; round++) {
		const struct code *start = &starts[random_below(&seed, ARRAY_SIZE(starts))];
		uint8_t bytes[INSTRUCTION_BYTES_MAX];
		struct instruction theirs;
		struct decoded ours;

		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = i < start->size ? start->bytes[i] : random_next(&seed);
		if (bytes[0] == 0x62 || !decode(&ours, bytes, sizeof(bytes), 0) ||
		    ours.flow == FLOW_OPAQUE)
			continue;
		theirs = decode_amd64(bytes, ours.length);
		assert_int_equal(ours.flops.per_lane * ours.flops.lanes, theirs.flops);
		if (theirs.flops)
			assert_int_equal(ours.flops.counter, theirs.counter);
		with_flops += theirs.flops > 0;
	}
	assert_in_range(with_flops, 2000, 200000);
}

static void nothing_is_guessed(void **state)
{
	/* clang-format off */
	static const struct {
		const char *text;
		struct code code;
	} opaque[] = {
		{ "int3", CODE("\xcc") },
		{ "ud2", CODE("\x0f\x0b") },
		{ "xbegin .", CODE("\xc7\xf8\xfa\xff\xff\xff") },
		{ "lret", CODE("\xcb") },
		{ "ret $8", CODE("\xc2\x08\x00") },
		{ "mov %gs:8,%rax", CODE("\x65\x48\x8b\x04\x25\x08\x00\x00\x00") },
		{ "wrgsbase %rax", CODE("\xf3\x48\x0f\xae\xd8") },
		{ "tdpbf16ps %tmm1,%tmm2,%tmm0", CODE("\xc4\xe2\x72\x5c\xc2") },
		{ "iretq", CODE("\x48\xcf") },
	}, unknown[] = {
		{ "APX: add %r16, %rax", CODE("\xd5\x48\x01\xc0") },
		{ "APX: vaddpd (%r16), %zmm2, %zmm0", CODE("\x62\xf9\xed\x48\x58\x00") },
		{ "cut short", CODE("\x62\xf1\xed\x48\x58") },
	};
	/* clang-format on */
	struct decoded decoded;

	FOR_EACH(row, opaque, ARRAY_SIZE(opaque))
		if (decoded_from(row->text, row->code).flow != FLOW_OPAQUE)
			fail_msg("%s would be translated", row->text);
	FOR_EACH(row, unknown, ARRAY_SIZE(unknown))
		if (decode(&decoded, row->code.bytes, row->code.size, 0))
			fail_msg("%s is taken for something", row->text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(flops_are_those_of_the_manual),
		cmocka_unit_test(accesses_are_those_of_the_manual),
		cmocka_unit_test(every_evex_form_of_arithmetic_is_counted),
		cmocka_unit_test(both_engines_count_alike),
		cmocka_unit_test(nothing_is_guessed),
	};

	if (!decoder_load())
		return 1;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
