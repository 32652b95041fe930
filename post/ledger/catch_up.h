/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/ledger/join.h"

/*
 * Asks sacct for all that has happened since it last answered, or since the given instant if that
 * is not 0, and joins it. Returns 0, or -errno if sacct has failed or has kept records back; the
 * next call then asks for them again. See also ledger->error.
 */
int ledger_catch_up(struct ledger *ledger, const struct settings *settings, time_t since,
		    struct join_counts *counts, struct failure *failure);
