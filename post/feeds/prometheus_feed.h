/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdio.h>

#include "post/ledger/database.h"

/*
 * The ledger's totals for node_exporter's textfile collector (docs/admin/feeds.md). So many users,
 * accounts and programs are named. The number of series has a bound, whatever names users choose.
 */
void prometheus_feed_print(FILE *out, struct ledger *ledger, size_t leaders, struct arena *arena);
