/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/cli/command.h"
#include "post/ledger/query.h"

/* The options with which the subcommands of acct choose jobs. */
struct acct_selection {
	struct option_list filters[FILTER_COUNT];
	const char *start, *end;
	bool as_sacct;
};

/* clang-format off */
#define ACCT_FILTER(given, which) OPTION_LIST(&(given)->filters[FILTER_##which])
#define ACCT_SELECTION_OPTIONS(given) \
	{ "jobs", 'j', "LIST", "these jobs: JOB, ARRAY, ARRAY_TASK or JOB.STEP", ACCT_FILTER(given, JOB) }, \
	{ "user", 'u', "LIST", "these users' jobs, by name or number", ACCT_FILTER(given, USER) }, \
	{ "accounts", 'A', "LIST", "these accounts' jobs", ACCT_FILTER(given, ACCOUNT) }, \
	{ "partition", 'r', "LIST", "jobs in these partitions", ACCT_FILTER(given, PARTITION) }, \
	{ "program", 0, "LIST", "jobs of these programs; * and ? match anything", ACCT_FILTER(given, PROGRAM) }, \
	{ "name", 0, "LIST", "jobs with these names, likewise", ACCT_FILTER(given, NAME) }, \
	{ "clusters", 'M', "LIST", "jobs on these clusters", ACCT_FILTER(given, CLUSTER) }, \
	{ "state", 's', "STATE", "completed or incomplete jobs, or those in one of Slurm's states", \
	  ACCT_FILTER(given, STATE) }, \
	{ "starttime", 'S', "TIME", "jobs that ran after this time", OPTION_TEXT(&(given)->start) }, \
	{ "endtime", 'E', "TIME", "jobs that ran before this time", OPTION_TEXT(&(given)->end) }, \
	{ "allusers", 'a', NULL, "as for sacct; the default here", OPTION_SWITCH(&(given)->as_sacct) }, \
	{ "allocations", 'X', NULL, "likewise", OPTION_SWITCH(&(given)->as_sacct) }
/* clang-format on */

/* Adds them to the query. Each of these returns 0, or says what is wrong and returns its status. */
int acct_selection_parse(const struct acct_selection *given, struct query *query,
			 struct arena *arena);

/* Opens the ledger to read, for this query and for this argument of -o, which may be NULL. */
int acct_open_for_query(struct ledger *ledger, const char *path, const struct query *query,
			const char *output);
