/* SPDX-License-Identifier: BSD-3-Clause */
/* One line for a job's Comment. sacct and shells pass it whole: it has no '|' and no quotes. */
#include <ctype.h>
#include <string.h>

#include "post/output/format.h"
#include "post/output/phrases.h"

#define VERSION_OF_LINE 1

static const struct {
	const char *key;
	enum metric metric;
	double scale;
} fields[] = {
	{ "GB", METRIC_DRAM_BYTES, 1e9 },
	{ "GB/s", METRIC_DRAM_BYTES_PER_SECOND, 1e9 },
	{ "GFLOP", METRIC_FLOPS, 1e9 },
	{ "GFLOP/s", METRIC_FLOPS_PER_SECOND, 1e9 },
	{ "FLOP/byte", METRIC_ARITHMETIC_INTENSITY, 1 },
	{ "efficiency", METRIC_PARALLEL_EFFICIENCY, 1 },
};

/* 20600, and not 2.06e+04. */
static struct quantity four_digits(double value)
{
	struct quantity rounded;

	snprintf(rounded.text, sizeof(rounded.text), "%.3e", value);
	return quantity_exact(strtod(rounded.text, NULL));
}

static void print_origin(FILE *out, const char *key, const struct figure *figure)
{
	fprintf(out, " %s=%s", key, quality_name(figure->quality));
	if (figure_known(figure) && figure->bound != BOUND_NONE)
		fprintf(out, ",%s_bound", bound_name(figure->bound));
	if (figure_partial(figure))
		fputs(",partial", out);
}

static void print_line(FILE *out, const struct report *report, struct arena *arena)
{
	const struct model_job *job = &report->model->job;
	const struct figure *figures = report->model->metrics.of;

	fprintf(out, "dramtally=%d job=", VERSION_OF_LINE);
	for (const char *byte = job->id; *byte; byte++)
		fputc(isalnum((unsigned char)*byte) || strchr("._-+", *byte) ? *byte : '_', out);
	fprintf(out, " state=%s nodes=%u ranks=%u", state_name(job->complete), job->nodes,
		job->ranks);
	if (!job->simulated)
		fprintf(out, " seconds=%.6g", job->elapsed_seconds);
	FOR_EACH(field, fields, ARRAY_SIZE(fields)) {
		if (figure_known(&figures[field->metric]))
			fprintf(out, " %s=%s", field->key,
				four_digits(figures[field->metric].value / field->scale).text);
	}
	print_origin(out, "bytes", &figures[METRIC_DRAM_BYTES]);
	print_origin(out, "flops", &figures[METRIC_FLOPS]);
	fprintf(out, " verdict=%s", verdict_name(report->verdict->kind));
	if (report->findings.count)
		fprintf(out, " finding=%s gain=%.2f",
			finding_kinds[report->findings.items->kind].name,
			report->findings.items->gain);
	fputc('\n', out);
}

const struct format format_line = { "line", .print = print_line };
