/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/base/text.h"
#include "post/output/phrases.h"
#include "post/output/summary.h"
#include "preload/common/support/alloc.h"

#define FINDINGS_SHOWN 3
#define WARNINGS_SHOWN 6
#define LONGEST_NAME 64

static void add_heading(struct screen *screen, const struct model *model)
{
	const struct model_job *job = &model->job;
	const char *time = FORMAT(screen->arena, " %s %s", job->complete ? "in" : "after",
				  quantity(job->elapsed_seconds, UNIT_SECONDS).text);
	const char *what =
		FORMAT(screen->arena, "%s, job %s: %s%s;",
		       terminal_cut(job->program, LONGEST_NAME, screen->arena),
		       terminal_cut(job->id, LONGEST_NAME, screen->arena),
		       state_name(job->complete), job->simulated ? " (simulated)" : time);
	const char *size = phrase_size(model, screen->arena);
	bool fits = terminal_width_of(what) + 1 + terminal_width_of(size) <= TERMINAL_WIDTH;

	screen_add(screen, NULL, "%s%s%s", what, fits ? " " : "\n", size)->style =
		job->complete ? STYLE_BOLD : STYLE_BAD;
}

static void add_blank_line(struct screen *screen)
{
	screen_add(screen, NULL, "%s", "")->need = NEED_SOME;
}

/* The first few come with their evidence and advice. */
static void add_findings(struct screen *screen, const struct report *report, size_t most,
			 size_t in_full)
{
	const struct findings *findings = &report->findings;

	for (size_t i = 0; i < MIN(findings->count, most); i++) {
		const struct finding *finding = &findings->items[i];
		struct screen_line *line =
			screen_add(screen, FORMAT(screen->arena, "Finding %zu", i + 1), "%s",
				   phrase_finding(finding, screen->arena));

		line->style = STYLE_BOLD;
		line->need = i == 0 ? NEED_ALWAYS : NEED_GREATLY;
		if (i < in_full)
			screen_add(screen, "", "%s %s", finding->evidence, finding->advice);
	}
}

static void add_verdict(struct screen *screen, const struct report *report)
{
	const struct verdict *verdict = report->verdict;

	screen_add(screen, NULL, "%s", verdict->sentence)->style = STYLE_ACCENT;
	add_findings(screen, report, report->verbose ? SIZE_MAX : FINDINGS_SHOWN,
		     report->verbose ? SIZE_MAX : 1);
	for (size_t i = 0; i < verdict->advice_count; i++)
		if (!verdict->advice[i].is_findings)
			screen_add(screen, "Advice", "%s", verdict->advice[i].text)->need =
				i || report->findings.count ? NEED_SOME : NEED_ALWAYS;
}

static void add_sources(struct screen *screen, const struct report *report)
{
	const struct model *model = report->model;
	const struct figure *bytes = &model->metrics.of[METRIC_DRAM_BYTES];
	const struct figure *flops = &model->metrics.of[METRIC_FLOPS];
	const char *of_bytes = figure_known(bytes) ? bytes->source : NULL;
	const char *of_flops = figure_known(flops) ? flops->source : NULL;

	screen_add(screen, "Sources", "%s", "");
	if (of_bytes && of_flops && text_equal(of_bytes, of_flops)) {
		screen_append(screen, "", "bytes, FLOPs: %s", of_bytes);
	} else {
		if (of_bytes)
			screen_append(screen, "", "bytes: %s", of_bytes);
		if (of_flops)
			screen_append(screen, "; ", "FLOPs: %s", of_flops);
	}
	if (model->simulation && !model->job.simulated)
		screen_append(screen, "; ", "simulated in job %s", model->simulation->id);
	if (!model->job.simulated)
		screen_append_if_room(screen, "; ", "times: measured");
}

static void add_gaps(struct screen *screen, const struct report *report)
{
	struct gap *gaps;
	size_t count = find_gaps(report->model, report->verbose, &gaps, screen->arena);
	const char *last_fix = "";

	FOR_EACH(gap, gaps, count) {
		const struct figure *figure = gap->figure;
		/* A user who added a simulated run knows already why the counters are missing. */
		bool old_news = figure->quality == QUALITY_SIMULATED && !report->verbose;
		struct screen_line *line = screen_add(
			screen, figure_known(figure) ? "Caveat" : "Missing", "%s: %s",
			gap->subjects, figure_cause(figure, screen->arena) ?: "no cause is known.");

		line->label_style = STYLE_WARNING;
		line->need = old_news ? NEED_SOME : NEED_ALWAYS;
		if (old_news || !figure->fix || text_equal(figure->fix, last_fix))
			continue;
		screen_add(screen, "Fix", "%s", phrase_quoted(figure->fix, screen->arena))
			->label_style = STYLE_WARNING;
		last_fix = figure->fix;
	}
}

