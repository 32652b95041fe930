/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Small programs with one fault each, in the function that the first argument names. The line of
 * the fault has that name in a comment. Each is called until it has had its share of CPU time.
 */
#include <math.h>
#include <stdint.h>

#include "tests/programs/habit.h"

#define SMALL 2048
#define SIDE 2048
#define LINKS (1 << 20)

/* The compiler cannot see through these. */
static volatile int small = SMALL, side = SIDE;
static volatile double sink, exponent = 5;
float floats[SMALL];
static double doubles[2][SMALL], *grid;

static void scalar_sum(void)
{
	float sum = 0;

	for (int i = 0, count = small; i < count; i++) /* scalar_sum */
		sum += floats[i] * floats[i];	       /* scalar_sum */
	sink = sum;
}

static void along_columns(void)
{
	int size = side;

	grid = grid ?: calloc((size_t)size * size, sizeof(*grid));
	for (int x = 0; x < size; x++)
		for (int y = 0; y < size; y++)	       /* along_columns */
			grid[(long)y * size + x] += 1; /* along_columns */
}

static void scattered_list(void)
{
	static struct link {
		struct link *next;
		char rest[56];
	} * links;
	const struct link *at;

	if (!links) {
		links = calloc(LINKS, sizeof(*links));
		for (uint32_t i = 0; i < LINKS; i++)
			links[i].next = &links[(i * 69069 + 1) % LINKS];
	}
	at = links;
	for (int i = 0; i < LINKS; i++) /* scattered_list */
		at = at->next;		/* scattered_list */
	sink = at->rest[0];
}

static inline __attribute__((always_inline)) double wall(double x)
{
	return pow(x, exponent); /* wall */
}

static void powers(void)
{
	for (int i = 0; i < SMALL; i++)
		sink = wall(1 + i);
}

static void copies(void)
{
	for (int i = 0; i < 100; i++) {
		memcpy(doubles[0], doubles[1], small * sizeof(double)); /* copies */
		sink = doubles[0][i];
	}
}

static void allocations(void)
{
	static void *volatile item;

	for (int i = 0; i < SMALL; i++)
		free(item = malloc(2000 + i)); /* allocations */
}

static void flushes(void)
{
	static FILE *file;

	file = file ?: fopen("/dev/null", "w");
	for (int i = 0; i < SMALL; i++)
		sink = fputc('x', file) + fflush(file); /* flushes */
}

static void critical(void)
{
#pragma omp parallel for num_threads(2)
	for (int i = 0; i < 100 * SMALL; i++) {
#pragma omp critical /* critical */
		sink += 1;
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*volatile run)(void);
	} faults[] = {
		{ "scalar_sum", scalar_sum },
		{ "along_columns", along_columns },
		{ "scattered_list", scattered_list },
		{ "powers", powers },
		{ "copies", copies },
		{ "allocations", allocations },
		{ "flushes", flushes },
		{ "critical", critical },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(faults) / sizeof(*faults); i++) {
		if (strcmp(argv[1], faults[i].name) != 0)
			continue;
		while (seconds_on(CLOCK_PROCESS_CPUTIME_ID) < 0.5)
			for (int call = 0; call < (i == 0 ? 1000 : 1); call++)
				faults[i].run(); /* main */
		return 0;
	}
	return 99;
}
