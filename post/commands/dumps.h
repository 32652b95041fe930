/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/base/arena.h"

/* DIR, or the user's part of the site's spool that holds the job: JOB[.STEP], or NULL for the
 * newest. */
const char *folder_of_dumps(const char *job, struct arena *arena);
