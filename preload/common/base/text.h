/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

#include "preload/common/base/macro.h"

/* Nothing here depends on the locale, which in the preloaded library is the application's. */

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix);

/* What follows the last slash. */
const char *text_base_name(const char *path);

/* Cuts white space, CR and LF included, from both ends. */
char *text_trim(char *text);

/* snprintf that returns 0, or -ENAMETOOLONG if the text was cut. */
int text_format(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3);

/* The whole text as a decimal or 0x number: 0, -EINVAL or -ERANGE. */
int text_to_u64(const char *text, uint64_t *value);

/* Replaces control characters, text-direction controls and broken UTF-8 with '?'. */
void text_make_printable(char *text);

/* Reads a small file, as in /proc and /sys, less its last newline. The length, or -errno. */
ssize_t text_read_file(char *buffer, size_t size, const char *path_format, ...) PRINTF_LIKE(3);

#define HASH_START UINT64_C(0xcbf29ce484222325)

/* 64-bit FNV-1a. Chain calls by passing the last result as the hash. */
uint64_t hash_bytes(uint64_t hash, const void *data, size_t size);

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
	return hash_bytes(hash, text, strlen(text) + 1);
}
