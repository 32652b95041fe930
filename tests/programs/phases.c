/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * phases TRIAD_PASSES PRODUCT_PASSES IDLE_MS [spin]: a triad, a blocked matrix product and an idle
 * phase, in three functions. Prints the share of the time that each took, as JSON.
 */
#include <stdio.h>
#include <stdlib.h>

#include "tests/programs/pause.h"

#define PHASE __attribute__((noinline))
#ifndef ELEMENTS
#define ELEMENTS (1 << 20)
#endif
#define ORDER 128
#define BLOCK 32

static _Alignas(64) double a[ELEMENTS], b[ELEMENTS], c[ELEMENTS];

static inline __attribute__((always_inline)) long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static PHASE void triad(long passes)
{
	while (passes--) {
		for (long i = 0; i < ELEMENTS; i++)
			a[i] = b[i] + 3 * c[i];
		__asm__ volatile("" : : "r"(a), "r"(b), "r"(c) : "memory");
	}
}

static PHASE void product(long passes)
{
	while (passes--)
		for (int first = 0; first < ORDER; first += BLOCK)
			for (int i = 0; i < ORDER; i++)
				for (int k = first; k < first + BLOCK; k++)
					for (int j = 0; j < ORDER; j++)
						a[i * ORDER + j] +=
							b[i * ORDER + k] * c[k * ORDER + j];
}

static PHASE void idle(long ms, int spins)
{
	long end = now_ns() + ms * 1000000;

	if (!spins)
		pause_ms(ms);
	while (now_ns() < end)
		continue;
}

int main(int argc, char **argv)
{
	long times[4];
	double total;

	if (argc < 4)
		return 2;
	times[0] = now_ns();
	triad(atol(argv[1]));
	times[1] = now_ns();
	product(atol(argv[2]));
	times[2] = now_ns();
	idle(atol(argv[3]), argc > 4);
	times[3] = now_ns();
	total = times[3] - times[0];
	printf("{\"triad\": %f, \"product\": %f, \"idle\": %f}\n", (times[1] - times[0]) / total,
	       (times[2] - times[1]) / total, (times[3] - times[2]) / total);
	return 0;
}
