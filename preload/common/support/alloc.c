/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/support/alloc.h"

#include "preload/common/support/message.h"

void *must_have(void *memory)
{
	if (!memory)
		exit(message_failure(
			"out of memory; raise the limit ('ulimit -v', or the job's), or give fewer dumps at once"));
	return memory;
}
