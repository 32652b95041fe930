/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <gelf.h>

#include "post/symbols/source_line.h"

/* What even a stripped file tells of its code. */

/* The section of code that holds an address. It is empty if there is none. */
struct code_bytes elf_code_at(Elf *elf, uint64_t address);

/* Narrows a section to the function that holds the address, as far as the unwinding tables tell. */
struct code_bytes elf_function_in(Elf *elf, struct code_bytes section, uint64_t address);

/*
 * The symbol that the call with this last byte imports, or NULL. The callee's own address seldom
 * tells: libraries are stripped, and memcpy and pow are chosen by the processor.
 */
const char *elf_import_called_at(Elf *elf, uint64_t last_byte);
