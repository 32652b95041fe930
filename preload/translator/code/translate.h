/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/translator/code/region.h"

/*
 * The entry of this kind for pc, which is translated first if need be. NULL if the code cache is
 * full. For estimates there is code in both modes, with the same counters; otherwise in MODE_TRACE.
 */
const struct mark *translate(uint64_t pc, struct code_range range, enum mode mode,
			     enum entry_kind kind, bool for_estimates);
