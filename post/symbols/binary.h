/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/symbols/source_line.h"
#include "preload/common/base/arena.h"
#include "preload/common/dump/profile.h"

/* A program or library on this machine, with its separate debug file if there is one. */
struct binary;

/*
 * Returns NULL unless the file is the very one that ran, and then sets "why" to a cause and a
 * remedy.
 */
struct binary *binary_open(const struct dump_object *object, struct arena *arena, const char **why);
void binary_close(struct binary *binary);

/* The readable name of the function that holds the address, or NULL. */
const char *binary_function(struct binary *binary, uint64_t address);

struct source_line binary_source_line(struct binary *binary, uint64_t address);

/* There is at least one. A function is NULL if it has no name. */
struct source_lines binary_source_lines(struct binary *binary, uint64_t address);

/* The compiler of this code, with the flags that it has recorded; or NULL. */
const char *binary_producer(struct binary *binary, uint64_t address);

/* The symbol that the call with this last byte imports, or NULL. */
const char *binary_import_called_at(struct binary *binary, uint64_t last_byte);

/* The function that holds the address. Its size is 0 unless it is x86-64 code. */
struct code_bytes binary_code(struct binary *binary, uint64_t address);
