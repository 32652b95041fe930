/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The kernels of one instruction set. kernels.c includes this once for each, after defining:
 *
 *	SET		a name, for which SET_runs_here() exists
 *	TARGET		the attribute that lets a function use the set
 *	VECTOR_BYTES	the width of its registers
 *	CHAINS		independent sums, enough to hide the latency of every arithmetic unit
 *	FMA_DOUBLES(a, b, c) and FMA_SINGLES(a, b, c), if it has fused multiply-adds
 */

#ifndef NAMED
#define NAMED(name) NAMED_IN(SET, name)
#define NAMED_IN(set, name) NAMED_JOIN(set, name)
#define NAMED_JOIN(set, name) set##_##name
#define QUOTED(word) QUOTED_AS_IS(word)
#define QUOTED_AS_IS(word) #word
#define UNROLLED _Pragma("GCC unroll 32")

/* Keeps a value in a register and hides it, so that its work is neither dropped nor vectorised. */
#ifdef __aarch64__
#define OPAQUE(value) __asm__ volatile("" : "+w"(value))
#else
#define OPAQUE(value) __asm__ volatile("" : "+x"(value))
#endif

/*
 * Prefetchers track each page separately, so a core has more reads in flight if it walks several
 * streams.
 */
#define LANES 4
#define LINE_BYTES 64

/* NOLINTBEGIN(bugprone-macro-parentheses): "type" is a type */
#define DEFINE_PEAK(name, type, element, fma)                                           \
	TARGET static uint64_t NAMED(name)(uint64_t rounds)                             \
	{                                                                               \
		type sums[CHAINS], one = (type){ 0 } + 1, other_one = one;              \
                                                                                        \
		OPAQUE(one);                                                            \
		OPAQUE(other_one);                                                      \
		UNROLLED                                                                \
		for (int i = 0; i < CHAINS; i++)                                        \
			sums[i] = one;                                                  \
		for (uint64_t round = 0; round < rounds; round++) {                     \
			UNROLLED                                                        \
			for (int i = 0; i < CHAINS; i++) {                              \
				type sum = STEP(fma, i, sums[i], one, other_one);       \
                                                                                        \
				OPAQUE(sum);                                            \
				sums[i] = sum;                                          \
			}                                                               \
		}                                                                       \
		return rounds * CHAINS * STEP_FLOPS * (sizeof(type) / sizeof(element)); \
	}
/* NOLINTEND(bugprone-macro-parentheses) */
#endif

#ifdef FMA_DOUBLES
#define STEP(fma, chain, sum, a, b) fma(a, b, sum)
#define STEP_FLOPS 2
#else
/* Half of the chains keep the multipliers busy, and half the adders. */
#define STEP(fma, chain, sum, a, b) ((chain) % 2 ? (sum) * (a) : (sum) + (b))
#define STEP_FLOPS 1
#endif

#define DOUBLES NAMED(doubles)
#define SINGLES NAMED(singles)
typedef double DOUBLES __attribute__((vector_size(VECTOR_BYTES)));
typedef float SINGLES __attribute__((vector_size(VECTOR_BYTES)));

DEFINE_PEAK(double_vector, DOUBLES, double, FMA_DOUBLES)
DEFINE_PEAK(double_scalar, double, double, __builtin_fma)
DEFINE_PEAK(single_vector, SINGLES, float, FMA_SINGLES)
DEFINE_PEAK(single_scalar, float, float, __builtin_fmaf)

/* Runs the statement for "count" values of i, a cache line of each lane in turn. */
#define LINE_VECTORS (LINE_BYTES / VECTOR_BYTES)
#define SWEEP(count, ...)                                                            \
	for (size_t line = 0; line < (count) / LANES; line += LINE_VECTORS) {        \
		UNROLLED                                                             \
		for (size_t step = 0; step < (size_t)LANES * LINE_VECTORS; step++) { \
			size_t i = step / LINE_VECTORS * ((count) / LANES) + line +  \
				   step % LINE_VECTORS;                              \
                                                                                     \
			__VA_ARGS__;                                                 \
		}                                                                    \
	}

TARGET static uint64_t NAMED(load)(void *memory, size_t size)
{
	const DOUBLES *a = memory;

	SWEEP(size / VECTOR_BYTES, DOUBLES value = a[i]; OPAQUE(value));
	return size;
}

TARGET static uint64_t NAMED(update)(void *memory, size_t size)
{
	DOUBLES *a = memory, factor = (DOUBLES){ 0 } - 1;

	OPAQUE(factor);
	SWEEP(size / VECTOR_BYTES, a[i] *= factor);
	return 2 * size;
}

TARGET static uint64_t NAMED(axpy)(void *memory, size_t size)
{
	size_t count = size / 2 / VECTOR_BYTES;
	DOUBLES *a = memory, *b = a + count, factor = (DOUBLES){ 0 } + 0.5;

	SWEEP(count, a[i] += factor * b[i]);
	return size + size / 2;
}

static const struct kernel_set NAMED(set) = {
	.name = QUOTED(SET),
	.vector_bits = 8 * VECTOR_BYTES,
	.runs_here = NAMED(runs_here),
	.streams = { NAMED(load), NAMED(update), NAMED(axpy) },
	.peaks = { NAMED(double_vector), NAMED(double_scalar), NAMED(single_vector),
		   NAMED(single_scalar) },
};

#undef SET
#undef TARGET
#undef VECTOR_BYTES
#undef CHAINS
#undef FMA_DOUBLES
#undef FMA_SINGLES
#undef STEP
#undef STEP_FLOPS
