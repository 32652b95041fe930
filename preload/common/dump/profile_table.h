/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/dump/profile.h"

/* Sums spots by kind and place. A zeroed struct is empty. */
struct profile_table {
	struct dump_profile_entry *entries; /* in the order of their first coming */
	size_t count;
	size_t room;
	uint32_t *slots; /* twice the room; each is 0, or 1 more than the index of a spot */
	struct arena arena;
};

/* Returns the sum that it went into, or NULL if there is no memory. */
struct dump_profile_entry *profile_table_add(struct profile_table *table,
					     const struct dump_profile_entry *entry);
void profile_table_free(struct profile_table *table);
