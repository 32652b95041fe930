/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The encodings are GNU as's; the counts follow from the instructions' definitions. */
#include "preload/common/base/macro.h"
#include "preload/libexec/simulator/instruction.h"
#include "tests/lib/unit.h"

enum {
	SCALAR,
	BITS_128,
	BITS_256
};

#define X86(bytes) (const uint8_t *)(bytes), sizeof(bytes) - 1
#define ARM(word) (const uint8_t *)&(const uint32_t){ word }, 4

struct row {
	const char *name;
	const uint8_t *code;
	size_t size;
	struct instruction expected;
};

/* clang-format off */
static const struct row amd64_rows[] = {
	{ "addsd with REX", X86("\xf2\x41\x0f\x58\xc1"), { 1, COUNTER_DOUBLE + SCALAR } },
	{ "mulss from %fs", X86("\x64\xf3\x0f\x59\x40\x08"), { 1, COUNTER_SINGLE + SCALAR } },
	{ "divpd", X86("\x66\x0f\x5e\xc1"), { 2, COUNTER_DOUBLE + BITS_128 } },
	{ "sqrtps", X86("\x0f\x51\xc1"), { 4, COUNTER_SINGLE + BITS_128 } },
	{ "vsubpd", X86("\xc4\xc1\x75\x5c\xc1"), { 4, COUNTER_DOUBLE + BITS_256 } },
	{ "vaddsd", X86("\xc5\xf3\x58\xc2"), { 1, COUNTER_DOUBLE + SCALAR } },
	{ "vhsubps", X86("\xc5\xf7\x7d\xc2"), { 8, COUNTER_SINGLE + BITS_256 } },
	{ "vaddsubpd", X86("\xc5\xf5\xd0\xc2"), { 4, COUNTER_DOUBLE + BITS_256 } },
	{ "dpps of three", X86("\x66\x0f\x3a\x40\x00\x71"), { 5, COUNTER_SINGLE + BITS_128 } },
	{ "vfmsubadd231pd", X86("\xc4\xe2\xf5\xb7\xc2"), { 8, COUNTER_DOUBLE + BITS_256 } },
	{ "vfnmadd213ss", X86("\xc4\xe2\x71\xad\xc2"), { 2, COUNTER_SINGLE + SCALAR } },
	{ "vfmaddpd", X86("\xc4\xe3\xf5\x69\xc3\x20"), { 8, COUNTER_DOUBLE + BITS_256 } },
	{ "vfnmsubss", X86("\xc4\xe3\xf1\x7e\xc3\x20"), { 2, COUNTER_SINGLE + SCALAR } },
	{ "fmull", X86("\xdc\x08"), { 1, COUNTER_DOUBLE + SCALAR } },
	{ "fiaddl", X86("\xda\x00"), { 1, COUNTER_DOUBLE + SCALAR } },
	{ "fcompp", X86("\xde\xd9") },
	{ "fcmove", X86("\xda\xc9") },
	{ "vgatherdpd", X86("\xc4\xe2\xed\x92\x04\xc8") },
	{ "pop", X86("\x58") },
	{ "vpmulld", X86("\xc4\xe2\x75\x40\xc2") },
	{ "movntdqa", X86("\x66\x0f\x38\x2a\x00") },
	{ "movntdq", X86("\x66\x0f\xe7\x00"), { .streams = true } },
};

