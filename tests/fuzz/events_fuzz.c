/* SPDX-License-Identifier: BSD-3-Clause */
/* DRAMTALLY_EVENTS, on this machine's PMUs and one made-up memory channel. Nothing is opened. */
#include <errno.h>
#include <string.h>

#include "preload/libexec/probe/common/schedule.h"
#include "preload/libexec/probe/common/topology.h"
#include "preload/libexec/probe/events/events.h"
#include "preload/libexec/probe/probe.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct socket_event channel = {
		.event = { "UNC_M_CAS_COUNT:RD", ROLE_READ_BYTES, 64, .channel = "uncore_imc_0" },
	};
	static struct arena lasting;
	static struct probe node;
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_FREE char *text = calloc(size + 1, 1);
	struct probe probe;

	if (!node.arena) {
		probe_start(&node, true, &lasting);
		topology_describe(&node);
		node.memory.first = &channel;
		node.refusal = -EPERM;
		events_list(&node);
	}
	probe = node;
	probe.arena = &arena;
	probe.plan.note_count = 0;
	schedule_start(&probe);
	events_plan(&probe, memcpy(must_have(text), data, size));
	return 0;
}
