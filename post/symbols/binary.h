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
