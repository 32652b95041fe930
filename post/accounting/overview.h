/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdio.h>

#include "post/ledger/query.h"

/* One page on the jobs that the query selects: totals, a roofline, and who moves the most. */
void overview_print(FILE *out, struct ledger *ledger, const struct query *query,
		    struct arena *arena);
