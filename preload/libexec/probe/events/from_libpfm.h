/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/plan/plan.h"

/* Sets the configs of the core event that libpfm4 knows by this name. 0 or -ENOENT. */
int libpfm_encode(const char *name, struct plan_event *event);
