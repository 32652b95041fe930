/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/runtime/recording.h"

/* Collects everybody's part of the process's totals. They last until the next call. */
void totals_gather(struct recording *recording, struct dump_process *process);
