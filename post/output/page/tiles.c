/* SPDX-License-Identifier: BSD-3-Clause */
/* The headline figures, each against its roof. */
#include "post/output/markup.h"
#include "post/output/page/sections.h"
#include "post/output/phrases.h"

#define TILES_MAX 8

struct tile {
	const char *label;
	enum metric metric;
	bool essential; /* is shown even if it is missing */
	struct {
		enum metric metric;
		const char *format;
	} details[2];
};

static const struct tile tiles[] = {
	{ "DRAM bandwidth",
	  METRIC_DRAM_BYTES_PER_SECOND,
	  true,
	  { { METRIC_PEAK_DRAM_BYTES_PER_SECOND, "Peak %s" },
	    { METRIC_PEAK_INTERVAL_SECONDS, " over %s" } } },
	{ "FLOP rate", METRIC_FLOPS_PER_SECOND, true },
	{ "Arithmetic intensity",
	  METRIC_ARITHMETIC_INTENSITY,
	  true,
	  { { METRIC_FLOPS, "%s" }, { METRIC_DRAM_BYTES, " over %s" } } },
	{ "Parallel efficiency",
	  METRIC_PARALLEL_EFFICIENCY,
	  false,
	  { { METRIC_LOAD_BALANCE, "%s load balance" },
	    { METRIC_COMMUNICATION_EFFICIENCY, "<br>&times; %s communication" } } },
	{ "DRAM traffic",
	  METRIC_DRAM_BYTES,
	  false,
	  { { METRIC_DRAM_READ_BYTES, "%s read" }, { METRIC_DRAM_WRITE_BYTES, ", %s written" } } },
	{ "FLOPs",
	  METRIC_FLOPS,
	  false,
	  { { METRIC_DOUBLE_SHARE, "%s double" }, { METRIC_VECTOR_SHARE, ", %s vector" } } },
	{ "Energy", METRIC_ENERGY_JOULES, false, { { METRIC_POWER_WATTS, "%s on average" } } },
	{ "Peak memory",
	  METRIC_PEAK_MEMORY_BYTES,
	  false,
	  { { METRIC_PEAK_RANK_MEMORY_BYTES, "%s in the largest rank" } } },
	{ "CPU time, with spinning",
	  METRIC_CPU_SECONDS,
	  false,
	  { { METRIC_INSTRUCTIONS_PER_CYCLE, "%s instructions per cycle" } } },
	{ "Time in MPI", METRIC_MPI_SHARE, false },
	{ "Outside OpenMP regions",
	  METRIC_OPENMP_SERIAL_SHARE,
	  false,
	  { { METRIC_OPENMP_IMBALANCE, "%s imbalance inside them" } } },
	{ "Load balance", METRIC_LOAD_BALANCE, false },
	{ "Communication efficiency", METRIC_COMMUNICATION_EFFICIENCY, false },
};

static void print_meter(FILE *out, double share)
{
	markup(out, "<div class=\"meter\"><i style=\"width:%.1f%%\"></i></div>",
	       100 * MIN(share, 1));
}

static void print_roof(FILE *out, const struct figure *share, const struct figure *roof,
		       enum unit unit)
{
	if (!figure_known(share))
		return;
	print_meter(out, share->value);
	markup(out, "<p class=\"note\">%s of the %s roof</p>", figure_text(share, UNIT_SHARE).text,
	       quantity(roof->value, unit).text);
}

static void print_details(const struct page *page, const struct tile *tile)
{
	const struct roof_set *roofs = &page->report->roofs->job;
	const struct figure *figures = page->model->metrics.of;
	enum unit unit = metric_table[tile->metric].unit;

	if (tile->metric == METRIC_DRAM_BYTES_PER_SECOND)
		print_roof(page->out, &roofs->bandwidth_share, &roofs->of[ROOF_BANDWIDTH], unit);
	else if (tile->metric == METRIC_FLOPS_PER_SECOND)
		print_roof(page->out, &roofs->compute_share, &roofs->compute, unit);
	else if (unit == UNIT_SHARE)
		print_meter(page->out, figures[tile->metric].value);
	markup(page->out, "<p class=\"note\">");
	FOR_EACH(detail, tile->details, ARRAY_SIZE(tile->details)) {
		if (!detail->format || !figure_known(&figures[detail->metric]))
			break;
		markup(page->out, detail->format,
		       figure_text(&figures[detail->metric], metric_table[detail->metric].unit)
			       .text);
	}
	markup(page->out, "</p>");
}

static void print_tile(const struct page *page, const struct tile *tile)
{
	const struct metric_info *info = &metric_table[tile->metric];
	const struct figure *figure = &page->model->metrics.of[tile->metric];

	markup(page->out, "<div class=\"tile\" id=\"%s\"><h3>%s</h3>", info->name, tile->label);
	if (!figure_known(figure)) {
		markup(page->out,
		       "<p class=\"value missing\">unavailable</p><span class=\"tag unavailable\">%s</span></div>\n",
		       figure->reason ?: "unknown");
		return;
	}
	markup(page->out, "<p class=\"value\" title=\"%s\">%s</p>",
	       quantity_in_full(figure->value, info->unit).text,
	       figure_text(figure, info->unit).text);
	print_details(page, tile);
	markup(page->out, "<span class=\"tag %s\" title=\"%s\">%s</span></div>\n",
	       figure_partial(figure) ? "partial" : quality_name(figure->quality),
	       figure_origin(figure, page->arena), figure_quality(figure, page->arena));
}

static bool is_worth_showing(const struct model *model, const struct tile *tile)
{
	bool is_efficiency = tile->metric == METRIC_PARALLEL_EFFICIENCY ||
			     tile->metric == METRIC_LOAD_BALANCE ||
			     tile->metric == METRIC_COMMUNICATION_EFFICIENCY;

	/* One thread is always efficient. */
	if (is_efficiency && model->job.thread_slots <= 1)
		return false;
	return figure_known(&model->metrics.of[tile->metric]) ||
	       (tile->essential && !model->job.simulated);
}

void page_tiles(const struct page *page)
{
	const struct tile *chosen[TILES_MAX];
	size_t count = 0;

	FOR_EACH(tile, tiles, ARRAY_SIZE(tiles)) {
		if (count < TILES_MAX && is_worth_showing(page->model, tile))
			chosen[count++] = tile;
	}
	markup(page->out, "<div class=\"tiles\">\n");
	FOR_EACH(tile, chosen, count)
		print_tile(page, *tile);
	markup(page->out, "</div>\n");
}
