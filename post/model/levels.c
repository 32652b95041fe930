/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/model/levels.h"

const struct memory_level memory_levels[MEMORY_LEVELS] = {
	{ "L1", "l1", ROOF_L1 },
	{ "L2", "l2", ROOF_L2 },
	{ "L3", "l3", ROOF_L3 },
	{ "DRAM", "dram", ROOF_BANDWIDTH },
};

struct level_traffic level_traffic(const struct model *model, const struct model_function *function,
				   const struct roofs *roofs, int level)
{
	const struct figure *share = &function->metrics.of[METRIC_TIME_SHARE];
	struct figure seconds = figure_with_value(share, share->value * model->job.elapsed_seconds);
	struct level_traffic traffic = { level == MEMORY_DRAM
						 ? function->metrics.of[METRIC_DRAM_BYTES]
						 : function->cache_bytes[level] };

	traffic.bytes_per_second = figure_ratio(&traffic.bytes, &seconds);
	traffic.share_of_roof = figure_value(&traffic.bytes_per_second) /
				figure_value(&roofs->job.of[memory_levels[level].roof]);
	return traffic;
}

int level_nearest_roof(const struct model *model, const struct model_function *function,
		       const struct roofs *roofs, int first)
{
	double greatest = 0;
	int nearest = -1;

	for (int level = first; level < MEMORY_LEVELS; level++) {
		double share = level_traffic(model, function, roofs, level).share_of_roof;

		if (share > greatest) {
			greatest = share;
			nearest = level;
		}
	}
	return nearest;
}
