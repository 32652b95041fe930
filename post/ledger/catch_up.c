/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/ledger/catch_up.h"

#include <errno.h>

#include "post/util/users.h"

/* Where the next question begins. */
#define NOTE_SACCT_FROM "sacct_from"

#define DAY 86400
/* Slurm refuses an answer that is too long, so each question is for this much. */
#define SLICE_SECONDS DAY
/* Records reach slurmdbd late, so each question repeats at least this much of the last. */
#define OVERLAP_SECONDS 3600
/* How far back a ledger that has never asked goes for the jobs that it has. */
#define FIRST_REACH_SECONDS (30 * DAY)

static time_t first_instant(struct ledger *ledger, time_t now)
{
	time_t first = ledger_ask_number(
		ledger, "SELECT min(begin_time) FROM jobs WHERE scheduler = 'slurm'");

	return MAX(MIN(first ?: now, now - DAY), now - FIRST_REACH_SECONDS);
}

static bool others_await_records(struct ledger *ledger, time_t from)
{
	AUTO_STATEMENT sqlite3_stmt *any =
		ledger_prepare(ledger,
			       "SELECT 1 FROM jobs WHERE end_time >= %lld AND uid != %u"
			       " AND scheduler = 'slurm' AND slurm_state IS NULL",
			       (long long)from, geteuid());

	return ledger_step(ledger, any);
}

static int ask_in_slices(struct join *join, time_t from, time_t now, struct failure *failure)
{
	int err = 0;

	/* sacct's end is exclusive, and a job may have begun in this very second. */
	for (; from <= now && !err && !join->reader.stop; from += SLICE_SECONDS)
		err = sacct_ask_period(&join->reader, from, MIN(from + SLICE_SECONDS, now + 1),
				       failure);
	return err;
}

int ledger_catch_up(struct ledger *ledger, const struct settings *settings, time_t since,
		    struct join_counts *counts, struct failure *failure)
{
	time_t now = time(NULL), until = ledger_get_note(ledger, NOTE_SACCT_UNTIL);
	time_t from = ledger_get_note(ledger, NOTE_SACCT_FROM) ?: first_instant(ledger, now);
	size_t of_others = counts->of_others;
	bool may_be_restricted;
	struct join join;
	int err;

	from = MIN(from, since ?: from);
	join_begin(&join, ledger, settings, counts);
	ledger_set_note(ledger, NOTE_SACCT_FROM, from);
	err = ask_in_slices(&join, from, now, failure);
	/* With PrivateData=jobs, sacct shows the caller's own jobs and says nothing of the rest. */
	may_be_restricted = geteuid() != 0 && settings->spool[0] && counts->of_others == of_others;
	if (!err && may_be_restricted && others_await_records(ledger, from))
		err = failure_set(
			failure, -EACCES,
			"sacct shows no other user's jobs, as with PrivateData=jobs; run 'sacctmgr modify user %s set AdminLevel=Operator'",
			user_name(geteuid()));
	/*
	 * After slurmdbd has been down, it gets what it missed only by and by. So the time since
	 * the last answer is asked for once more.
	 */
	if (!err && !may_be_restricted)
		ledger_set_note(ledger, NOTE_SACCT_FROM,
				MAX(from, MIN(until ?: now, now - OVERLAP_SECONDS)));
	if (!err)
		ledger_set_note(ledger, NOTE_SACCT_UNTIL, now);
	join_end(&join);
	return err;
}
