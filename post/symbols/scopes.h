/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <elfutils/libdwfl.h>
#include <stdint.h>

#include "post/symbols/source_line.h"

/* What only the debug information tells. Functions are given by their symbols' names. */

/* The function is set only if the address is in an inlined one. */
struct source_line scopes_source_line(Dwfl_Module *module, uint64_t address);

/* The function in whose text stands the OpenMP region that starts at this address, or NULL. */
const char *scopes_around_region(Dwfl_Module *module, uint64_t address);
