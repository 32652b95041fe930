/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/* The state that sacct -s would take this for, as in "F" or "failed"; NULL if there is none. */
const char *slurm_state_named(const char *typed);
