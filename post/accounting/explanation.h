/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/ledger/database.h"
#include "post/output/terminal.h"
#include "preload/common/settings/definitions.h"

/*
 * A short text for the owner of the job with this key: what it held, what it used, and which
 * #SBATCH line to change. No line begins with anything that a user wrote, so it can go into a mail.
 */
void explanation_print(struct terminal *terminal, struct ledger *ledger, int64_t key,
		       const struct settings *settings);
