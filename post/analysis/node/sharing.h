/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/node/controllers.h"

/*
 * Finds the share of a socket's traffic that is a job's, or one step's. sharing.c has the method.
 */

/* Less than this part of a thread's or a job's CPU time is as good as none. */
#define NEGLIGIBLE_SHARE 0.01

/* The ranks of a step, or of the job, on one host. */
struct selection {
	const struct model_rank *ranks;
	size_t rank_count;
	const struct spans *windows;
	const struct node_step
		*node_step; /* set for a step; the job's other steps then count as others */
};

/* What they did on one socket. */
struct usage {
	struct amounts bound;	 /* the counts of the threads that stayed on it */
	double cpu_seconds;	 /* of whole processes, our threads included, like the busy time */
	double thread_seconds;	 /* of the application's threads alone */
	double all_cpu_seconds;	 /* the same on all sockets */
	double unbound_seconds;	 /* of the threads that moved between sockets */
	double starting_seconds; /* in MPI_Init, while the socket was read for earlier ranks */
	double fill_bytes;
	double threads;
};

struct sharing {
	double others_seconds;
	double share;
	bool shared;
	bool by_fills;
	enum bound bound;
	const struct figure *own_bytes; /* if they were counted apart; the share may then pass 1 */
};

struct sharing sharing_find(const struct host_work *work, const struct selection *selection,
			    const struct socket_count *count, const struct usage *usage);

/* Takes the job's bytes from resctrl where that is the better count. Returns whether it has. */
bool sharing_prefer_resctrl(const struct selection *selection, const struct socket_count *counts,
			    struct sharing *sharings, size_t socket_count);

/* That share of one of the socket's counts. */
struct figure sharing_apply(const struct sharing *sharing, const struct figure *whole);

void sharing_warn(struct host_work *work, const struct socket_count *count,
		  const struct sharing *sharing);
