/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/* Telling a change from noise, by Welch's t-test. */

/* The values of repeated runs. A zeroed struct is empty. */
struct scatter {
	double count;
	double mean;
	double squares; /* of the distances from the mean, summed */
};

void scatter_add(struct scatter *scatter, double value);

/*
 * The difference of the two means that chance exceeds only with this probability. A single run is
 * taken to scatter as the other side does, and no side by less than least_deviation. NAN if neither
 * side was repeated.
 */
double noise_of_difference(struct scatter a, struct scatter b, double least_deviation,
			   double probability);
