/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/dump/profile.h"

/*
 * The code in the process, for telling whose a sampled address is. A sample is read some time after
 * it was taken, when another library may have its address. So the map is kept in rounds, and an
 * address is given to an object only if that was there for all of the round.
 */

/* An entry of .eh_frame_hdr. Both are counted from the start of that section. */
struct fde_table_entry {
	int32_t function;
	int32_t fde;
};

struct code_object {
	struct dump_object file;
	int32_t number;		      /* stays the same, even after it is unloaded */
	enum profile_entry_kind kind; /* of the time that is spent in it */
	bool is_system_library;	      /* like libc, it works for whoever calls it */
	bool is_vdso;
	bool is_program;

	uintptr_t start; /* of its code */
	uintptr_t end;
	uintptr_t bias; /* what was added to the addresses in its file */
	uintptr_t header;
	uint64_t header_hash;
	bool header_is_unique; /* without a build id in it, another file's may be the same */
	uint64_t first_round;  /* from when addresses in it can be nobody else's */
	uint64_t seen_round;
	bool gone; /* another has taken its place */

	uintptr_t eh_frame_hdr;		   /* 0 if it has none, or once it has proved useless */
	struct fde_table_entry *functions; /* read on first use */
	uint32_t *function_sizes;	   /* likewise, one by one */
	size_t function_count;
};

/* Forgets all objects, without touching their memory. -errno if the process cannot be read. */
int code_map_start(void);

/*
 * Reads the application's memory by way of the kernel, and returns how many of the bytes there
 * were. It may unload a library or end a thread at any moment, and a plain load would then crash
 * it.
 */
size_t code_map_read(void *buffer, uintptr_t address, size_t size);

/* Call it before each batch of addresses, all of which were met since the batch before. */
void code_map_begin_round(void);

/* NULL for generated code, and whenever there is a doubt. */
struct code_object *code_map_find(uintptr_t address);

/* The same for a return address. As that may be rubbish, it seldom makes us look for new code. */
struct code_object *code_map_find_caller(uintptr_t address);

const struct code_object *code_map_by_number(int32_t number);

/* Zeroed memory that lasts as long as the objects, or NULL. */
void *code_map_alloc(size_t count, size_t size);
