/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/calibrate/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

static bool avx512_runs_here(void)
{
	return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("fma");
}

#define SET avx512
#define TARGET __attribute__((target("avx512f,fma")))
#define VECTOR_BYTES 64
#define CHAINS 12
#define FMA_DOUBLES _mm512_fmadd_pd
#define FMA_SINGLES _mm512_fmadd_ps
#include "post/calibrate/kernel_template.h"

static bool avx2_runs_here(void)
{
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

#define SET avx2
#define TARGET __attribute__((target("avx2,fma")))
#define VECTOR_BYTES 32
#define CHAINS 12
#define FMA_DOUBLES _mm256_fmadd_pd
#define FMA_SINGLES _mm256_fmadd_ps
#include "post/calibrate/kernel_template.h"

static bool avx_runs_here(void)
{
	return __builtin_cpu_supports("avx");
}

#define SET avx
#define TARGET __attribute__((target("avx")))
#define VECTOR_BYTES 32
#define CHAINS 12
#include "post/calibrate/kernel_template.h"
#endif

#ifdef __aarch64__
#include <arm_neon.h>
#include <sys/auxv.h>

static bool neon_runs_here(void)
{
	return getauxval(AT_HWCAP) & HWCAP_ASIMD;
}

#define SET neon
#define TARGET
#define VECTOR_BYTES 16
#define CHAINS 24
#define FMA_DOUBLES(a, b, c) vfmaq_f64(c, a, b)
#define FMA_SINGLES(a, b, c) vfmaq_f32(c, a, b)
#include "post/calibrate/kernel_template.h"
#endif

static bool portable_runs_here(void)
{
	return true;
}

#define SET portable
#define TARGET
#define VECTOR_BYTES 16
#define CHAINS 12
#include "post/calibrate/kernel_template.h"

const struct kernel_set *const kernel_sets[] = {
#ifdef __x86_64__
	&avx512_set,   &avx2_set, &avx_set,
#endif
#ifdef __aarch64__
	&neon_set,
#endif
	&portable_set, NULL,
};

const struct kernel_set *kernels_best(void)
{
	const struct kernel_set *const *set = kernel_sets;

	while (!(*set)->runs_here())
		set++;
	return *set;
}
