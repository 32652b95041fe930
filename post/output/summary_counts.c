/* SPDX-License-Identifier: BSD-3-Clause */
#include <math.h>

#include "post/output/phrases.h"
#include "post/output/summary.h"
#include "preload/common/support/alloc.h"

#define SPARKLINE_WIDTH 36
#define SPARKLINE_LEVELS 8
#define SHORTEST_SPARKLINE 4
#define SOCKETS_SHOWN 4

static struct quantity text_of(const struct model *model, enum metric metric)
{
	return figure_text(&model->metrics.of[metric], metric_table[metric].unit);
}

/* The format has one %s, for the value. Nothing is added for a figure that is missing. */
static void append(struct screen *screen, const char *separator, const char *format,
		   const struct model *model, enum metric metric)
{
	if (model_has(model, metric))
		screen_append(screen, separator, format, text_of(model, metric).text);
}

/* Starts a line with the figure, and ends it with the figure's quality. */
static void add_figure(struct screen *screen, const char *label, const struct model *model,
		       enum metric metric)
{
	const struct figure *figure = &model->metrics.of[metric];
	struct screen_line *line = screen_add(screen, label, "%s", text_of(model, metric).text);
	bool sound = figure->quality >= QUALITY_SCALED && !figure_partial(figure);

	if (!figure_known(figure)) {
		line->style = STYLE_WARNING;
		return;
	}
	line->tag = figure_quality(figure, screen->arena);
	line->tag_style = sound ? STYLE_GOOD : STYLE_WARNING;
}

static void append_roof(struct screen *screen, const struct figure *share,
			const struct figure *roof, enum unit unit)
{
	bool is_tiny =
		share->value > 0 && share->value < LEAST_SHARE_SHOWN && share->bound != BOUND_LOWER;
	struct quantity percent =
		is_tiny ? (struct quantity){ "<0.1%" } : figure_text(share, UNIT_SHARE);

	if (figure_known(share) &&
	    !screen_append_if_room(screen, ", ",
				   FORMAT(screen->arena, "%s of the %s roof", percent.text,
					  quantity(roof->value, unit).text)))
		screen_append(screen, ", ", "%s of the roof", percent.text);
}

/* The highest rate in one of so many equal parts of the timeline, or NAN. */
static double highest_in_part(const struct model *model, size_t part, size_t parts)
{
	size_t first = part * model->point_count / parts;
	size_t end = MAX(first + 1, (part + 1) * model->point_count / parts);
	double highest = NAN;

	for (size_t i = first; i < end; i++)
		highest = fmax(highest, model->points[i].bytes_per_second);
	return highest;
}

