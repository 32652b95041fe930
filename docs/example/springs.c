/* SPDX-License-Identifier: BSD-3-Clause */
/* The program of docs/user/tutorial.md: millions of damped springs. -DFUSED makes it faster. */
#include <stdio.h>

#define SPRINGS 8000000
#define STEPS 100
#define DT 0.01
#define DAMPING 0.1

static double k[SPRINGS], x[SPRINGS], v[SPRINGS];

#ifndef FUSED
static double f[SPRINGS];

static void find_forces(void)
{
#pragma omp parallel for
	for (int i = 0; i < SPRINGS; i++)
		f[i] = -k[i] * x[i] - DAMPING * v[i];
}

static void accelerate(void)
{
#pragma omp parallel for
	for (int i = 0; i < SPRINGS; i++)
		v[i] += DT * f[i];
}

static void move(void)
{
#pragma omp parallel for
	for (int i = 0; i < SPRINGS; i++)
		x[i] += DT * v[i];
}

static double sum_energy(void)
{
	double energy = 0;

#pragma omp parallel for simd reduction(+ : energy)
	for (int i = 0; i < SPRINGS; i++)
		energy += k[i] * x[i] * x[i] + v[i] * v[i];
	return energy / 2;
}

static double step(void)
{
	find_forces();
	accelerate();
	move();
	return sum_energy();
}

#else
static double step(void)
{
	double energy = 0;

#pragma omp parallel for simd reduction(+ : energy)
	for (int i = 0; i < SPRINGS; i++) {
		v[i] += DT * (-k[i] * x[i] - DAMPING * v[i]);
		x[i] += DT * v[i];
		energy += k[i] * x[i] * x[i] + v[i] * v[i];
	}
	return energy / 2;
}
#endif

int main(void)
{
	double energy = 0;

#pragma omp parallel for
	for (int i = 0; i < SPRINGS; i++) {
		k[i] = 1 + i % 7;
		x[i] = 1;
		v[i] = 0;
	}
	for (int i = 0; i < STEPS; i++)
		energy = step();
	printf("energy %.6g\n", energy);
	return 0;
}
