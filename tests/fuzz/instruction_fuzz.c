/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdlib.h>

#include "preload/libexec/simulator/instruction.h"

/* The simulator uses the counter as an array index. */
static void check(struct instruction instruction)
{
	if (instruction.counter >= COUNTER_READ_BYTES || instruction.flops > 16)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	check(decode_amd64(data, size));
	check(decode_arm64(data, size));
	name_refused_amd64(data, size);
	name_refused_arm64(data, size);
	return 0;
}
