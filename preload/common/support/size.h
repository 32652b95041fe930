/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdint.h>

/*
 * A size of memory as people type it: "4096", "32M", "1.5 GiB", "512kb". K, M, G and T are powers
 * of 1024 however they are spelt, since that is how caches are sold. 0, -EINVAL or -ERANGE.
 */
int size_parse(const char *text, uint64_t *bytes);
