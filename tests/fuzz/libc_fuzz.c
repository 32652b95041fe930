/* SPDX-License-Identifier: BSD-3-Clause */
/* The input is a number, and two texts with a NUL between them. */
#include "preload/common/base/macro.h"
#include "tests/lib/libc_agreement.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct {
		uint64_t number;
		char texts[66];
	} input = { 0 };

	memcpy(&input, data, MIN(size, sizeof(input.number) + sizeof(input.texts) - 2));
	if (!libc_agrees(input.texts, strchr(input.texts, '\0') + 1, input.number))
		abort();
	return 0;
}
