/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/host_state.h"

/* Analyses the records of one host. False if it has nothing of the step that is wanted. */
bool host_analyse(struct host_work *work);
