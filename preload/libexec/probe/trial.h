/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/plan/plan.h"

/*
 * A hypervisor may let an event open and run, and yet count nothing. This does some of the work
 * that the event counts, and is true if the event ran through it and stayed at 0.
 */
bool trial_finds_dead(const struct plan_event *event);

/* Whether the trial has any work for this event. It has none in half precision, for one. */
bool trial_has_work_for(const struct plan_event *event);
