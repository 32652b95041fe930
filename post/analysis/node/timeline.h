/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/host_state.h"
#include "post/analysis/node/controllers.h"

/* Rates over time, and their peaks: first for each socket, and then for its host. */

void timeline_begin_host(struct host_work *work);
/* These two need the metrics of the socket, or of the host, to be set already. */
void timeline_trace_socket(struct host_work *work, struct host_socket *socket,
			   const struct socket_count *count);
void timeline_finish_host(struct host_work *work);

/* Stores the peak bandwidth in metrics that have their mean, which is over so many seconds. */
void timeline_set_peak(struct metrics *metrics, struct peak peak, double seconds);

/* The peak that is stored in the metrics, times a factor. */
struct peak timeline_peak_of(const struct metrics *metrics, double factor);
