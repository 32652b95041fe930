/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/support/replace.h"

/*
 * Where -o sends a command's output; NULL and "-" are stdout. Each returns 0, or says what is wrong
 * and returns EXIT_FAILURE.
 */
int destination_open(struct replacement *destination, const char *path, struct arena *arena);
int destination_close(struct replacement *destination);

/*
 * For when the extension of -o chooses the format. It refuses one that we cannot write, such as
 * .pdf, and lists those offered. Returns 0 or EXIT_USAGE.
 */
int destination_check_ending(const char *path, const char *offered);
