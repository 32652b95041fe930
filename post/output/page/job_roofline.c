/* SPDX-License-Identifier: BSD-3-Clause */
/* The job, its nodes and its costliest code, under the roofs of the cores that it had. */
#include <math.h>
#include <string.h>

#include "post/output/chart.h"
#include "post/output/markup.h"
#include "post/output/page/sections.h"
#include "post/output/phrases.h"
#include "post/output/roofline.h"
#include "preload/common/support/alloc.h"

#define NODES_MAX 1000
#define PLACES_MAX 6
/*
 * A region or function with less than these shares is left out, since it would stretch the axes for
 * nothing.
 */
#define LEAST_TIME_SHARE 0.01
#define LEAST_FLOP_SHARE 0.001
#define SHORT_NAME 22

struct contents {
	struct roofline_roof roofs[5];
	size_t roof_count;
	struct roofline_point *points;
	size_t point_count;
	size_t nodes, places;
	bool standalone;
};

static double value_or_zero(const struct figure *figure)
{
	return figure_known(figure) ? figure->value : 0;
}

static void add_roofs(struct contents *contents, const struct page *page)
{
	const struct roof_set *job = &page->report->roofs->job, *node = page->report->roofs->nodes;
	double bandwidth = value_or_zero(&job->of[ROOF_BANDWIDTH]),
	       peak = value_or_zero(&job->compute);
	static const enum roof lesser[] = { ROOF_SINGLE_VECTOR, ROOF_DOUBLE_VECTOR,
					    ROOF_DOUBLE_SCALAR };
	bool calibrated = figure_known(&job->of[ROOF_DOUBLE_SCALAR]);
	const char *peak_name = "Compute";

	FOR_EACH(roof, lesser, ARRAY_SIZE(lesser)) {
		if (calibrated && fabs(value_or_zero(&job->of[*roof]) - peak) < 0.05 * peak)
			peak_name = roof_table[*roof].label;
	}
	contents->roofs[contents->roof_count++] =
		(struct roofline_roof){ bandwidth, "DRAM", peak, peak_name };
	FOR_EACH(roof, lesser, ARRAY_SIZE(lesser)) {
		double rate = value_or_zero(&job->of[*roof]);

		if (rate > 0 && rate < 0.95 * peak)
			contents->roofs[contents->roof_count++] =
				(struct roofline_roof){ bandwidth, NULL, rate,
							roof_table[*roof].label, .minor = true };
	}
	if (page->model->node_count > 1)
		contents->roofs[contents->roof_count++] =
			(struct roofline_roof){ value_or_zero(&node->of[ROOF_BANDWIDTH]),
						"One node", value_or_zero(&node->compute),
						"One node", .minor = true };
}

/*
 * Adds a point with the given style, at the metrics' intensity and rate. Returns false if there is
 * no intensity.
 */
static bool add_point(struct contents *contents, const struct page *page,
		      const struct metrics *metrics, struct roofline_point point)
{
	const struct figure *intensity = &metrics->of[METRIC_ARITHMETIC_INTENSITY];
	const struct figure *rate = &metrics->of[METRIC_FLOPS_PER_SECOND];

	if (value_or_zero(intensity) <= 0)
		return false;
	point.intensity = intensity->value;
	point.flops_per_second = figure_value(rate);
	point.weak = intensity->quality < QUALITY_SCALED;
	point.note = figure_quality(intensity, page->arena);
	*APPEND(page->arena, contents->points, contents->point_count) = point;
	return true;
}

static void add_nodes(struct contents *contents, const struct page *page)
{
	const struct model *model = page->model;
	double *rates = NEW(page->arena, double, model->node_count);
	size_t *chosen, count;

	for (size_t i = 0; i < model->node_count; i++) {
		const struct figure *rate = &model->nodes[i]->metrics.of[METRIC_FLOPS_PER_SECOND];

		rates[i] = figure_value(rate);
	}
	count = page_sample(page, rates, model->node_count, NODES_MAX, &chosen);
	FOR_EACH(index, chosen, count) {
		const struct model_node *node = model->nodes[*index];
		struct roofline_point point = { node->host, .colour = "blue", .radius = 4,
						.crowd = count > 8 };

		/* An SVG file has no legend, so the first node gets a label for all of them. */
		point.labelled = contents->standalone && !contents->nodes;
		point.label = point.labelled ? "nodes" : NULL;
		contents->nodes += add_point(contents, page, &node->metrics, point);
	}
}

