/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * paper_kernels KERNEL N PASSES: kernels whose FLOPs and bytes can be worked out on paper.
 * Setting up does no arithmetic, and writes each input once.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL static __attribute__((noinline))
#define ROW_LENGTH 16
#define BLOCK 32

static void *allocate(size_t bytes)
{
	void *memory = NULL;

	if (posix_memalign(&memory, 64, bytes) != 0)
		exit(1);
	return memory;
}

KERNEL double *filled(long n, double value)
{
	double *array = allocate(n * sizeof(double));

	for (long i = 0; i < n; i++)
		array[i] = value;
	return array;
}

KERNEL double triad(long n, long passes)
{
	double *a = allocate(n * sizeof(double)), *b = filled(n, 1), *c = filled(n, 2);

	while (passes--) {
#pragma omp parallel for
		for (long i = 0; i < n; i++)
			a[i] = b[i] + 3 * c[i];
		__asm__ volatile("" : : "r"(a) : "memory");
	}
	return a[n - 1];
}

KERNEL double dot(long n, long passes)
{
	double *a = filled(n, 1), *b = filled(n, 2), sum = 0;

	while (passes--)
		for (long i = 0; i < n; i++)
			sum += a[i] * b[i];
	return sum;
}

/* Five points on a grid of n by n: 4 additions and a multiplication for each inner point. */
KERNEL double stencil(long n, long passes)
{
	double *from = filled(n * n, 1), *to = filled(n * n, 1), *swap;

	for (; passes--; swap = from, from = to, to = swap)
		for (long y = 1; y < n - 1; y++)
			for (long i = y * n + 1; i < (y + 1) * n - 1; i++)
				to[i] = 0.2 * (from[i] + from[i - 1] + from[i + 1] + from[i - n] +
					       from[i + n]);
	return from[n + 1];
}

/* A band matrix of n rows, stored by rows with 4-byte indices. */
KERNEL double spmv(long n, long passes)
{
	double *values = filled(n * ROW_LENGTH, 1), *x = filled(n, 2);
	double *y = allocate(n * sizeof(double));
	int *columns = allocate(n * ROW_LENGTH * sizeof(int));
	int *starts = allocate((n + 1) * sizeof(int));

	for (long i = 0; i < n * ROW_LENGTH; i++)
		columns[i] = (i / ROW_LENGTH + i % ROW_LENGTH * 7) % n;
	for (long row = 0; row <= n; row++)
		starts[row] = row * ROW_LENGTH;
	while (passes--) {
		for (long row = 0; row < n; row++) {
			double sum = 0;

			for (int i = starts[row]; i < starts[row + 1]; i++)
				sum += values[i] * x[columns[i]];
			y[row] = sum;
		}
		__asm__ volatile("" : : "r"(y) : "memory");
	}
	return y[0];
}

/* Of two matrices of n by n, where n is a multiple of the block. */
KERNEL double product(long n, long passes)
{
	double *a = filled(n * n, 1), *b = filled(n * n, 2), *c = filled(n * n, 3);

	while (passes--)
		for (long first = 0; first < n; first += BLOCK)
			for (long i = 0; i < n; i++)
				for (long k = first; k < first + BLOCK; k++)
#pragma omp simd
					for (long j = 0; j < n; j++)
						c[i * n + j] += a[i * n + k] * b[k * n + j];
	return c[0];
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		double (*run)(long n, long passes);
	} kernels[] = { { "triad", triad },
			{ "dot", dot },
			{ "stencil", stencil },
			{ "spmv", spmv },
			{ "product", product } };

	for (size_t i = 0; argc == 4 && i < sizeof(kernels) / sizeof(kernels[0]); i++)
		if (strcmp(argv[1], kernels[i].name) == 0)
			return printf("%g\n", kernels[i].run(atol(argv[2]), atol(argv[3]))) < 0;
	return 2;
}
