/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>

#include "preload/common/base/arena.h"

/* From the names that compilers give functions to those that their authors gave them. */

/*
 * Copies of a function, its cold part and its OpenMP regions all get its own name. Only Fortran's
 * plainest names, such as "dgemm_", need the hint to be told from C's.
 */
char *symbol_readable(const char *symbol, bool may_be_fortran, struct arena *arena);

/* Is it a symbol that only Fortran code has or calls? */
bool symbol_implies_fortran(const char *symbol);

/* Is it an OpenMP region's body, by a name that does not tell in which function it stands? */
bool symbol_is_nameless_region(const char *symbol);
