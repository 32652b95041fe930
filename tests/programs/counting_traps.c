/* SPDX-License-Identifier: BSD-3-Clause */
/* counting_traps TRAP...: x86-64 instructions that Valgrind's translation would have miscounted. */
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
		TRAP(fused_results),
	};

	for (int word = 1; word < argc; word++)
		for (size_t i = 0; i < sizeof(traps) / sizeof(traps[0]); i++)
			if (strcmp(argv[word], traps[i].name) == 0)
				traps[i].run();
	return 0;
}
