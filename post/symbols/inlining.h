/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <elfutils/libdwfl.h>

#include "post/symbols/source_line.h"
#include "preload/common/base/arena.h"

/*
 * The lines of very many addresses. libdw would go through a whole unit for each, so the units and
 * their functions are sorted by address first. Functions are given by their symbols' names.
 */
struct inlining;

struct inlining *inlining_open(Dwfl_Module *module, struct arena *arena);

/* There is at least one. The first one's function is left NULL. */
struct source_lines inlining_lines(struct inlining *inlining, uint64_t address);

/* The compiler, and the flags that it has recorded; or NULL. */
const char *inlining_producer(struct inlining *inlining, uint64_t address);

/* A function's linkage name, or else its name; or NULL. */
const char *die_symbol(Dwarf_Die *function);
