/* SPDX-License-Identifier: BSD-3-Clause */
/* library_kernels KERNEL N PASSES: work that is done in libraries, or in very short calls. */
#include <cblas.h>
#include <fftw3.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double *filled(long n)
{
	double *array = fftw_malloc(n * sizeof(double));

	for (long i = 0; i < n; i++)
		array[i] = 1 + (double)(i % 7) / 8;
	return array;
}

static double dgemm(long n, long passes)
{
	double *a = filled(n * n), *b = filled(n * n), *c = filled(n * n);

	while (passes--)
		cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0.5,
			    c, n);
	return c[0];
}

static double fft(long n, long passes)
{
	fftw_complex *from = (void *)filled(2 * n * n * n), *to = (void *)filled(2 * n * n * n);
	fftw_plan plan = fftw_plan_dft_3d(n, n, n, from, to, FFTW_FORWARD, FFTW_ESTIMATE);

	while (passes--)
		fftw_execute(plan);
	return *(double *)to;
}

static double libm(long n, long passes)
{
	double *x = filled(n);

	while (passes--)
		for (long i = 0; i < n; i++)
			x[i] = log(exp(x[i]) + 1e-9);
	return x[0];
}

static __attribute__((noinline)) double scale_and_add(double x, double y)
{
	__asm__ volatile("");
	return 0.5 * x + y;
}

static double calls(long n, long passes)
{
	double *x = filled(n);

	while (passes--)
		for (long i = 0; i < n; i++)
			x[i] = scale_and_add(x[i], 1);
	return x[0];
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		double (*run)(long n, long passes);
	} kernels[] = { { "dgemm", dgemm }, { "fft", fft }, { "libm", libm }, { "calls", calls } };

	for (size_t i = 0; argc == 4 && i < sizeof(kernels) / sizeof(kernels[0]); i++)
		if (strcmp(argv[1], kernels[i].name) == 0)
			return printf("%g\n", kernels[i].run(atol(argv[2]), atol(argv[3]))) < 0;
	return 2;
}
