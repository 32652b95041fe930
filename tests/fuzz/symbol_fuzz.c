/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/symbols/readable.h"
#include "preload/common/support/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = {};

	symbol_readable(must_have(arena_strndup(&arena, (const char *)data, size)), true, &arena);
	return 0;
}
