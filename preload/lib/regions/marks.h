/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/api/runtime.h"

/* Regions that the application marks, with dramtally.h or the Fortran module. */

/* The calling thread is about to start a team, whose work belongs to the regions that it is in. */
void marks_widen_to_team(void);

void marks_retire_thread(struct thread *owner);
