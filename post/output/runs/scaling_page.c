/* SPDX-License-Identifier: BSD-3-Clause */
/* The plots of a scaling study, and its page. */
#include <math.h>

#include "post/output/chart.h"
#include "post/output/markup.h"
#include "post/output/page/sections.h"
#include "post/output/runs/scaling.h"
#include "preload/common/support/alloc.h"

#define HEIGHT 300
#define TICKS_MAX 7

static const char *const colours[] = { "blue", "red", "green", "purple", "orange", "grey" };

/* One figure of some runs, as a line through points. */
struct series {
	const char *name;
	const char *colour;
	double (*value)(const struct scaled_run *run); /* NAN where it is missing */
	double threads_per_rank; /* only such runs; 0 for the fastest of each size */
};

struct plot {
	struct chart chart;
	const struct scaling *scaling;
	struct arena *arena;
};

static double metric_of(const struct scaled_run *run, enum metric metric)
{
	return isnan(run->speedup) ? NAN : figure_value(&run->model->metrics.of[metric]);
}

static double speedup_of(const struct scaled_run *run)
{
	return run->speedup;
}

static double efficiency_of(const struct scaled_run *run)
{
	return run->efficiency;
}

static double computation_of(const struct scaled_run *run)
{
	return run->computation_scalability;
}

static double balance_of(const struct scaled_run *run)
{
	return metric_of(run, METRIC_LOAD_BALANCE);
}

static double communication_of(const struct scaled_run *run)
{
	return metric_of(run, METRIC_COMMUNICATION_EFFICIENCY);
}

static double bandwidth_of(const struct scaled_run *run)
{
	return metric_of(run, METRIC_DRAM_BYTES_PER_SECOND) / run->model->job.nodes;
}

static double roof_of(const struct scaled_run *run)
{
	return figure_value(&run->roofs->job.of[ROOF_BANDWIDTH]) / run->model->job.nodes;
}

/* From 0 and from nearly nothing, a logarithmic axis cannot start. */
static bool can_be_drawn(const struct plot *plot, double value)
{
	return isfinite(value) && (value > 0 || !plot->chart.y.logarithmic);
}

static bool is_in_series(const struct plot *plot, const struct series *series,
			 const struct scaled_run *run)
{
	if (!can_be_drawn(plot, series->value(run)))
		return false;
	if (series->threads_per_rank > 0)
		return run->threads_per_rank == series->threads_per_rank;
	FOR_EACH(other, plot->scaling->runs, plot->scaling->run_count)
		if (other->cores == run->cores && other->speedup > run->speedup)
			return false;
	return true;
}

static void draw_series(const struct plot *plot, const struct series *series)
{
	const struct chart *chart = &plot->chart;
	const struct scaled_run *last = NULL;

	FOR_EACH(run, plot->scaling->runs, plot->scaling->run_count) {
		double value = series->value(run);

		if (!is_in_series(plot, series, run))
			continue;
		if (last)
			chart_line(chart, FORMAT(plot->arena, "roof %s", series->colour),
				   last->cores, series->value(last), run->cores, value, NULL);
		markup(chart->out,
		       "<circle class=\"size %s\" cx=\"%s\" cy=\"%s\" r=\"%d\"><title>%s, %s: %s</title></circle>\n",
		       series->colour, chart_x(chart, run->cores).text, chart_y(chart, value).text,
		       run == plot->scaling->advised ? 7 : 4, series->name,
		       scaling_shape(run, plot->arena), quantity(value, chart->y.unit).text);
		last = run;
	}
}

/* Powers of two around the values. */
static struct axis axis_of_doublings(double least, double most, enum unit unit)
{
	double low = floor(log2(least)), doublings = fmax(ceil(log2(most)) - low, 1);
	double step = ceil(doublings / TICKS_MAX);

	return (struct axis){ exp2(low), exp2(low + step * ceil(doublings / step)), exp2(step),
			      .logarithmic = true, .unit = unit };
}

static struct plot plot_of(FILE *out, const struct scaling *scaling, const char *label,
			   struct arena *arena)
{
	struct plot plot = { { out, label, "scaling", .height = HEIGHT }, scaling, arena };

	plot.chart.x = axis_of_doublings(scaling->runs->cores,
					 scaling->runs[scaling->run_count - 1].cores, UNIT_COUNT);
	plot.chart.x.title = "Cores";
	return plot;
}

static void draw_legend(const struct plot *plot, const struct series *all, size_t count)
{
	markup(plot->chart.out, "<p class=\"legend\">");
	FOR_EACH(series, all, count)
		chart_key(plot->chart.out, series->colour, series->name);
	markup(plot->chart.out, "</p>\n");
}

/* One for each number of threads for a rank; or one in all, if ranks do not vary. */
static size_t list_speedups(const struct scaling *scaling, struct series **all, struct arena *arena)
{
	bool ranks_vary = false;
	size_t count = 0;

	*all = NULL;
	FOR_EACH(run, scaling->runs, scaling->run_count)
		ranks_vary |= run->model->job.ranks != scaling->runs->model->job.ranks;
	FOR_EACH(run, scaling->runs, ranks_vary ? scaling->run_count : 0) {
		struct series added = { FORMAT(arena, "%s for each rank",
					       quantity_of(run->threads_per_rank, "thread").text),
					colours[count % ARRAY_SIZE(colours)], speedup_of,
					run->threads_per_rank };
		bool is_listed = false;

		FOR_EACH(series, *all, count)
			is_listed |= series->threads_per_rank == run->threads_per_rank;
		if (!is_listed)
			*APPEND(arena, *all, count) = added;
	}
	if (!count)
		*APPEND(arena, *all, count) = (struct series){ "Speed-up", colours[0], speedup_of };
	return count;
}

