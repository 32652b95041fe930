/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/dump/stacks.h"

/* clang-format off */
const struct wire_layout dump_stack_node_layout = WIRE_LAYOUT(struct dump_stack_node,
	WIRE_VALUE(struct dump_stack_node, caller),
	WIRE_STRUCT(struct dump_stack_node, code, dump_code_address_layout),
	WIRE_VALUE(struct dump_stack_node, on_main_thread),
	WIRE_VALUE(struct dump_stack_node, samples),
	WIRE_VALUE(struct dump_stack_node, user_us),
	WIRE_VALUE(struct dump_stack_node, system_call_us),
	WIRE_VALUE(struct dump_stack_node, page_fault_us),
	WIRE_VALUE(struct dump_stack_node, kernel_us),
	WIRE_VALUE(struct dump_stack_node, asleep_us),
	WIRE_VALUE(struct dump_stack_node, queued_us));

const struct wire_layout dump_snapshot_layout = WIRE_LAYOUT(struct dump_snapshot,
	WIRE_STRUCT(struct dump_snapshot, code, dump_code_address_layout),
	WIRE_VALUE(struct dump_snapshot, tid),
	WIRE_NUMBERS(struct dump_snapshot, registers, register_count, 64));

const struct wire_layout dump_usage_layout = WIRE_LAYOUT(struct dump_usage,
	WIRE_VALUE(struct dump_usage, page_faults),
	WIRE_VALUE(struct dump_usage, io_calls),
	WIRE_VALUE(struct dump_usage, io_bytes),
	WIRE_VALUE(struct dump_usage, met_denormals));
/* clang-format on */
