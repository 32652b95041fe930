/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/accounting/overview.h"

#include <math.h>

#include "post/accounting/groups_table.h"
#include "post/accounting/listing.h"
#include "post/accounting/waste_tables.h"
#include "post/ledger/groups.h"
#include "post/output/chart.h"
#include "post/output/markup.h"
#include "post/output/phrases.h"
#include "post/output/roofline.h"
#include "post/util/dates.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

#define POINTS_MAX 2000
#define ROWS_MAX 12
#define SMALLEST_RADIUS 2.0
#define LARGEST_RADIUS 18.0

/* For the programs with the most core hours. All others are grey. */
static const char *const colours[] = { "blue", "red", "green", "purple", "orange" };

struct overview {
	FILE *out;
	struct ledger *ledger;
	const struct query *query;
	struct arena *arena;
	struct group total;
};

static struct query top(const struct overview *page, enum sort sort, uint64_t limit)
{
	struct query query = *page->query;

	query.steps = query.reverse = false;
	query.sort = sort;
	query.limit = limit;
	return query;
}

static void print_header(const struct overview *page)
{
	AUTO_STATEMENT sqlite3_stmt *span = ledger_prepare(
		page->ledger, "SELECT min(begin_time), max(end_time) FROM jobs WHERE %s",
		query_condition(page->query, page->arena));

	markup(page->out, "<header><p class=\"brand\">dramtally</p><h1>Site overview</h1><p>%s",
	       quantity_of((double)page->total.jobs, "job").text);
	if (page->total.jobs && ledger_step(page->ledger, span))
		markup(page->out, ", from %s to %s",
		       date_format(sqlite3_column_double(span, 0), "%Y-%m-%d %H:%M").text,
		       date_format(sqlite3_column_double(span, 1), "%Y-%m-%d %H:%M %Z").text);
	markup(page->out, "</p></header>\n");
}

static void print_tile(FILE *out, const char *title, const char *value, const char *note)
{
	markup(out,
	       "<div class=\"tile\"><h3>%s</h3><p class=\"value%s\">%s</p><p class=\"note\">%s</p></div>\n",
	       title, value ? "" : " missing", value ?: "none", note);
}

static void print_traffic_tile(const struct overview *page, const char *title,
			       const struct traffic_sum *sum)
{
	struct figure bytes = traffic_sum_bytes(sum);
	struct quantity value = figure_text(&bytes, UNIT_BYTES);

	print_tile(page->out, title, sum->jobs ? value.text : NULL,
		   FORMAT(page->arena, "in %s", quantity_of((double)sum->jobs, "job").text));
}

static void print_tiles(const struct overview *page)
{
	const struct group *total = &page->total;
	uint64_t uncounted = total->jobs - total->measured.jobs - total->estimated.jobs;
	double bound = group_memory_bound_share(total);

	markup(page->out, "<div class=\"tiles\">\n");
	if (total->sums[SUM_ALLOCATED] > 0)
		print_tile(page->out, "Seen",
			   quantity(group_coverage(total, SUM_SEEN), UNIT_SHARE).text,
			   FORMAT(page->arena, "of the %s core hours that Slurm allocated",
				  quantity(total->sums[SUM_ALLOCATED] / 3600, UNIT_RATIO).text));
	print_tile(page->out, "Core hours",
		   quantity(group_core_seconds(total) / 3600, UNIT_RATIO).text,
		   FORMAT(page->arena, "%s without a count of traffic",
			  quantity_of((double)uncounted, "job").text));
	print_traffic_tile(page, "Measured DRAM traffic", &total->measured);
	print_traffic_tile(page, "Estimated DRAM traffic", &total->estimated);
	print_tile(page->out, "Bound by memory",
		   isnan(bound) ? "not known" : quantity(bound, UNIT_SHARE).text,
		   isnan(bound) ? "needs counters, and 'dramtally calibrate' on the nodes"
				: "of the core hours that have bytes and a verdict");
	markup(page->out, "</div>\n");
}

static const char *colour_of(const struct groups *programs, const char *program)
{
	for (size_t i = 0; i < programs->count; i++)
		if (text_equal(programs->items[i].labels[0] ?: "", program ?: ""))
			return colours[i];
	return "grey";
}

/* A job's point on the roofline. Its area is in proportion to the job's core hours. */
static struct roofline_point point_of(const struct job_row *job, double most_core_seconds,
				      const struct groups *programs, struct arena *arena)
{
	return (struct roofline_point){
		.name = FORMAT(arena, "%s (%s)", job->program ?: "", job->id ?: ""),
		.note = FORMAT(arena, "%s, %s core hours, %s", job->user ?: "",
			       quantity(job->core_seconds / 3600, UNIT_RATIO).text,
			       figure_quality(&job->arithmetic_intensity, arena)),
		.colour = colour_of(programs, job->program),
		.intensity = job->arithmetic_intensity.value,
		.flops_per_second = job->flops.value / job->core_seconds,
		.radius = MAX(LARGEST_RADIUS * sqrt(job->core_seconds / most_core_seconds),
			      SMALLEST_RADIUS),
		.weak = job->arithmetic_intensity.quality < QUALITY_SCALED,
		.crowd = true,
	};
}

