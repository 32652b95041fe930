/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/ledger/groups.h"
#include "post/output/table.h"

/* The table of "acct --by": one row for each group. */
struct table groups_table(const struct groups *groups);

/* Cells that every table of sums has. The second are for programs alone. */
void group_labels_add(struct row *row, const struct groups *groups, const struct group *group);
void group_coverage_add(struct row *row, const struct group *group);
