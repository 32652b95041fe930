/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/dumps/records.h"

/*
 * The time for which a process was stopped is none of its running time. This sets the record's
 * pauses and running spans, and takes that time out of the clocked times in its totals.
 */
void record_take_out_pauses(struct record *record, struct arena *arena);