/*
 * If there is a rate, always say how to get a roof for it, or why the roof is in doubt, unless the
 * advice has said so.
 */
static void add_roofs(struct screen *screen, const struct report *report)
{
	const struct figure *figures = report->model->metrics.of;
	const struct figure *roof = &report->roofs->job.of[ROOF_BANDWIDTH];
	bool wanted = figure_known(&figures[METRIC_DRAM_BYTES_PER_SECOND]) ||
		      figure_known(&figures[METRIC_FLOPS_PER_SECOND]);
	bool sound = figure_known(roof) && !roof->reason;
	bool advised =
		report->verdict->advice_count && report->verdict->advice[0].asks_to_calibrate;

	if (wanted || !sound)
		screen_add(screen, "Roofs", "%s", report->roofs->origin)->need =
			wanted && !sound && !advised ? NEED_ALWAYS : NEED_LITTLE;
}

static void add_warnings(struct screen *screen, const struct model *model, size_t most)
{
	size_t shown = MIN(model->warning_count, most), rest = model->warning_count - shown;

	FOR_EACH(warning, model->warnings, shown)
		screen_add(screen, "Warning", "%s", warning->message)->label_style = STYLE_BAD;
	if (rest)
		screen_add(screen, "", "and %zu more: see 'dramtally report --verbose'", rest);
}

static void add_hint(struct screen *screen, const struct report *report)
{
	const char *selection = report->selection ?: "";

	screen_add(screen, "More", "dramtally report%s --by %s, or -o report.html", selection,
		   selection[0]		    ? "rank"
		   : report->model->profile ? "finding|loop|wait|rank"
					    : "node|socket|rank|thread")
		->need = report->selection_is_news ? NEED_ALWAYS : NEED_LITTLE;
}

/* Adds the hint, after as many warnings as the screen has room for, and at least one. */
static void add_ending(struct screen *screen, const struct report *report)
{
	size_t before = screen->count, most = report->verbose ? SIZE_MAX : WARNINGS_SHOWN;

	do {
		screen->count = before;
		add_warnings(screen, report->model, most);
		add_hint(screen, report);
	} while (!report->verbose && !screen_can_fit(screen) && --most > 0);
}

static void print_summary(struct terminal *terminal, const struct report *report,
			  struct screen *screen)
{
	add_verdict(screen, report);
	add_blank_line(screen);
	summary_add_counts(screen, report, terminal->unicode);
	screen->usual_need = NEED_GREATLY;
	summary_add_lesser_counts(screen, report->model);
	summary_add_times(screen, report);
	add_blank_line(screen);
	add_sources(screen, report);
	add_roofs(screen, report);
	screen->usual_need = NEED_ALWAYS;
	add_gaps(screen, report);
	add_ending(screen, report);
	screen_print(screen, terminal, report->verbose);
}

static void print_view(struct terminal *terminal, const struct report *report,
		       struct screen *screen)
{
	struct table table = view_table(report->view, report, screen->arena);
	struct screen after = { .arena = screen->arena };

	add_blank_line(screen);
	if (!table.count)
		screen_add(screen, NULL, "%s", report->view->if_empty ?: "There is none.");
	if (report->view == &finding_view)
		add_findings(screen, report, table.count, table.count);
	screen_print(screen, terminal, true);
	if (table.count && report->view != &finding_view)
		table_print_text(terminal, &table);
	if (report->view != &call_view && report->view != &call_site_view)
		add_gaps(&after, report);
	add_warnings(&after, report->model, report->verbose ? SIZE_MAX : WARNINGS_SHOWN);
	if (after.count)
		terminal_end_line(terminal);
	screen_print(&after, terminal, true);
}

static void print_text(FILE *out, const struct report *report, struct arena *arena)
{
	struct terminal terminal = terminal_open(out);
	struct screen screen = { .arena = arena };

	add_heading(&screen, report->model);
	if (report->view)
		print_view(&terminal, report, &screen);
	else
		print_summary(&terminal, report, &screen);
}

const struct format format_text = { "text", ".txt", .takes_view = true, .print = print_text };
