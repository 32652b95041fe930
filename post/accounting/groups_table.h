/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/ledger/groups.h"
#include "post/output/table.h"

/* The table of "acct --by": one row for each group. */
struct table groups_table(const struct groups *groups);