static void print_legend(const struct overview *page, const struct groups *programs)
{
	markup(page->out, "<div class=\"legend\">");
	for (size_t i = 0; i < programs->count; i++)
		chart_key(page->out, colours[i], programs->items[i].labels[0] ?: "(none)");
	if (programs->count == ARRAY_SIZE(colours))
		chart_key(page->out, "grey", "other programs");
	markup(page->out, "</div>\n");
}

/* Jobs come largest first, so that small points lie on top, and the roofs are the largest's. */
static struct roofline plot_jobs(const struct overview *page, const struct groups *programs)
{
	struct query largest = top(page, SORT_CORE_HOURS, POINTS_MAX);
	struct roofline_roof *roof = NEW(page->arena, struct roofline_roof, 1);
	struct roofline chart = { "The site's jobs, for each core", roof };
	AUTO_LISTING struct listing jobs;
	struct roofline_point *points = NULL;
	double most_core_seconds = 0;

	largest.placeable_only = true;
	listing_open(&jobs, page->ledger, &largest, page->arena);
	FOR_EACH(key, jobs.keys, jobs.count) {
		struct job_row job = listing_fetch(&jobs, *key, page->arena);

		most_core_seconds = MAX(most_core_seconds, job.core_seconds);
		*APPEND(page->arena, points, chart.point_count) =
			point_of(&job, most_core_seconds, programs, page->arena);
		if (!chart.roof_count && (job.bandwidth_roof > 0 || job.compute_roof > 0)) {
			*roof = (struct roofline_roof){ fmax(job.bandwidth_roof, 0), "Memory",
							fmax(job.compute_roof, 0), "Compute" };
			chart.roof_count = 1;
		}
	}
	chart.points = points;
	return chart;
}

static void print_roofline(const struct overview *page)
{
	struct query leading = top(page, SORT_CORE_HOURS, ARRAY_SIZE(colours));
	struct groups programs = { { GROUP_PROGRAM }, 1 };
	struct roofline chart;

	groups_sum(&programs, page->ledger, &leading, page->arena);
	chart = plot_jobs(page, &programs);
	markup(page->out, "<section><h2>Roofline, for each core</h2>\n");
	if (!chart.point_count) {
		markup(page->out,
		       "<p>No job has both FLOPs and bytes. <code>dramtally check</code> on a compute node says why.</p></section>\n");
		return;
	}
	print_legend(page, &programs);
	roofline_draw(page->out, &chart);
	markup(page->out,
	       "<p class=\"note\">%s%s with both FLOPs and bytes. A point's area is its core hours; a hollow one is estimated. %s</p></section>\n",
	       chart.point_count == POINTS_MAX ? "The largest " : "",
	       quantity_of((double)chart.point_count, "job").text,
	       chart.roof_count
		       ? "The roofs are one core's share of those of the largest job; a job that leaves cores idle can exceed them."
		       : "For roofs, run 'dramtally calibrate' on a compute node and then 'dramtally acct ingest --again'.");
}

static void print_groups(const struct overview *page, enum grouping by, const char *title)
{
	struct query query =
		top(page,
		    page->total.measured.jobs || page->total.estimated.jobs ? SORT_BYTES
									    : SORT_CORE_HOURS,
		    ROWS_MAX);
	struct groups groups = { { by }, 1, .wide = true };
	struct table table;

	groups_sum(&groups, page->ledger, &query, page->arena);
	if (!groups.count || (groups.count == 1 && !groups.items[0].labels[0]))
		return;
	table = groups_table(&groups);
	markup(page->out, "<section><h2>%s</h2>\n", title);
	table_print_html(page->out, &table);
	markup(page->out, "</section>\n");
}

static void print_largest_jobs(const struct overview *page)
{
	struct query query = top(page, SORT_BYTES, ROWS_MAX);
	AUTO_LISTING struct listing jobs;
	struct table table;

	listing_open(&jobs, page->ledger, &query, page->arena);
	table = listing_table(&jobs);
	markup(page->out, "<section><h2>Jobs that moved the most</h2>\n");
	table_print_html(page->out, &table);
	markup(page->out, "</section>\n");
}

static void print_waste(const struct overview *page)
{
	struct query query = top(page, SORT_WASTE, ROWS_MAX);
	AUTO_LISTING struct listing jobs = {};
	struct table table;

	if (!(page->total.sums[SUM_WASTED] > 0))
		return;
	listing_open(&jobs, page->ledger, &query, page->arena);
	table = waste_table_of_jobs(&jobs);
	markup(page->out, "<section><h2>Jobs that wasted the most</h2>\n<p>%s</p>\n",
	       waste_summary(&page->total, page->arena));
	table_print_html(page->out, &table);
	markup(page->out, "</section>\n");
}

void overview_print(FILE *out, struct ledger *ledger, const struct query *query,
		    struct arena *arena)
{
	struct overview page = { out, ledger, query, arena, groups_total(ledger, query, arena) };

	page_begin(out, "dramtally: site overview");
	print_header(&page);
	print_tiles(&page);
	print_roofline(&page);
	print_groups(&page, GROUP_PROGRAM, "Leading programs");
	print_groups(&page, GROUP_USER, "Leading users");
	print_groups(&page, GROUP_ACCOUNT, "Leading accounts");
	print_groups(&page, GROUP_PARTITION, "Partitions");
	print_largest_jobs(&page);
	print_waste(&page);
	page_end(out);
}
