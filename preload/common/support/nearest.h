/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stddef.h>

/* Finds what a mistyped name was meant to be. This needs libc alone. */

#define NEAREST_MAX 3

/* Start with { .typed = text }, offer every name, and read the result. */
struct nearest {
	const char *typed;
	const char *names[NEAREST_MAX]; /* the best first; none if nothing is close */
	unsigned int distances[NEAREST_MAX];
	size_t count;
};

/* The name must outlive the search. Letter case is ignored, and so is a name offered twice. */
void nearest_offer(struct nearest *nearest, const char *name);

/* The best of a list that ends with NULL, or NULL if none is close. */
const char *nearest_of(const char *typed, const char *const *names);
