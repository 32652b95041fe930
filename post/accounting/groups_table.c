/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/accounting/groups_table.h"

#include "preload/common/support/alloc.h"

void group_labels_add(struct row *row, const struct groups *groups, const struct group *group)
{
	for (size_t i = 0; i < groups->by_count; i++) {
		const char *key = grouping_names[groups->by[i]];

		row_text(row, key, NULL, group->labels[i]);
		row_text(row, NULL, FORMAT(&row->arena, "%c%s", key[0] - 'a' + 'A', key + 1),
			 group->labels[i] ?: "(none)");
	}
}

void group_coverage_add(struct row *row, const struct group *group)
{
	row_number(row, "unseen_jobs", NULL, UNIT_COUNT, (double)group->unseen_jobs);
	row_number(row, "allocated_core_seconds", NULL, UNIT_SECONDS, group->sums[SUM_ALLOCATED]);
	row_number(row, "seen_share", NULL, UNIT_SHARE, group_coverage(group, SUM_SEEN));
}

static void fill_group(struct row *row, const void *item)
{
	const struct groups *groups = row->context;
	const struct group *group = item;
	struct figure measured = traffic_sum_bytes(&group->measured);
	struct figure estimated = traffic_sum_bytes(&group->estimated);
	struct figure flops = group_flops(group);
	struct figure bandwidth = group_bandwidth_per_core(group),
		      intensity = group_intensity(group);

	group_labels_add(row, groups, group);
	row_number(row, "jobs", "Jobs", UNIT_COUNT, (double)group->jobs);
	row_number(row, "jobs_without_bytes", groups->wide ? "Uncounted" : NULL, UNIT_COUNT,
		   (double)(group->jobs - group->measured.jobs - group->estimated.jobs));
	row_number(row, "core_seconds", NULL, UNIT_SECONDS, group_core_seconds(group));
	row_number(row, NULL, "Alloc h", UNIT_RATIO, group->sums[SUM_ALLOCATED] / 3600);
	row_number(row, NULL, "Seen", UNIT_SHARE, group_coverage(group, SUM_SEEN));
	row_number(row, NULL, "Core h", UNIT_RATIO, group_core_seconds(group) / 3600);
	row_figure(row, "measured_dram_bytes", "Measured", UNIT_BYTES, &measured);
	row_figure(row, "estimated_dram_bytes", "Estimated", UNIT_BYTES, &estimated);
	row_figure(row, "dram_bytes_per_core_second", "Per core", UNIT_BYTES_PER_SECOND,
		   &bandwidth);
	row_figure(row, "flops", groups->wide ? "FLOPs" : NULL, UNIT_FLOPS, &flops);
	row_figure(row, "arithmetic_intensity", "FLOP/B", UNIT_RATIO, &intensity);
	row_number(row, "memory_bound_share", "Mem-bound", UNIT_SHARE,
		   group_memory_bound_share(group));
	group_coverage_add(row, group);
}

struct table groups_table(const struct groups *groups)
{
	return TABLE_OF(groups->items, groups->count, fill_group, groups);
}
