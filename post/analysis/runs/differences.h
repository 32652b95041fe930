/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/model.h"

/* Ways in which two runs differ that make their figures hard to hold against each other. */

/* A partial figure is too low by as much as it lacks, which would pass for an improvement. */
#define LEAST_COVERAGE 0.99

struct notes {
	struct model_warning *items;
	size_t count;
	struct arena *arena;
};

/* Two runs, and what the notes call them. */
struct named_pair {
	const struct model *a, *b;
	const char *name_of_a, *name_of_b;
};

/* Left out if it is there already. */
void notes_add(struct notes *notes, const char *code, const char *format, ...) PRINTF_LIKE(3);

/* Each of these adds what it finds. */
void note_other_size(struct notes *notes, const struct named_pair *pair);
void note_other_machine(struct notes *notes, const struct named_pair *pair);
void note_other_quality(struct notes *notes, const struct named_pair *pair);
void note_other_program(struct notes *notes, const struct named_pair *pair);
void note_other_build(struct notes *notes, const struct named_pair *pair);
void note_other_input(struct notes *notes, const struct named_pair *pair);
