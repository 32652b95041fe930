/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/host_state.h"

/* What one socket's own counters saw: everybody's traffic and energy. */

struct socket_count {
	uint32_t socket;
	struct figure bytes; /* these three: of all its memory, by traffic_of_memories() */
	struct figure read_bytes;
	struct figure write_bytes;
	struct figure ddr_bytes;
	struct figure hbm_bytes;
	struct figure package_joules;
	struct figure dram_joules;
	struct figure
		job_bytes;   /* from resctrl: what the job's threads on it moved, to any memory */
	double seconds;	     /* for which it was read */
	double coverage;     /* the part of the windows for which it was read */
	double busy_seconds; /* everybody's CPU time */
	size_t readings;
};

/* Counts within the windows of one step. With NULL for them, it counts all that the job read. */
struct socket_count controllers_count(const struct host_work *work, uint32_t socket,
				      const struct spans *windows);

/* Gives the socket its channels and its events, and warns if it is lopsided. */
void controllers_itemise(struct host_work *work, struct host_socket *socket,
			 const struct spans *windows, const struct socket_count *count);
