/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/translation/protocol.h"
#include "preload/lib/api/source.h"

/* What the sources that read the translator share. */

/* NULL unless the translator of this release has been preloaded. */
const struct translator *translator_find(void);

/* The program's address that a sampled one stands for, if that is in translated code. */
uintptr_t translator_program_address(uintptr_t address);

/* Adds what it has counted since the last call to the process's profile. */
void translator_take_profile(void);

/* Adds a note if the code cache has filled up. */
void translator_describe(struct totals *totals);
