/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/table/processor_table.h"

/* What parse.c, which knows lines and sections, shares with values.c, which knows their values. */

struct parser {
	struct arena *arena;
	struct table_error *error;
	const char *file;
	unsigned int line;
	struct section *first;
	struct section *current;
};

/* A key of a section, and the function that takes its value. */
struct key {
	const char *name;
	unsigned long kinds; /* a bit for each enum section_kind that has it */
	int (*take)(struct parser *parser, const struct key *key, char *value);
	size_t offset; /* of its member of struct section */
	const char *choices;
	enum event_role role;
};

/* Records the cause, at the current line. Returns -EINVAL. */
int parser_fail(struct parser *parser, const char *format, ...) PRINTF_LIKE(2);
/* Cuts the next word from a text in which blanks and commas part them. NULL at its end. */
char *parser_next_word(char **text);

int take_text(struct parser *parser, const struct key *key, char *value);
int take_prose(struct parser *parser, const struct key *key, char *value);
int take_words(struct parser *parser, const struct key *key, char *value);
int take_number(struct parser *parser, const struct key *key, char *value);
int take_choice(struct parser *parser, const struct key *key, char *value);
int take_match(struct parser *parser, const struct key *key, char *value);
int take_event(struct parser *parser, const struct key *key, char *value);
