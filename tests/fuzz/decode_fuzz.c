/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>

#include "preload/common/base/macro.h"
#include "preload/decode/instruction.h"

/* What the translator relies on, when it indexes, shifts and patches by these. */
static bool is_sound(const struct decoded *decoded, size_t size)
{
	const struct rip_encoding *rip = &decoded->rip;

	FOR_EACH(access, decoded->accesses, decoded->access_count) {
		if (access->size == 0 ||
		    (access->shape == SHAPE_GATHERED && access->lanes * access->index_size > 64))
			return false;
		if (access->shape != SHAPE_WHOLE && access->shape != SHAPE_REPEATED &&
		    (decoded->mask_kind == MASK_NONE || access->lanes * access->size > 64))
			return false;
	}
	return decoded->length <= size && decoded->flops.counter < COUNTER_READ_BYTES &&
	       decoded->flops.lanes <= 32 &&
	       (!rip->modrm_at ||
		(rip->prefix_at < rip->modrm_at && rip->modrm_at + 5 <= decoded->length));
}

__attribute__((constructor)) static void load(void)
{
	if (!decoder_load())
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct decoded decoded;

	if (decode(&decoded, data, size, 0) && !is_sound(&decoded, size))
		abort();
	return 0;
}
