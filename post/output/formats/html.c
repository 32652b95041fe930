/* SPDX-License-Identifier: BSD-3-Clause */
/* One page, with no script, whose size has a limit however large the job is. */
#include <string.h>
#include <time.h>

#include "post/output/markup.h"
#include "post/output/page/sections.h"
#include "post/output/phrases.h"
#include "preload/common/support/alloc.h"

#define PLACES_MAX 15
#define ROWS_MAX 64
#define WARNINGS_MAX 100
/* A longer table starts folded. */
#define OPEN_ROWS_MAX 8

static void print_header(const struct page *page)
{
	const struct model_job *job = &page->model->job;
	const char *processor = page->model->nodes[0]->processor;
	time_t begin = (time_t)job->begin_time;
	char date[64] = "";
	struct tm parts;

	if (gmtime_r(&begin, &parts))
		strftime(date, sizeof(date), "%Y-%m-%d %H:%M UTC", &parts);
	markup(page->out,
	       "<header>\n<p class=\"brand\">dramtally report</p>\n"
	       "<h1>%s <span class=\"tag %s\">%s</span></h1>\n<p>Job %s",
	       job->program, state_name(job->complete), state_name(job->complete), job->id);
	if (*job->identity.user)
		markup(page->out, " of %s", job->identity.user);
	markup(page->out, " &middot; %s &middot; %s &middot; %s",
	       job->simulated ? "simulated" : quantity(job->elapsed_seconds, UNIT_SECONDS).text,
	       phrase_size(page->model, page->arena), date);
	if (*processor)
		markup(page->out, " &middot; %s", processor);
	markup(page->out, "</p>\n<p><code>%s</code></p>\n</header>\n", job->command);
}

static void print_verdict(const struct page *page)
{
	const struct verdict *verdict = page->report->verdict;
	size_t length = strnlen(verdict->sentence, strlen(verdict->headline));

	markup(page->out, "<section class=\"verdict\">\n<p><strong>%s</strong>%s</p>\n",
	       verdict->headline, verdict->sentence + length);
	if (verdict->advice_count > verdict->advice->is_findings) {
		markup(page->out, "<ol>\n");
		FOR_EACH(advice, verdict->advice, verdict->advice_count)
			if (!advice->is_findings)
				markup_prose(page->out, "<li>", advice->text, "</li>\n");
		markup(page->out, "</ol>\n");
	}
	markup(page->out, "</section>\n");
}

static void print_gap(const struct page *page, const struct gap *gap)
{
	markup(page->out, "<li><strong>%s: %s.</strong> %s", gap->subjects,
	       figure_quality(gap->figure, page->arena),
	       figure_cause(gap->figure, page->arena) ?: "");
	if (gap->figure->fix)
		markup_prose(page->out, "<p><em>Fix:</em> ", gap->figure->fix, "</p>");
	markup(page->out, "</li>\n");
}

/* What the reader must know before trusting, or missing, the headline figures. */
static void print_alerts(const struct page *page)
{
	const struct model *model = page->model;
	struct gap *gaps;
	size_t count = find_gaps(model, false, &gaps, page->arena), missing = 0;

	FOR_EACH(gap, gaps, count)
		missing += !figure_known(gap->figure);
	if (!missing && !model->warning_count)
		return;
	markup(page->out, "<section class=\"alert\">\n<ul class=\"findings\">\n");
	FOR_EACH(warning, model->warnings, MIN(model->warning_count, WARNINGS_MAX)) {
		markup(page->out, "<li><span class=\"tag\">%s</span>", warning->code);
		markup_prose(page->out, " ", warning->message, "</li>\n");
	}
	FOR_EACH(gap, gaps, count) {
		if (!figure_known(gap->figure))
			print_gap(page, gap);
	}
	markup(page->out, "</ul>\n</section>\n");
}

static void print_code(const struct page *page, const struct view *view)
{
	if (!view->table(page->report, page->arena).count)
		return;
	markup(page->out, "<section id=\"%s\">\n<h2>%s</h2>\n", view->key, view->title);
	page_table(page, view, PLACES_MAX);
	markup(page->out, "</section>\n");
}

static void print_tables(const struct page *page)
{
	static const struct view *const views[] = { &step_view,	   &node_view,	&socket_view,
						    &channel_view, &event_view, &rank_view,
						    &thread_view,  &metric_view };

	markup(page->out, "<section id=\"tables\">\n<h2>Tables</h2>\n");
	FOR_EACH(view, views, ARRAY_SIZE(views)) {
		size_t count = (*view)->table(page->report, page->arena).count;
		bool open =
			count <= OPEN_ROWS_MAX && *view != &thread_view && *view != &channel_view;

		if (!count || (*view == &step_view && count == 1))
			continue;
		markup(page->out,
		       "<details id=\"by-%s\"%s><summary>%s <span class=\"note\">%s</span></summary>\n",
		       (*view)->name, open ? " open" : "", (*view)->title,
		       quantity((double)count, UNIT_COUNT).text);
		page_table(page, *view, ROWS_MAX);
		markup(page->out, "</details>\n");
	}
	markup(page->out, "</section>\n");
}

static void fill_origin(struct row *row, const void *item)
{
	const enum metric *metric = item;
	const struct figure *figure = &((const struct model *)row->context)->metrics.of[*metric];

	row_text(row, NULL, "Figure", metric_table[*metric].label);
	row_text(row, NULL, "Quality", figure_quality(figure, &row->arena));
	row_text(row, NULL, "Source", figure_known(figure) ? figure->source : NULL);
	row_text(row, NULL, "Reason", figure->reason);
}

static void print_quality(const struct page *page)
{
	static const enum metric metrics[] = { METRIC_DRAM_BYTES, METRIC_FLOPS, METRIC_CYCLES,
					       METRIC_ENERGY_JOULES, METRIC_CPU_SECONDS };
	const struct model *model = page->model;
	struct gap *gaps;
	size_t count = find_gaps(model, true, &gaps, page->arena);

	markup(page->out, "<section id=\"quality\">\n<h2>Data quality</h2>\n");
	table_print_html(page->out, &TABLE_OF(metrics, ARRAY_SIZE(metrics), fill_origin, model));
	markup(page->out, "<ul class=\"findings\">\n");
	FOR_EACH(gap, gaps, count)
		print_gap(page, gap);
	if (model->simulation)
		markup(page->out, "<li><strong>Simulation.</strong> From %s.</li>\n",
		       phrase_simulation(model->simulation, page->arena));
	markup_prose(page->out, "<li><strong>Roofs.</strong> ", page->report->roofs->origin,
		     "</li>\n</ul>\n</section>\n");
}

static void print_html(FILE *out, const struct report *report, struct arena *arena)
{
	const struct model *model = report->model;
	const struct page page = { out, report, model, arena };

	page_begin(out, FORMAT(arena, "%s, job %s: dramtally report", model->job.program,
			       model->job.id));
	print_header(&page);
	print_verdict(&page);
	page_findings(&page);
	page_tiles(&page);
	print_alerts(&page);
	page_flame_graph(&page);
	page_hot_lines(&page);
	page_roofline(&page);
	page_timeline(&page);
	page_heat_map(&page);
	page_rank_times(&page);
	print_code(&page, &function_view);
	print_code(&page, &level_view);
	print_code(&page, &loop_view);
	print_code(&page, &wait_view);
	print_code(&page, &call_site_view);
	print_code(&page, &region_view);
	page_placement(&page);
	print_tables(&page);
	print_quality(&page);
	page_end(out);
}

const struct format format_html = { "html", ".html", .print = print_html };
