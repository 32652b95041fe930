/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/dump/profile.h"

/* clang-format off */
const struct wire_layout dump_object_layout = WIRE_LAYOUT(struct dump_object,
	WIRE_VALUE(struct dump_object, path),
	WIRE_VALUE(struct dump_object, build_id));

const struct wire_layout dump_place_layout = WIRE_LAYOUT(struct dump_place,
	WIRE_VALUE(struct dump_place, object),
	WIRE_VALUE(struct dump_place, address));

const struct wire_layout dump_spot_layout = WIRE_LAYOUT(struct dump_spot,
	WIRE_STRUCT(struct dump_spot, place, dump_place_layout),
	WIRE_VALUE(struct dump_spot, cpu_ns),
	WIRE_VALUE(struct dump_spot, flops),
	WIRE_VALUE(struct dump_spot, read_bytes),
	WIRE_VALUE(struct dump_spot, write_bytes),
	WIRE_ENUM(struct dump_spot, kind, SPOT_KIND_COUNT),
	WIRE_VALUE(struct dump_spot, off_cpu_ns));
/* clang-format on */
