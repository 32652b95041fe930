/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Takes the place of calibrate's kernels in known-work. The stand-in PMUs cannot see work,
 * so these feed them what a Granite Rapids would count for the work that they claim: far more than
 * the PMUs' own rates add.
 */
#include "post/calibrate/kernels.h"
#include "tests/guest/programs/standin.h"

#define INSTRUCTIONS UINT64_C(200000000)
#define LINES UINT64_C(10000000)
#define SUB_CHANNELS 24

static void feed_amount(const char *signal, uint64_t amount)
{
	char line[64];

	snprintf(line, sizeof(line), "%s %ju", signal, (uintmax_t)amount);
	feed(line);
}

static uint64_t compute(const char *signal, uint64_t lanes)
{
	spin(0.001);
	feed_amount(signal, INSTRUCTIONS);
	return INSTRUCTIONS * lanes;
}

#define DEFINE_PEAK(name, signal, lanes)       \
	static uint64_t name(uint64_t rounds)  \
	{                                      \
		return compute(signal, lanes); \
	}

DEFINE_PEAK(scalar_double, "scalar_double", 1)
DEFINE_PEAK(scalar_single, "scalar_single", 1)
DEFINE_PEAK(double_128, "128_double", 2)
DEFINE_PEAK(single_128, "128_single", 4)
DEFINE_PEAK(double_256, "256_double", 4)
DEFINE_PEAK(single_256, "256_single", 8)

static uint64_t axpy(void *memory, size_t size)
{
	spin(0.002);
	feed_amount("read", 2 * LINES);
	feed_amount("write", LINES);
	feed_amount("fill", LINES * SUB_CHANNELS);
	return 3 * LINES * SUB_CHANNELS * 64;
}

static bool runs_here(void)
{
	return true;
}

static const struct kernel_set avx2 = {
	"avx2",
	256,
	runs_here,
	{ [STREAM_AXPY] = axpy },
	{ double_256, scalar_double, single_256, scalar_single },
};

static const struct kernel_set portable = {
	"portable",
	128,
	runs_here,
	{ [STREAM_AXPY] = axpy },
	{ double_128, scalar_double, single_128, scalar_single },
};

const struct kernel_set *const kernel_sets[] = { &avx2, &portable, NULL };
