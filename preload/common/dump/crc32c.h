/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* CRC-32C (Castagnoli). Start with 0, and chain calls by passing the last result. */
uint32_t crc32c(uint32_t crc, const void *data, size_t size);

/* The same without the processor's instruction for it. */
uint32_t crc32c_portable(uint32_t crc, const void *data, size_t size);
