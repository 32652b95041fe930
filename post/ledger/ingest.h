/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/verdict/roofs.h"
#include "post/ledger/database.h"
#include "preload/common/settings/definitions.h"

struct ingest_request {
	const char *root;
	bool is_spool;
	bool again; /* also read what has been read before */
	struct roof_request roofs;
	const struct settings *settings;
};

struct ingest_counts {
	size_t added;
	size_t updated;
	size_t unchanged;
	size_t simulated;
	size_t not_kept; /* too short, or retired */
	size_t bad;	 /* jobs and directories, each of which has had a message */
};

/* Adds to the counts. 0, or -errno if the root cannot be read; see also ledger->error. */
int ledger_ingest(struct ledger *ledger, const struct ingest_request *request,
		  struct ingest_counts *counts);