static const struct row arm64_rows[] = {
	{ "fadd d", ARM(0x1e622820), { 1, COUNTER_DOUBLE + SCALAR } },
	{ "fdiv s", ARM(0x1e221820), { 1, COUNTER_SINGLE + SCALAR } },
	{ "fnmul d", ARM(0x1e628820), { 1, COUNTER_DOUBLE + SCALAR } },
	{ "fsqrt h", ARM(0x1ee1c020), { 1, COUNTER_HALF + SCALAR } },
	{ "fnmsub d", ARM(0x1f628c20), { 2, COUNTER_DOUBLE + SCALAR } },
	{ "fabd s", ARM(0x7ea2d420), { 1, COUNTER_SINGLE + SCALAR } },
	{ "faddp d", ARM(0x7e70d820), { 1, COUNTER_DOUBLE + SCALAR } },
	{ "fmla d by element", ARM(0x5fc21820), { 2, COUNTER_DOUBLE + SCALAR } },
	{ "fmul s by element", ARM(0x5fa29820), { 1, COUNTER_SINGLE + SCALAR } },
	{ "fsub 2d", ARM(0x4ee2d420), { 2, COUNTER_DOUBLE + BITS_128 } },
	{ "fadd 2s", ARM(0x0e22d420), { 2, COUNTER_SINGLE + BITS_128 } },
	{ "faddp 4s", ARM(0x6e22d420), { 4, COUNTER_SINGLE + BITS_128 } },
	{ "fmul 4s", ARM(0x6e22dc20), { 4, COUNTER_SINGLE + BITS_128 } },
	{ "fdiv 2d", ARM(0x6e62fc20), { 2, COUNTER_DOUBLE + BITS_128 } },
	{ "fsqrt 4s", ARM(0x6ea1f820), { 4, COUNTER_SINGLE + BITS_128 } },
	{ "fmls 2d", ARM(0x4ee2cc20), { 4, COUNTER_DOUBLE + BITS_128 } },
	{ "frsqrts 2d", ARM(0x4ee2fc20), { 4, COUNTER_DOUBLE + BITS_128 } },
	{ "fmla 4s by element", ARM(0x4fa21020), { 8, COUNTER_SINGLE + BITS_128 } },
	{ "fmul 2d by element", ARM(0x4fc29020), { 2, COUNTER_DOUBLE + BITS_128 } },
	{ "fcmla 2d", ARM(0x6ec2cc20), { 4, COUNTER_DOUBLE + BITS_128 } },
	{ "fcmla 4s by element", ARM(0x6f823820), { 8, COUNTER_SINGLE + BITS_128 } },
	{ "fcadd 4s", ARM(0x6e82e420), { 4, COUNTER_SINGLE + BITS_128 } },
	{ "fadd 8h", ARM(0x4e421420), { 8, COUNTER_HALF + BITS_128 } },
	{ "fmla 4h", ARM(0x0e420c20), { 8, COUNTER_HALF + BITS_128 } },
	{ "fmax", ARM(0x1e624820) },
	{ "fneg", ARM(0x6ee0f820) },
	{ "fcmp", ARM(0x1e612000) },
	{ "scvtf", ARM(0x9e620020) },
	{ "mla by element", ARM(0x6fa20020) },
	{ "add 2d", ARM(0x4ee28420) },
	{ "stp", ARM(0xad000400) },
	{ "ldnp", ARM(0xac400400) },
	{ "stnp", ARM(0xac000400), { .streams = true } },
	{ "dc zva", ARM(0xd50b7423), { .streams = true } },
};
/* clang-format on */

static void check(const struct row *row, struct instruction got)
{
	if (got.flops != row->expected.flops || got.streams != row->expected.streams ||
	    (got.flops && got.counter != row->expected.counter))
		fail_msg("%s: %u FLOPs for counter %d", row->name, got.flops, got.counter);
}

static void amd64_counts(void **state)
{
	FOR_EACH(row, amd64_rows, ARRAY_SIZE(amd64_rows))
		check(row, decode_amd64(row->code, row->size));
}

static void arm64_counts(void **state)
{
	FOR_EACH(row, arm64_rows, ARRAY_SIZE(arm64_rows))
		check(row, decode_arm64(row->code, row->size));
}

static void refusals_are_named(void **state)
{
	assert_string_equal(name_refused_amd64(X86("\x62\xf1\xed\x48")), "an AVX-512 instruction");
	assert_string_equal(name_refused_arm64(ARM(0x65c20020)), "an SVE instruction");
	assert_null(name_refused_amd64(X86("\x0f\x0b")));
	assert_null(name_refused_arm64(ARM(0)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(amd64_counts),
		cmocka_unit_test(arm64_counts),
		cmocka_unit_test(refusals_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
