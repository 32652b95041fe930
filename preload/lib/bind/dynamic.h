/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

/*
 * The dynamic section of a loaded object. Reading it ourselves, unlike dlsym(), takes no lock,
 * allocates nothing, keeps nothing loaded and leaves dlerror() alone.
 */
struct dynamic {
	uintptr_t bias;
	ElfW(Sym) * symbols;
	const char *strings;
	const uint32_t *gnu_hash;
	const uint32_t *sysv_hash;
	const ElfW(Versym) * versions;

	/* Those that name a symbol: of the GOT and data, and of the PLT. */
	struct relocations {
		const ElfW(Rela) * first;
		size_t count;
	} relocations[2];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared here */
#define FOR_EACH_RELOCATION(relocation, dynamic)    \
	FOR_EACH(table_, (dynamic)->relocations, 2) \
		FOR_EACH(relocation, table_->first, table_->count)

/* A name has a definition for each of its versions. */
#define FOR_EACH_DEFINITION(symbol, dynamic, name)                                     \
	for (ElfW(Sym) *symbol = dynamic_next_definition(dynamic, name, NULL); symbol; \
	     symbol = dynamic_next_definition(dynamic, name, symbol))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The section may be NULL: the object then defines nothing. */
void dynamic_read(struct dynamic *dynamic, uintptr_t bias, const ElfW(Dyn) * section);

ElfW(Sym) * dynamic_next_definition(const struct dynamic *dynamic, const char *name,
				    const ElfW(Sym) * previous);

/* The address of the name's default version in this object, or NULL. */
void *dynamic_find(const struct dynamic *dynamic, const char *name);

static inline bool dynamic_defines(const struct dynamic *dynamic, const char *name)
{
	return dynamic_next_definition(dynamic, name, NULL) != NULL;
}

/* Where the loader puts an address for the relocation; NULL if it is of another kind. */
void **dynamic_slot(const struct dynamic *dynamic, const ElfW(Rela) * relocation);
const char *dynamic_slot_name(const struct dynamic *dynamic, const ElfW(Rela) * relocation);

/* The object's first slot for a name, or NULL if it does not refer to that. */
void **dynamic_find_slot(const struct dynamic *dynamic, const char *name);
