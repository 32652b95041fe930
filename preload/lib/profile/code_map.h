/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/dump/profile.h"

/*
 * The program and its libraries, as they come and go. They are learnt from /proc and not from the
 * loader, whose lock a child would inherit if the application forked while we held it.
 */

/* An entry of .eh_frame_hdr. Both are counted from the start of that section. */
struct frame_index_entry {
	int32_t function;
	int32_t description;
};

struct code_object {
	struct dump_object file;
	int32_t number;		      /* stays the same, even after it is unloaded */
	enum profile_entry_kind kind; /* of the time that is spent in it */
	bool serves;		      /* like libc, it works for whoever calls it */
	bool is_vdso;

	uintptr_t start; /* of its code */
	uintptr_t end;
	uintptr_t bias; /* what was added to the addresses in its file */
	uintptr_t header;
	uint64_t header_hash;
	bool header_is_unique; /* without a build id in it, another file's may be the same */
	uint64_t first_round;  /* from when addresses in it can be nobody else's */
	uint64_t seen_round;
	bool gone; /* another has taken its place */

	uintptr_t frame_index;		     /* 0 if it has none, or once it has proved useless */
	struct frame_index_entry *functions; /* read on first use */
	uint32_t *function_sizes;	     /* likewise, one by one */
	size_t function_count;
};

/* Forgets all objects, without touching their memory. */
void code_map_start(void);

/* Call it before each batch of addresses, all of which were met since the batch before. */
void code_map_begin_round(void);

/* NULL for generated code, and whenever there is a doubt. */
struct code_object *code_map_find(uintptr_t address);

const struct code_object *code_map_by_number(int32_t number);

/* Zeroed memory that lasts as long as the objects, or NULL. */
void *code_map_alloc(size_t count, size_t size);
