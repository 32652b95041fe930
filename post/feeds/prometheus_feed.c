/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/feeds/prometheus_feed.h"

#include "post/ledger/groups.h"
#include "post/ledger/totals.h"
#include "post/output/exposition.h"
#include "preload/common/base/text.h"

#define PARTITIONS_MAX 64
#define WEEK_SECONDS (7L * 86400)
#define OTHER "(other)"

/*
 * The first partitions that the ledger met keep their names, and all later ones share one. So no
 * amount ever moves from one series to another, which would look like a restart.
 */
static void print_counter(struct exposition *feed, struct ledger *ledger,
			  const struct total_kind *kind)
{
	AUTO_STATEMENT sqlite3_stmt *row = ledger_prepare(
		ledger,
		"SELECT ifnull(named.cluster, %Q), ifnull(named.partition, %Q), sum(counter) FROM totals"
		" LEFT JOIN (SELECT cluster, partition FROM totals GROUP BY 1, 2 ORDER BY min(key) LIMIT %d)"
		" AS named USING (cluster, partition) WHERE name = %Q GROUP BY 1, 2",
		OTHER, OTHER, PARTITIONS_MAX, kind->name);

	exposition_begin_family(feed, FORMAT(feed->arena, "dramtally_%s_total", kind->name),
				kind->help);
	while (ledger_step(ledger, row))
		EXPOSE(feed, sqlite3_column_double(row, 2), "cluster",
		       (const char *)sqlite3_column_text(row, 0), "partition",
		       (const char *)sqlite3_column_text(row, 1));
}

static void print_note(struct exposition *feed, struct ledger *ledger, const char *note,
		       const char *name, const char *help)
{
	exposition_begin_family(feed, name, help);
	EXPOSE(feed, (double)ledger_get_note(ledger, note) ?: NAN, NULL);
}

static struct groups last_week_by(struct ledger *ledger, enum grouping by, struct arena *arena)
{
	struct query query = { .has_start = true,
			       .start = time(NULL) - WEEK_SECONDS,
			       .sort = SORT_WASTE };
	struct groups groups = { { by }, 1, .with_waste = true };

	groups_sum(&groups, ledger, &query, arena);
	return groups;
}

static void print_leaders(struct exposition *feed, const struct groups *groups, size_t leaders,
			  enum group_sum sum, const char *noun)
{
	const char *label = grouping_names[groups->by[0]];
	double rest = NAN;

	exposition_begin_family(
		feed, FORMAT(feed->arena, "dramtally_recent_%s_%s_core_seconds", label, noun),
		FORMAT(feed->arena, "Core time %s in the last week's jobs, by %s", noun, label));
	FOR_EACH(group, groups->items, groups->count) {
		const char *name = group->labels[0];

		if ((size_t)(group - groups->items) < leaders && name && !text_equal(name, OTHER))
			EXPOSE(feed, group->sums[sum], label, name);
		else
			add_known(&rest, group->sums[sum]);
	}
	EXPOSE(feed, rest, label, OTHER);
}

/* We choose these names, so they are few. */
static void print_kinds(struct exposition *feed, struct ledger *ledger, enum grouping by)
{
	struct groups groups = last_week_by(ledger, by, feed->arena);
	const char *label = grouping_names[by];

	exposition_begin_family(
		feed, FORMAT(feed->arena, "dramtally_recent_%s_core_seconds", label),
		FORMAT(feed->arena, "Recorded core time of the last week's jobs, by their %s",
		       label));
	FOR_EACH(group, groups.items, groups.count)
		if (group->labels[0])
			EXPOSE(feed, group_core_seconds(group), label, group->labels[0]);
}

void prometheus_feed_print(FILE *out, struct ledger *ledger, size_t leaders, struct arena *arena)
{
	static const enum grouping named[] = { GROUP_USER, GROUP_ACCOUNT, GROUP_PROGRAM };
	struct exposition feed = { out, arena };

	/* One snapshot, so that a ratio of two counters is of the same jobs. */
	ledger_execute(ledger, "BEGIN");
	FOR_EACH(kind, total_kinds, TOTAL_KIND_COUNT)
		print_counter(&feed, ledger, kind);
	print_note(&feed, ledger, NOTE_INGESTED_AT, "dramtally_last_ingest_timestamp_seconds",
		   "When the spool was last read");
	print_note(&feed, ledger, NOTE_SACCT_UNTIL, "dramtally_last_sacct_timestamp_seconds",
		   "When sacct last answered in full");
	ledger_execute(ledger, "COMMIT");
	print_kinds(&feed, ledger, GROUP_VERDICT);
	print_kinds(&feed, ledger, GROUP_FINDING);
	FOR_EACH(by, named, leaders ? ARRAY_SIZE(named) : 0) {
		struct groups groups = last_week_by(ledger, *by, arena);

		print_leaders(&feed, &groups, leaders, SUM_WASTED, "wasted");
		print_leaders(&feed, &groups, leaders, SUM_ALLOCATED, "allocated");
	}
}
