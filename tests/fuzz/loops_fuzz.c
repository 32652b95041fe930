/* SPDX-License-Identifier: BSD-3-Clause */
/* The input is a function's code. Its bytes also stand for the registers of some samples. */
#include <string.h>

#include "post/loops/loops.h"
#include "preload/common/base/macro.h"

#define SNAPSHOTS 8

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	const struct code_bytes code = { data, 0x1000, size };
	uint64_t address = code.address + size / 4, words[SNAPSHOTS + SNAPSHOT_REGISTERS] = { 0 };
	struct dump_snapshot snapshots[SNAPSHOTS];
	struct loop_observations seen = { &(struct loop_sample){ address, 1 }, 1, snapshots,
					  SNAPSHOTS };
	struct loop_range range;

	memcpy(words, data, MIN(size, sizeof(words)));
	for (uint32_t i = 0; i < SNAPSHOTS; i++)
		snapshots[i] = (struct dump_snapshot){
			{ 0, address }, i % 2, &words[i], SNAPSHOT_REGISTERS
		};
	function_is_unoptimised(&code);
	if (loop_find(&code, address, &range))
		loop_examine(&code, range, &seen, &arena);
	return 0;
}
