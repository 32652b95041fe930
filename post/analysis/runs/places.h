/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/comparison.h"

/*
 * Which regions, functions and loops of several runs are the same, though the program was rebuilt.
 *
 * Functions and marked regions have names. OpenMP regions and loops have only their function and a
 * line, and lines move. So within a function, two whose machine code looks the same, and like no
 * other's, are matched wherever they stand. The rest are aligned in the order of the source, as
 * diff aligns lines, by how alike their code, their line and their time are.
 */

/* A place in one run. */
struct sighting {
	const char *name;
	double seconds;
	const struct metrics *metrics; /* NULL for a loop */

	const char *group; /* only places of the same group can match */
	unsigned int line;
	uint64_t address;
	uint64_t fingerprint; /* of its code; 0 if unknown */
};

struct matched_place {
	const struct sighting **in_run; /* NULL for a run that lacks it */
	const struct sighting *latest;
	size_t rank; /* by cost, in the run in which it ranks highest */
	size_t order;
};

struct matched_places {
	struct matched_place **items; /* by rank */
	size_t count;
};

struct matched_places places_match(const struct model *const *models, size_t count,
				   enum change_scope scope, struct arena *arena);
