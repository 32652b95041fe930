/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/ledger/database.h"

/* The ledger's tables, in each of its versions. docs/reference/ledger-schema.md describes them. */

#define LEDGER_APPLICATION_ID 0x64746c79 /* "dtly" */

/* Gives an empty file the first version, and leaves any other alone. */
void schema_create(struct ledger *ledger);

/* Brings the ledger to the current version, in one transaction. */
void schema_migrate(struct ledger *ledger);

/* For a reader: puts temporary tables in front of an older ledger, which stays as it is. */
void schema_pretend_current(struct ledger *ledger);