/* Drops leading namespaces until the name is short enough. */
static const char *short_name(const char *name)
{
	for (const char *colons; strlen(name) > SHORT_NAME && (colons = strstr(name, "::"));)
		name = colons + strlen("::");
	return name;
}

/*
 * Adds a region or a function. A page may be narrow, so there it is labelled with a number that the
 * legend explains.
 */
static void add_place(struct contents *contents, const struct page *page, const char *name,
		      const char *colour, const struct metrics *metrics)
{
	const struct figure *share = &metrics->of[METRIC_TIME_SHARE];
	double job_flops = page->model->metrics.of[METRIC_FLOPS].value;
	struct roofline_point point = {
		name,
		.colour = colour,
		.labelled = true,
		.radius = 3 + 3 * sqrt(MIN(1, value_or_zero(share))),
		.label = contents->standalone ? short_name(name)
					      : FORMAT(page->arena, "%zu", contents->places + 1),
	};

	if ((!figure_known(share) || share->value >= LEAST_TIME_SHARE) &&
	    metrics->of[METRIC_FLOPS].value >= LEAST_FLOP_SHARE * job_flops)
		contents->places += add_point(contents, page, metrics, point);
}

static struct contents gather(const struct page *page, bool standalone)
{
	const struct model *model = page->model;
	struct contents contents = { .standalone = standalone };

	add_roofs(&contents, page);
	if (model->node_count > 1)
		add_nodes(&contents, page);
	FOR_EACH(function, model->functions, MIN(model->function_count, PLACES_MAX)) {
		if (!function->waiting)
			add_place(&contents, page, function->name, "green", &function->metrics);
	}
	FOR_EACH(region, model->regions, MIN(model->region_count, PLACES_MAX))
		add_place(&contents, page, region->name, "purple", &region->metrics);
	add_point(&contents, page, &model->metrics,
		  (struct roofline_point){ model->job.program, .colour = "red", .radius = 7,
					   .labelled = true });
	return contents;
}

static void draw(const struct page *page, const struct contents *contents)
{
	const struct model_job *job = &page->model->job;
	struct roofline roofline = {
		FORMAT(page->arena, "Roofline of %s, job %s", job->program, job->id),
		contents->roofs,
		contents->roof_count,
		contents->points,
		contents->point_count,
		contents->standalone,
	};

	roofline_draw(page->out, &roofline);
}

void page_roofline_file(const struct page *page)
{
	struct contents contents = gather(page, true);

	draw(page, &contents);
}

static void print_legend(FILE *out, const struct contents *contents)
{
	markup(out, "<div class=\"legend\">");
	chart_key(out, "red", "The whole job");
	if (contents->nodes)
		chart_key(out, "blue", "Nodes");
	FOR_EACH(point, contents->points, contents->point_count) {
		if (point->label)
			markup(out, "<span><b class=\"%s\">%s</b>%s</span>", point->colour,
			       point->label, point->name);
	}
	markup(out, "</div>\n");
}

void page_roofline(const struct page *page)
{
	struct contents contents = gather(page, false);
	bool weak = false, upright = false;

	if (!contents.point_count)
		return;
	FOR_EACH(point, contents.points, contents.point_count) {
		upright |= isnan(point->flops_per_second);
		weak |= point->weak && !isnan(point->flops_per_second);
	}
	markup(page->out, "<section id=\"roofline\">\n<h2>Roofline</h2>\n");
	print_legend(page->out, &contents);
	draw(page, &contents);
	markup(page->out, "<p class=\"note\">%s%s",
	       weak ? "Hollow points are estimated or simulated. " : "",
	       upright ? "An upright line is an intensity without a rate, which takes a native run. "
		       : "");
	markup_prose(page->out, "", page->report->roofs->origin, "</p>\n</section>\n");
}
