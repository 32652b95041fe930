/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/node/controllers.h"

/* Memory controllers count everybody. This tells the part that is a job's, or one step's. */

/* Less than this part of a thread's or a job's CPU time is as good as none. */
#define NEGLIGIBLE_SHARE 0.01

/* The ranks of a step, or of the job, on one host. */
struct selection {
	const struct model_rank *ranks;
	size_t rank_count;
	const struct spans *windows;
	const struct node_step
		*node_step; /* if it is a step, to which the job's other steps are others */
};

/* What they did on one socket. */
struct usage {
	struct amounts bound;	 /* of the threads that stayed on it */
	double cpu_seconds;	 /* of whole processes, as the busy time has it */
	double thread_seconds;	 /* of the application's threads alone */
	double all_cpu_seconds;	 /* the same on all sockets */
	double unbound_seconds;	 /* of the threads that did not stay */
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
};

struct sharing sharing_find(const struct host_work *work, const struct selection *selection,
			    const struct socket_count *count, const struct usage *usage);

/* That share of one of the socket's counts. */
struct figure sharing_apply(const struct sharing *sharing, const struct figure *whole);

void sharing_warn(struct host_work *work, const struct socket_count *count,
		  const struct sharing *sharing);
