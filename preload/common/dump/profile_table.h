/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/dump/profile.h"

/* A hash table that sums profile entries by kind and address. A zeroed struct is empty. */
struct profile_table {
	struct dump_profile_entry *entries; /* in the order in which they were first added */
	size_t count;
	size_t room;
	uint32_t *slots; /* 2 x room of them: 0 if free, or 1 + the index of an entry */
	struct arena arena;
};

/* Returns the sum that it went into, or NULL if there is no memory. */
struct dump_profile_entry *profile_table_add(struct profile_table *table,
					     const struct dump_profile_entry *entry);
void profile_table_free(struct profile_table *table);