static void draw_speedup(FILE *out, const struct scaling *scaling, bool standalone,
			 struct arena *arena)
{
	struct plot plot = plot_of(out, scaling, "Speed-up", arena);
	double ideal = scaling->largest->cores / scaling->base->cores, least = 1, most = ideal;
	struct series *all;
	size_t count = list_speedups(scaling, &all, arena);

	FOR_EACH(run, scaling->runs, scaling->run_count) {
		least = fmin(least, run->speedup);
		most = fmax(most, run->speedup);
	}
	plot.chart.y = axis_of_doublings(least, most, least < 1 ? UNIT_RATIO : UNIT_COUNT);
	plot.chart.standalone = standalone;
	if (!standalone)
		draw_legend(&plot, all, count);
	chart_begin(&plot.chart);
	chart_line(&plot.chart, "roof minor", scaling->base->cores, 1, scaling->largest->cores,
		   ideal, "Perfect scaling");
	plot.chart.y.unit = UNIT_RATIO;
	for (size_t i = 0; i < count; i++) {
		draw_series(&plot, &all[i]);
		if (standalone)
			chart_text(&plot.chart, FORMAT(arena, "name %s", all[i].colour),
				   plot.chart.x.least, plot.chart.y.most, 10, 18 + 16 * (int)i,
				   all[i].name);
	}
	chart_end(&plot.chart);
}

/* A section with a linear plot, unless its last series, which lies on top, is missing throughout.
 */
static void print_plot(struct plot plot, const char *id, enum unit unit, const struct series *all,
		       size_t count)
{
	double most = 0;

	FOR_EACH(series, all, count) {
		bool has_point = false;

		FOR_EACH(run, plot.scaling->runs, plot.scaling->run_count) {
			has_point |= is_in_series(&plot, series, run);
			most = fmax(most,
				    is_in_series(&plot, series, run) ? series->value(run) : 0);
		}
		if (!has_point && series == &all[count - 1])
			return;
	}
	plot.chart.y = axis_linear(most, unit);
	markup(plot.chart.out, "<section id=\"%s\">\n<h2>%s</h2>\n", id, plot.chart.label);
	draw_legend(&plot, all, count);
	chart_begin(&plot.chart);
	FOR_EACH(series, all, count)
		draw_series(&plot, series);
	chart_end(&plot.chart);
	markup(plot.chart.out, "</section>\n");
}

static void print_table(FILE *out, const char *id, const char *title, struct table table)
{
	if (!table.count)
		return;
	markup(out, "<section id=\"%s\">\n<h2>%s</h2>\n", id, title);
	table_print_html(out, &table);
	markup(out, "</section>\n");
}

static void print_answers(FILE *out, const struct scaling *scaling, struct arena *arena)
{
	markup(out,
	       "<header>\n<p class=\"brand\">dramtally scale</p>\n<h1>%s</h1>\n</header>\n"
	       "<section class=\"verdict\">\n<p><strong>Ask for %s.</strong> %s</p>\n"
	       "<div><code>%s</code></div>\n</section>\n",
	       scaling_title(scaling, arena), scaling_shape(scaling->advised, arena),
	       scaling_reason(scaling, arena), scaling_request(scaling, arena));
	page_findings(&(struct page){ out, &(struct report){ .findings = scaling->findings },
				      .arena = arena });
	if (!scaling->warning_count)
		return;
	markup(out, "<section class=\"alert\">\n<ul class=\"findings\">\n");
	FOR_EACH(warning, scaling->warnings, scaling->warning_count)
		markup(out, "<li>%s</li>\n", warning->message);
	markup(out, "</ul>\n</section>\n");
}

void scaling_print_html(FILE *out, const struct scaling *scaling, struct arena *arena)
{
	static const struct series efficiencies[] = {
		{ "Load balance", "red", balance_of },
		{ "Communication efficiency", "orange", communication_of },
		{ "Computation scalability", "green", computation_of },
		{ "Efficiency", "blue", efficiency_of },
	};
	static const struct series bandwidths[] = {
		{ "Memory roof", "grey", roof_of },
		{ "Bandwidth", "blue", bandwidth_of },
	};

	page_begin(out, FORMAT(arena, "%s: dramtally scale", scaling_title(scaling, arena)));
	print_answers(out, scaling, arena);
	markup(out, "<section id=\"speedup\">\n<h2>Speed-up</h2>\n");
	draw_speedup(out, scaling, false, arena);
	markup(out,
	       "<p class=\"note\">The dashed line is perfect scaling, and the large point the size to ask for.</p>\n</section>\n");
	print_plot(plot_of(out, scaling, "Efficiencies", arena), "efficiencies", UNIT_SHARE,
		   efficiencies, ARRAY_SIZE(efficiencies));
	print_plot(plot_of(out, scaling, "Bandwidth of a node", arena), "bandwidth",
		   UNIT_BYTES_PER_SECOND, bandwidths, ARRAY_SIZE(bandwidths));
	print_table(out, "functions", "Functions", scaling_routines_table(scaling));
	print_table(out, "runs", "Runs", scaling_runs_table(scaling));
	page_end(out);
}

void scaling_print_svg(FILE *out, const struct scaling *scaling, struct arena *arena)
{
	draw_speedup(out, scaling, true, arena);
}
