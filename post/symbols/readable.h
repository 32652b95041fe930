/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>

#include "preload/common/base/arena.h"

/* From the names that compilers give functions to those that their authors gave them. */

/*
 * Demangles a symbol. A function's clones, its cold part and its outlined OpenMP regions all get
 * the function's own name. may_be_fortran matters only for names such as "dgemm_", which could also
 * be C's.
 */
char *symbol_readable(const char *symbol, bool may_be_fortran, struct arena *arena);

/* Is it a symbol that only Fortran code has or calls? */
bool symbol_implies_fortran(const char *symbol);

/* Is it an OpenMP region's body, by a name that does not tell in which function it stands? */
bool symbol_is_nameless_region(const char *symbol);
