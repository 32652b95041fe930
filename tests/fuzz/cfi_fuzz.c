/* SPDX-License-Identifier: BSD-3-Clause */
/* The first byte is the length of the CIE. The FDE follows the CIE. */
#include "preload/common/base/macro.h"
#include "preload/lib/profile/cfi.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cfi_rule rule;
	size_t common;

	if (size-- == 0)
		return 0;
	common = MIN(data[0], size);
	cfi_find_rule((struct cfi_bytes){ data + 1, common },
		      (struct cfi_bytes){ data + 1 + common, size - common }, 1000, &rule);
	return 0;
}
