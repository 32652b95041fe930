/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/dump/activity.h"

/* clang-format off */
const struct wire_layout dump_call_layout = WIRE_LAYOUT(struct dump_call,
	WIRE_VALUE(struct dump_call, name),
	WIRE_VALUE(struct dump_call, count),
	WIRE_VALUE(struct dump_call, time_ns),
	WIRE_VALUE(struct dump_call, bytes),
	WIRE_VALUE(struct dump_call, collective));

const struct wire_layout dump_call_site_layout = WIRE_LAYOUT(struct dump_call_site,
	WIRE_STRUCT(struct dump_call_site, code, dump_code_address_layout),
	WIRE_STRUCT(struct dump_call_site, call, dump_call_layout));

const struct wire_layout dump_region_layout = WIRE_LAYOUT(struct dump_region,
	WIRE_ENUM(struct dump_region, kind, REGION_KIND_COUNT),
	WIRE_VALUE(struct dump_region, name),
	WIRE_STRUCT(struct dump_region, code, dump_code_address_layout),
	WIRE_VALUE(struct dump_region, calls),
	WIRE_VALUE(struct dump_region, time_ns),
	WIRE_VALUE(struct dump_region, team_size),
	WIRE_VALUE(struct dump_region, mean_work_ns),
	WIRE_VALUE(struct dump_region, longest_work_ns),
	WIRE_VALUE(struct dump_region, counted_time_ns),
	WIRE_STRUCT(struct dump_region, counts, dump_counts_layout),
	WIRE_VALUE(struct dump_region, socket_calls),
	WIRE_VALUE(struct dump_region, socket_read_bytes),
	WIRE_VALUE(struct dump_region, socket_write_bytes),
	WIRE_VALUE(struct dump_region, socket_unsplit_bytes),
	WIRE_VALUE(struct dump_region, starter_address));
/* clang-format on */
