/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * For node_exporter's textfile collector, which passes over a file with timestamps, and wants the
 * same help in every file. The label is "jobid" because Prometheus has its own use for "job".
 */
#include "post/output/exposition.h"
#include "post/output/format.h"
#include "post/output/phrases.h"
#include "preload/common/support/alloc.h"

struct exporter {
	FILE *out;
	const struct model *model;
	struct arena *arena;
	const char *name; /* of the family of series in hand */
	const char *help; /* until it has been printed, with the first series */
};

static void begin_family(struct exporter *exporter, const char *scope, const char *name,
			 const char *help)
{
	exporter->name = FORMAT(exporter->arena, "dramtally_%s_%s", scope, name);
	exporter->help = help;
}

static void add_label(struct exporter *exporter, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	fprintf(exporter->out, ",%s=", name);
	exposition_print_quoted(exporter->out, value, exporter->arena);
}

static void begin_series(struct exporter *exporter)
{
	if (exporter->help)
		fprintf(exporter->out, "# HELP %s %s.\n# TYPE %s gauge\n", exporter->name,
			exporter->help, exporter->name);
	exporter->help = NULL;
	fprintf(exporter->out, "%s{jobid=", exporter->name);
	exposition_print_quoted(exporter->out, exporter->model->job.id, exporter->arena);
}

static void end_series(struct exporter *exporter, double value)
{
	fprintf(exporter->out, "} %s\n", quantity_exact(value).text);
}

static void print_plain(struct exporter *exporter, const char *name, const char *help, double value)
{
	begin_family(exporter, "job", name, help);
	begin_series(exporter);
	end_series(exporter, value);
}

/* What was not measured is absent. The socket is NULL for a figure of the job. */
static void print_figure(struct exporter *exporter, const struct figure *figure,
			 const struct model_socket *socket)
{
	if (!figure_known(figure))
		return;
	begin_series(exporter);
	if (socket) {
		add_label(exporter, "host", socket->node->host);
		add_label(exporter, "socket", quantity_exact(socket->id).text);
	}
	add_label(exporter, "quality", quality_name(figure->quality));
	add_label(exporter, "bound", bound_name(figure->bound));
	end_series(exporter, figure->value);
}

static void print_job(struct exporter *exporter, const struct verdict *verdict)
{
	const struct model_job *job = &exporter->model->job;

	begin_family(exporter, "job", "info", "Whose job it is, and what limits it");
	begin_series(exporter);
	add_label(exporter, "cluster", job->identity.cluster);
	add_label(exporter, "user", job->identity.user);
	add_label(exporter, "account", job->identity.account);
	add_label(exporter, "partition", job->identity.partition);
	add_label(exporter, "program", job->program);
	add_label(exporter, "state", state_name(job->complete));
	add_label(exporter, "verdict", verdict_name(verdict->kind));
	end_series(exporter, 1);
	print_plain(exporter, "start_time_seconds", "Start, since the epoch", job->begin_time);
	if (!job->simulated)
		print_plain(exporter, "elapsed_seconds", "Elapsed time", job->elapsed_seconds);
	print_plain(exporter, "nodes", "Nodes", job->nodes);
	print_plain(exporter, "ranks", "Ranks", job->ranks);
	print_plain(exporter, "threads", "Threads", job->threads);
}

static void print_findings(struct exporter *exporter, const struct findings *findings)
{
	begin_family(exporter, "job", "finding_gain_ratio",
		     "The share of the time that mending it could save");
	FOR_EACH(finding, findings->items, findings->count) {
		begin_series(exporter);
		add_label(exporter, "kind", finding_kinds[finding->kind].name);
		add_label(exporter, "function", finding->place.function);
		end_series(exporter, finding->gain);
	}
}

static void print_coverage(struct exporter *exporter, const char *name, enum metric metric)
{
	const struct figure *figure = &exporter->model->metrics.of[metric];

	if (figure_known(figure))
		print_plain(exporter, name, "How much of it was counted, from 0 to 1",
			    figure->coverage);
}

static void print_prometheus(FILE *out, const struct report *report, struct arena *arena)
{
	static const enum metric of_sockets[] = { METRIC_DRAM_READ_BYTES, METRIC_DRAM_WRITE_BYTES,
						  METRIC_DRAM_BYTES_PER_SECOND };
	const struct model *model = report->model;
	struct exporter exporter = { out, model, arena };

	print_job(&exporter, report->verdict);
	print_findings(&exporter, &report->findings);
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		if (!(metric_table[metric].levels & LEVEL_JOB))
			continue;
		begin_family(&exporter, "job", metric_table[metric].name,
			     metric_table[metric].label);
		print_figure(&exporter, &model->metrics.of[metric], NULL);
	}
	print_coverage(&exporter, "dram_coverage_ratio", METRIC_DRAM_BYTES);
	print_coverage(&exporter, "flops_coverage_ratio", METRIC_FLOPS);
	FOR_EACH(metric, of_sockets, ARRAY_SIZE(of_sockets)) {
		begin_family(&exporter, "socket", metric_table[*metric].name,
			     metric_table[*metric].label);
		FOR_EACH(socket, model->sockets, model->socket_count)
			print_figure(&exporter, &(*socket)->metrics.of[*metric], *socket);
	}
}

const struct format format_prometheus = { "prometheus", ".prom", .print = print_prometheus };
