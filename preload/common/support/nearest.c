/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/support/nearest.h"

#include <ctype.h>
#include <limits.h>
#include <strings.h>

#include "preload/common/base/text.h"

#define LONGEST_NAME 127
#define TOO_FAR UINT_MAX

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* How many letters must be added, dropped, changed or swapped with their neighbour. */
static unsigned int edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	unsigned int rows[3][LONGEST_NAME + 1] = {};

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		unsigned int *row = rows[i % 3];
		const unsigned int *last = rows[(i + 2) % 3], *before_last = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			row[j] = MIN(last[j], row[j - 1]) + 1;
			row[j] = MIN(row[j], last[j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j], before_last[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

/* A third of the letters may be wrong. Failing that, one name may be a part of the other. */
static unsigned int distance(const char *typed, const char *name)
{
	size_t typed_length = strlen(typed), name_length = strlen(name);
	size_t shorter = MIN(typed_length, name_length);
	unsigned int edits;

	if (!shorter || MAX(typed_length, name_length) > LONGEST_NAME)
		return TOO_FAR;
	edits = edit_distance(typed, typed_length, name, name_length);
	if (edits <= (typed_length + 1) / 3)
		return edits;
	if (shorter >= 2 && strncasecmp(typed, name, shorter) == 0)
		return edits;
	return typed_length >= 4 && strcasestr(name, typed) ? edits : TOO_FAR;
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	unsigned int edits = distance(nearest->typed, name);
	size_t place = 0;

	if (edits == TOO_FAR)
		return;
	for (; place < nearest->count && nearest->distances[place] <= edits; place++)
		if (strcasecmp(nearest->names[place], name) == 0)
			return;
	if (place == NEAREST_MAX)
		return;
	nearest->count = MIN(nearest->count + 1, NEAREST_MAX);
	for (size_t i = nearest->count - 1; i > place; i--) {
		nearest->names[i] = nearest->names[i - 1];
		nearest->distances[i] = nearest->distances[i - 1];
	}
	nearest->names[place] = name;
	nearest->distances[place] = edits;
}

const char *nearest_of(const char *typed, const char *const *names)
{
	struct nearest nearest = { .typed = typed };

	for (; *names; names++)
		nearest_offer(&nearest, *names);
	return nearest.names[0];
}
