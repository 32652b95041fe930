/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/dump/timeline.h"

#include "preload/common/base/clock.h"

/* clang-format off */
const struct wire_layout dump_sample_layout = WIRE_LAYOUT(struct dump_sample,
	WIRE_VALUE(struct dump_sample, key),
	WIRE_VALUE(struct dump_sample, begin_ms),
	WIRE_VALUE(struct dump_sample, length_ms),
	WIRE_VALUE(struct dump_sample, flops),
	WIRE_VALUE(struct dump_sample, bytes),
	WIRE_VALUE(struct dump_sample, mpi_ms));

const struct wire_layout dump_traffic_layout = WIRE_LAYOUT(struct dump_traffic,
	WIRE_VALUE(struct dump_traffic, key),
	WIRE_VALUE(struct dump_traffic, domain),
	WIRE_VALUE(struct dump_traffic, begin_us),
	WIRE_VALUE(struct dump_traffic, length_us),
	WIRE_VALUE(struct dump_traffic, read_bytes),
	WIRE_VALUE(struct dump_traffic, write_bytes),
	WIRE_VALUE(struct dump_traffic, unsplit_bytes),
	WIRE_VALUE(struct dump_traffic, peak_bytes_per_second),
	WIRE_VALUE(struct dump_traffic, busy_ms));
/* clang-format on */

uint64_t timeline_interval_ns(uint64_t age_ns)
{
	uint64_t interval = NS_PER_SECOND;

	if (age_ns < 2 * NS_PER_SECOND)
		return NS_PER_SECOND / 4;
	while (interval < 64 * NS_PER_SECOND && 2 * interval <= age_ns / 20)
		interval *= 2;
	return interval;
}