static void append_sparkline(struct screen *screen, const struct model *model, bool unicode)
{
	static const char *const levels[2][SPARKLINE_LEVELS] = {
		{ "_", ".", ":", "-", "=", "+", "*", "#" },
		{ "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
	};
	size_t width = MIN(model->point_count, SPARKLINE_WIDTH);
	double top = highest_in_part(model, 0, 1);

	for (size_t part = 0; part < width; part++) {
		double level = highest_in_part(model, part, width) / top * (SPARKLINE_LEVELS - 1);

		screen_append(screen, "", "%s", level >= 0 ? levels[unicode][lrint(level)] : " ");
	}
}

static void add_bandwidth(struct screen *screen, const struct report *report, bool unicode)
{
	const struct model *model = report->model;
	const struct roof_set *roofs = &report->roofs->job;
	bool sparkline =
		model->point_count >= SHORTEST_SPARKLINE && highest_in_part(model, 0, 1) > 0;

	add_figure(screen, "Bandwidth", model, METRIC_DRAM_BYTES_PER_SECOND);
	append_roof(screen, &roofs->bandwidth_share, &roofs->of[ROOF_BANDWIDTH],
		    UNIT_BYTES_PER_SECOND);

	if (!sparkline && !model_has(model, METRIC_PEAK_DRAM_BYTES_PER_SECOND))
		return;
	screen_add(screen, "", "%s", "")->need = NEED_GREATLY;
	if (sparkline)
		append_sparkline(screen, model, unicode);
	append(screen, "  ", "peak %s", model, METRIC_PEAK_DRAM_BYTES_PER_SECOND);
	append(screen, " ", "over %s", model, METRIC_PEAK_INTERVAL_SECONDS);
}

static void add_traffic(struct screen *screen, const struct model *model)
{
	const struct figure *figures = model->metrics.of;

	add_figure(screen, "Traffic", model, METRIC_DRAM_BYTES);
	if (model_has(model, METRIC_DRAM_WRITE_BYTES)) {
		append(screen, ": ", "%s read", model, METRIC_DRAM_READ_BYTES);
		append(screen, ", ", "%s written", model, METRIC_DRAM_WRITE_BYTES);
	}
	if (model_has(model, METRIC_DRAM_BYTES) &&
	    figures[METRIC_SOCKET_DRAM_BYTES].value > figures[METRIC_DRAM_BYTES].value * 1.001)
		append(screen, "; ", "the whole sockets moved %s", model, METRIC_SOCKET_DRAM_BYTES);
}

static void add_hbm(struct screen *screen, const struct model *model)
{
	if (!model_has(model, METRIC_HBM_BYTES))
		return;
	add_figure(screen, "HBM", model, METRIC_HBM_BYTES);
	append(screen, " ", "at %s", model, METRIC_HBM_BYTES_PER_SECOND);
	append(screen, ", ", "beside %s of DDR", model, METRIC_DDR_BYTES);
}

static void append_share(struct screen *screen, const char *separator, const char *format,
			 const struct model *model, enum metric metric)
{
	if (model->metrics.of[metric].value >= LEAST_SHARE_SHOWN)
		append(screen, separator, format, model, metric);
}

static void add_flops(struct screen *screen, const struct report *report)
{
	const struct model *model = report->model;
	const struct roof_set *roofs = &report->roofs->job;

	add_figure(screen, "FLOPs", model, METRIC_FLOPS);
	append(screen, " ", "at %s", model, METRIC_FLOPS_PER_SECOND);
	append_roof(screen, &roofs->compute_share, &roofs->compute, UNIT_FLOPS_PER_SECOND);
	if (!model_has(model, METRIC_DOUBLE_SHARE) && !model_has(model, METRIC_SCALAR_SHARE))
		return;
	screen_add(screen, "", "%s", "")->need = NEED_GREATLY;
	append_share(screen, ", ", "%s double", model, METRIC_DOUBLE_SHARE);
	append_share(screen, ", ", "%s single", model, METRIC_SINGLE_SHARE);
	append_share(screen, ", ", "%s half", model, METRIC_HALF_SHARE);
	append_share(screen, ", ", "%s scalar", model, METRIC_SCALAR_SHARE);
	if (!model_has(model, METRIC_VECTOR_128_SHARE) &&
	    !model_has(model, METRIC_VECTOR_256_SHARE))
		append_share(screen, ", ", "%s vector", model, METRIC_VECTOR_SHARE);
	append_share(screen, ", ", "%s 128-bit", model, METRIC_VECTOR_128_SHARE);
	append_share(screen, ", ", "%s 256-bit", model, METRIC_VECTOR_256_SHARE);
	append_share(screen, ", ", "%s 512-bit", model, METRIC_VECTOR_512_SHARE);
}

/* "socket 1", or "node7/1" if there are several nodes. */
static void append_socket(struct screen *screen, const struct model *model,
			  const struct model_socket *socket)
{
	const struct figure *rate = &socket->metrics.of[METRIC_DRAM_BYTES_PER_SECOND];
	const char *host = terminal_cut(socket->node->host, 24, screen->arena);
	const char *text =
		FORMAT(screen->arena, "%s%u: %s",
		       model->node_count > 1 ? FORMAT(screen->arena, "%s/", host) : "socket ",
		       socket->id, figure_text(rate, UNIT_BYTES_PER_SECOND).text);

	if (!screen_append_if_room(screen, ", ", text))
		screen_add(screen, "", "%s", text)->need = NEED_MUCH;
}

static void add_sockets(struct screen *screen, const struct model *model)
{
	if (model->outlier_count) {
		screen_add(screen, "Outliers", "median socket: %s",
			   quantity(model->median_socket_bytes_per_second, UNIT_BYTES_PER_SECOND)
				   .text);
		FOR_EACH(socket, model->outliers, model->outlier_count)
			append_socket(screen, model, *socket);
	} else if (model->socket_count > 1 && model->socket_count <= SOCKETS_SHOWN &&
		   figure_known(&model->sockets[0]->metrics.of[METRIC_DRAM_BYTES_PER_SECOND])) {
		screen_add(screen, "Sockets", "%s", "")->need = NEED_MUCH;
		FOR_EACH(socket, model->sockets, model->socket_count)
			append_socket(screen, model, *socket);
	}
}

static void add_resources(struct screen *screen, const struct model *model)
{
	if (model_has(model, METRIC_CPU_SECONDS)) {
		screen_add(screen, "CPU time", "%s", text_of(model, METRIC_CPU_SECONDS).text);
		append(screen, ", ", "IPC %s", model, METRIC_INSTRUCTIONS_PER_CYCLE);
		screen_append(screen, " ", "(with spinning)");
		append(screen, "; ", "peak memory %s", model, METRIC_PEAK_MEMORY_BYTES);
	}
	if (model_has(model, METRIC_ENERGY_JOULES)) {
		add_figure(screen, "Energy", model, METRIC_ENERGY_JOULES);
		append(screen, " ", "at %s", model, METRIC_POWER_WATTS);
		append(screen, ": ", "packages %s", model, METRIC_PACKAGE_JOULES);
		append(screen, ", ", "DRAM %s", model, METRIC_DRAM_JOULES);
	}
}

static void add_events(struct screen *screen, const struct model *model)
{
	FOR_EACH(event, model->events, model->event_count) {
		struct screen_line *line =
			screen_add(screen, event == model->events ? "Events" : "", "%s: %s",
				   event->name, figure_text(&event->count, UNIT_COUNT).text);

		line->tag = figure_known(&event->count)
				    ? figure_quality(&event->count, screen->arena)
				    : event->count.reason;
	}
}

void summary_add_counts(struct screen *screen, const struct report *report, bool unicode)
{
	const struct model *model = report->model;

	if (model_has(model, METRIC_DRAM_BYTES) || model_has(model, METRIC_FLOPS)) {
		add_bandwidth(screen, report, unicode);
		add_traffic(screen, model);
		add_hbm(screen, model);
		add_flops(screen, report);
		add_figure(screen, "Intensity", model, METRIC_ARITHMETIC_INTENSITY);
	} else {
		add_figure(screen, "Bandwidth", model, METRIC_DRAM_BYTES_PER_SECOND);
		add_figure(screen, "FLOPs", model, METRIC_FLOPS);
	}
}

void summary_add_lesser_counts(struct screen *screen, const struct model *model)
{
	add_sockets(screen, model);
	add_events(screen, model);
	add_resources(screen, model);
}
