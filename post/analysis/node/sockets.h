/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/host_state.h"

/*
 * Joins what the threads counted with what the sockets did, and tells the job's part from others'.
 */

/* Lists the sockets of all the plans on the host. */
void sockets_list(struct host_work *work);

/* The amounts of the host, and the figures of its sockets. */
void sockets_measure_host(struct host_work *work);
/* Sets the amounts of one of the host's several steps. The job's other steps count as others. */
void sockets_measure_node_step(struct host_work *work, struct node_step *node_step);

/* The part of a thread's time that it spent on one of the host's sockets. */
double thread_share_of_socket(const struct host *host, const struct model_rank *rank,
			      const struct model_thread *thread, size_t socket);
