/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/host_state.h"

/* Sets how many cores the job had on the host and its sockets, and warns of mistakes in binding. */
void placement_examine(struct host_work *work);
