/* SPDX-License-Identifier: BSD-3-Clause */
/* counting_traps TRAP...: x86-64 instructions that are easily miscounted. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TIMES 100000
#define ARRAY_BYTES (8 << 20)

static _Alignas(64) char array[ARRAY_BYTES];

/* NOLINTBEGIN(bugprone-macro-parentheses): asm takes a bare string */
#define REPEAT(name, code)                                                   \
	static __attribute__((noinline)) void name(void)                     \
	{                                                                    \
		for (int i = 0; i < TIMES; i++)                              \
			__asm__ volatile(code : : : "xmm0", "xmm1", "xmm2"); \
	}

/* The code gets the address of each piece of the array in turn. */
#define SWEEP(name, piece, code)                                                       \
	static __attribute__((noinline)) void name(void)                               \
	{                                                                              \
		for (char *at = array; at < array + ARRAY_BYTES - 64; at += (piece))   \
			__asm__ volatile(code : : "r"(at) : "xmm0", "xmm1", "memory"); \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

REPEAT(addsubpd, "addsubpd %%xmm1, %%xmm0")
REPEAT(vaddsubps, "vaddsubps %%ymm1, %%ymm2, %%ymm0")
REPEAT(haddps, "haddps %%xmm1, %%xmm0")
REPEAT(dpps, "dpps $0xf1, %%xmm1, %%xmm0")
REPEAT(vdpps, "vdpps $0xf1, %%ymm1, %%ymm2, %%ymm0")
REPEAT(dppd, "dppd $0x31, %%xmm1, %%xmm0")
REPEAT(fma_sd, "vfmadd231sd %%xmm1, %%xmm2, %%xmm0")
REPEAT(fma_pd128, "vfnmsub132pd %%xmm1, %%xmm2, %%xmm0")
REPEAT(fma_ps256, "vfmaddsub213ps %%ymm1, %%ymm2, %%ymm0")
REPEAT(overwritten, "mulsd %%xmm1, %%xmm0; pxor %%xmm0, %%xmm0")
REPEAT(x87, "fld1; fld1; faddp; fsqrt; fstp %%st(0)")
REPEAT(no_arithmetic, "maxpd %%xmm1, %%xmm0; cvtpd2ps %%xmm0, %%xmm2; comisd %%xmm1, %%xmm0")
REPEAT(avx512, ".byte 0x62, 0xf1, 0xed, 0x48, 0x58, 0xc1")
REPEAT(trap, "ud2")

SWEEP(plain_stores, 32, "vmovapd %%ymm0, (%0)")
SWEEP(streaming_stores, 32, "vmovntpd %%ymm0, (%0)")
SWEEP(streaming_words, 8, "movnti %0, (%0)")
SWEEP(straddling_loads, 128, "movupd 56(%0), %%xmm0")
SWEEP(spaced_loads, 256, "movsd (%0), %%xmm0; movsd 128(%0), %%xmm1")
SWEEP(masked_out, 64, "vpxor %%ymm1, %%ymm1, %%ymm1; vmaskmovpd (%0), %%ymm1, %%ymm0")
SWEEP(atomics, 64, "lock incl (%0)")

/* k1 selects three of eight lanes. Each index is 8 doubles, or one line, beyond the one before. */
static const long indices[] __attribute__((used)) = { 0, 8, 16, 24, 32, 40, 48, 56 };
#define MASKED(bits) "kmovw " bits "(%%rip), %%k1; vmovdqu64 indices(%%rip), %%zmm1;"
static const short three_lanes __attribute__((used)) = 0x8a, no_lane __attribute__((used)) = 0x100;

REPEAT(fma_ps512, "vfmadd231ps %%zmm1, %%zmm2, %%zmm0")
REPEAT(masked_fma, MASKED("three_lanes") "vfmadd231pd %%zmm1, %%zmm2, %%zmm0%{%%k1%}")
REPEAT(masked_away, MASKED("no_lane") "vaddpd %%zmm1, %%zmm2, %%zmm0%{%%k1%}%{z%}")
REPEAT(mask_changes,
       MASKED("three_lanes") "vaddpd %%zmm1, %%zmm2, %%zmm0%{%%k1%}; knotw %%k1, %%k1;"
			     "vmulpd %%zmm1, %%zmm2, %%zmm0%{%%k1%}")
SWEEP(gathers, 512, MASKED("three_lanes") "vgatherqpd (%0, %%zmm1, 8), %%zmm0%{%%k1%}")
SWEEP(scatters, 512, MASKED("three_lanes") "vscatterqpd %%zmm0, (%0, %%zmm1, 8)%{%%k1%}")
SWEEP(masked_stores, 128, MASKED("three_lanes") "vmovupd %%ymm0, 56(%0)%{%%k1%}")
SWEEP(compressed_stores, 128, MASKED("three_lanes") "vcompresspd %%zmm0, 32(%0)%{%%k1%}")
SWEEP(broadcasts, 128, "vaddpd 56(%0)%{1to8%}, %%zmm1, %%zmm0")

static __attribute__((noinline)) void string_copies(void)
{
	char *from = array, *to = array + ARRAY_BYTES / 2;
	size_t count = ARRAY_BYTES / 2;

	__asm__ volatile("rep movsb" : "+S"(from), "+D"(to), "+c"(count) : : "memory");
}

/* With x = 1 + e, x * x - (1 + 2e) is e * e if it is rounded once, and 0 if twice. */
static __attribute__((noinline, target("fma"))) void fused_results(void)
{
	volatile double x = 1 + 0x1p-30, y = 1 + 0x1p-29;
	volatile float u = 1 + 0x1p-13F, v = 1 + 0x1p-12F;

	printf("%a %a\n", __builtin_fma(x, x, -y), __builtin_fmaf(u, u, -v));
}

int main(int argc, char **argv)
{
#define TRAP(name)          \
	{                   \
#name, name \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} traps[] = {
		TRAP(addsubpd),
		TRAP(vaddsubps),
		TRAP(haddps),
		TRAP(dpps),
		TRAP(vdpps),
		TRAP(dppd),
		TRAP(fma_sd),
		TRAP(fma_pd128),
		TRAP(fma_ps256),
		TRAP(overwritten),
		TRAP(x87),
		TRAP(no_arithmetic),
		TRAP(avx512),
		TRAP(trap),
		TRAP(plain_stores),
		TRAP(streaming_stores),
		TRAP(streaming_words),
		TRAP(straddling_loads),
		TRAP(spaced_loads),
		TRAP(masked_out),
		TRAP(atomics),
		TRAP(fma_ps512),
		TRAP(masked_fma),
		TRAP(masked_away),
		TRAP(mask_changes),
		TRAP(gathers),
		TRAP(scatters),
		TRAP(masked_stores),
		TRAP(compressed_stores),
		TRAP(broadcasts),
		TRAP(string_copies),
		TRAP(fused_results),
	};

	for (int word = 1; word < argc; word++)
		for (size_t i = 0; i < sizeof(traps) / sizeof(traps[0]); i++)
			if (strcmp(argv[word], traps[i].name) == 0)
				traps[i].run();
	return 0;
}
