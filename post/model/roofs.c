/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/model/roofs.h"

const struct roof_info roof_table[ROOF_COUNT] = {
	[ROOF_BANDWIDTH] = { "dram_bytes_per_second", "Memory", UNIT_BYTES_PER_SECOND },
	[ROOF_L1] = { "l1_bytes_per_second", "L1", UNIT_BYTES_PER_SECOND },
	[ROOF_L2] = { "l2_bytes_per_second", "L2", UNIT_BYTES_PER_SECOND },
	[ROOF_L3] = { "l3_bytes_per_second", "L3", UNIT_BYTES_PER_SECOND },
	[ROOF_DOUBLE_VECTOR] = { "double_vector_flops_per_second", "Double, vector",
				 UNIT_FLOPS_PER_SECOND },
	[ROOF_DOUBLE_SCALAR] = { "double_scalar_flops_per_second", "Double, scalar",
				 UNIT_FLOPS_PER_SECOND },
	[ROOF_SINGLE_VECTOR] = { "single_vector_flops_per_second", "Single, vector",
				 UNIT_FLOPS_PER_SECOND },
	[ROOF_SINGLE_SCALAR] = { "single_scalar_flops_per_second", "Single, scalar",
				 UNIT_FLOPS_PER_SECOND },
};
