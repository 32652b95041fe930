/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/runs/noise.h"

#include <math.h>

void scatter_add(struct scatter *scatter, double value)
{
	double distance = value - scatter->mean;

	scatter->count++;
	scatter->mean += distance / scatter->count;
	scatter->squares += distance * (value - scatter->mean);
}

/*
 * The probability that Student's |t| is below sqrt(degrees) tan(angle). The series is 26.7.3 and
 * 26.7.4 in Abramowitz and Stegun.
 */
static double student_within(double angle, int degrees)
{
	double term = degrees % 2 ? cos(angle) : 1, sum = 0;

	for (int power = degrees % 2; power <= degrees - 2; power += 2) {
		sum += term;
		term *= cos(angle) * cos(angle) * (power + 1) / (power + 2);
	}
	return degrees % 2 ? (angle + sin(angle) * sum) * M_2_PI : sin(angle) * sum;
}

static double student_quantile(double probability, int degrees)
{
	double low = 0, high = M_PI_2;

	for (int i = 0; i < 50; i++) {
		double middle = (low + high) / 2;

		*(student_within(middle, degrees) < 1 - probability ? &low : &high) = middle;
	}
	return sqrt(degrees) * tan(low);
}

static double variance_of(struct scatter scatter, struct scatter other, double least_deviation)
{
	if (scatter.count < 2)
		scatter = other;
	return fmax(scatter.squares / (scatter.count - 1), least_deviation * least_deviation);
}

double noise_of_difference(struct scatter a, struct scatter b, double least_deviation,
			   double probability)
{
	double of_a, of_b, degrees = a.count + b.count - 2;

	if (a.count < 1 || b.count < 1 || degrees < 1)
		return NAN;
	of_a = variance_of(a, b, least_deviation) / a.count;
	of_b = variance_of(b, a, least_deviation) / b.count;
	if (of_a + of_b == 0)
		return 0;
	if (a.count > 1 && b.count > 1)
		degrees = (of_a + of_b) * (of_a + of_b) /
			  (of_a * of_a / (a.count - 1) + of_b * of_b / (b.count - 1));
	return student_quantile(probability, (int)lround(degrees)) * sqrt(of_a + of_b);
}
