/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/profile.h"
#include "post/symbols/binary.h"
#include "post/symbols/functions.h"
#include "post/util/map.h"

/* What the files say of each address in a job's stacks. Each is looked up once. */

struct address_book {
	const struct profile_sums *sums;
	struct symbols *symbols;
	struct arena *arena; /* the model's */
	struct arena *scratch;
	struct map addresses;
	struct map builds;
};

struct known_address {
	struct binary *binary;	     /* NULL if the file cannot be read */
	const char *object;	     /* without its directory */
	enum activity_kind activity; /* of its object */
	bool is_ours;
	const char *symbol; /* its function's name; NULL if there is none */

	/* The user's routines that it is in, the outermost first. A library has none. */
	struct place *places;
	size_t place_count;

	bool is_looked_up;
	bool has_import;
	const char *import;
};

/* NULL for an address in no object. */
const struct known_address *address_look_up(struct address_book *book,
					    struct dump_code_address code);

/* The symbol that a call imports, if the address is the last byte of one that does; or NULL. */
const char *address_import(struct address_book *book, struct dump_code_address code);

const struct build *address_build(struct address_book *book, struct dump_code_address code);
