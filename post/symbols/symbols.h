/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "preload/common/base/arena.h"
#include "preload/common/dump/profile.h"

/* Names code addresses, from the files on this machine. Not thread-safe. */
struct symbols;

/* The texts are printable, never NULL, and in the arena that symbols_open() was given. */
struct code_name {
	/* "LAMMPS_NS::PairLJCut::compute", "solver::relax", or if not named "libfoo.so+0x1a40" */
	const char *function;
	const char *object; /* the file name of the program or library, without its directory */
	const char *file;   /* likewise of the source; empty if unknown */
	unsigned int line;  /* 0 if unknown */
	bool named;
};

/* A file that is no longer the one that ran is looked for in these directories, which end with
 * NULL. */
struct symbols *symbols_open(const char *const *kept_builds, struct arena *arena);
void symbols_close(struct symbols *symbols);

/* NULL, with a warning, unless the file that ran can be read. It lasts until the close. */
struct binary *symbols_binary(struct symbols *symbols, const struct dump_object *object);

/* The function that holds this address. The object may be NULL. File and line are left out. */
struct code_name symbols_function(struct symbols *symbols, const struct dump_object *object,
				  uint64_t address);

/* An OpenMP region: the function in whose source it stands, with its file and line. */
struct code_name symbols_region(struct symbols *symbols, const struct dump_object *object,
				uint64_t address);

/* The same as one text: "relax (solver.c:42)", or without a line "relax (app+0x1a40)". */
const char *symbols_region_label(struct symbols *symbols, const struct dump_object *object,
				 uint64_t address);

/* A sentence for each object that has given no names so far, with the cause and the remedy. */
size_t symbols_warnings(const struct symbols *symbols, const char *const **warnings);
