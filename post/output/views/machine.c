/* SPDX-License-Identifier: BSD-3-Clause */
/* By node, socket and memory channel. */
#include <math.h>
#include <string.h>

#include "post/output/views/cells.h"
#include "preload/common/support/alloc.h"

#define NO_SOCKETS \
	"The dumps know no sockets, since the probe did not run. 'dramtally check' on a compute node says why."

static const char *const headings[METRIC_COUNT] = {
	[METRIC_DRAM_READ_BYTES] = "Read",
	[METRIC_DRAM_WRITE_BYTES] = "Written",
	[METRIC_DRAM_BYTES_PER_SECOND] = "Bandwidth",
	[METRIC_PEAK_DRAM_BYTES_PER_SECOND] = "Peak",
	[METRIC_HBM_BYTES_PER_SECOND] = "HBM",
	[METRIC_FLOPS] = "FLOPs",
	[METRIC_FLOPS_PER_SECOND] = "FLOP rate",
	[METRIC_ARITHMETIC_INTENSITY] = "FLOP/byte",
	[METRIC_INSTRUCTIONS_PER_CYCLE] = "IPC",
	[METRIC_CPU_SECONDS] = "CPU time",
	[METRIC_PACKAGE_JOULES] = "Package energy",
	[METRIC_DRAM_JOULES] = "DRAM energy",
	[METRIC_PEAK_MEMORY_BYTES] = "Memory",
};

/*
 * Hides the HBM column on machines without HBM, and shows the sum of the traffic where reads and
 * writes are not told apart.
 */
static void row_machine_metrics(struct row *row, const struct metrics *metrics, enum level level)
{
	const struct figure *job = report_of_row(row)->model->metrics.of;
	const char *chosen[METRIC_COUNT];

	memcpy(chosen, headings, sizeof(chosen));
	if (!figure_known(&job[METRIC_HBM_BYTES]))
		chosen[METRIC_HBM_BYTES_PER_SECOND] = NULL;
	if (!figure_known(&job[METRIC_DRAM_READ_BYTES]) && figure_known(&job[METRIC_DRAM_BYTES]))
		chosen[METRIC_DRAM_BYTES] = "Traffic";
	row_metrics(row, metrics, level, chosen);
	FOR_EACH(cell, row->cells, row->count)
		cell->optional |= cell->unit == UNIT_SECONDS;
}

/* The roofs are in an array beside the model's, so these rows' items are indexes. */
static size_t *indexes(size_t count, struct arena *arena)
{
	size_t *items = NEW(arena, size_t, count + 1);

	for (size_t i = 0; i < count; i++)
		items[i] = i;
	return items;
}

static const struct model_node no_node;
static const struct model_socket no_socket = { .node = &no_node };
static const struct roof_set no_roofs;

static void fill_node(struct row *row, const void *item)
{
	const struct report *report = report_of_row(row);
	size_t index = *(const size_t *)item;
	const struct model_node *node = report->model->nodes[index];

	row_text(row, "host", "Host", node->host);
	row_text(row, "processor", NULL, text_or_missing(node->processor));
	row_number(row, "sockets", NULL, UNIT_COUNT, (double)node->socket_count);
	row_number(row, "cores", NULL, UNIT_COUNT, node->cores);
	row_number(row, "job_cores", NULL, UNIT_COUNT, node->job_cores);
	row_number(row, "ranks", "Ranks", UNIT_COUNT, node->ranks);
	row_number(row, "threads", "Threads", UNIT_COUNT, node->threads);
	row_number(row, "elapsed_seconds", NULL, UNIT_SECONDS, node->elapsed_seconds);
	row_machine_metrics(row, &node->metrics, LEVEL_NODE);
	row_roofs(row, &report->roofs->nodes[index]);
}

static struct table node_table(const struct report *report, struct arena *arena)
{
	size_t count = report->model->node_count, *items = indexes(count, arena);

	return VIEW_TABLE(items, count, fill_node, report, 1);
}

const struct view node_view = { "node", "nodes", "Nodes", node_table };

static void row_socket(struct row *row, const struct model_socket *socket)
{
	row_text(row, "host", "Host", socket->node->host);
	row_number(row, "socket", "Socket", UNIT_INDEX, socket->id);
}

static void fill_socket(struct row *row, const void *item)
{
	const struct report *report = report_of_row(row);
	const struct model *model = report->model;
	size_t index = *(const size_t *)item;
	const struct model_socket *socket =
		model->socket_count ? model->sockets[index] : &no_socket;

	row_socket(row, socket);
	row_number(row, "cores", NULL, UNIT_COUNT, socket->cores);
	row_number(row, "job_cores", NULL, UNIT_COUNT, socket->job_cores);
	row_number(row, "read_seconds", NULL, UNIT_SECONDS, socket->read_seconds);
	row_flag(row, "shared", NULL, socket->shared);
	row_number(row, "job_share", NULL, UNIT_SHARE, socket->job_share);
	row_number(row, NULL, "Job's share", UNIT_SHARE, socket->shared ? socket->job_share : NAN);
	row_machine_metrics(row, &socket->metrics, LEVEL_SOCKET);
	row_roofs(row, model->socket_count ? &report->roofs->sockets[index] : &no_roofs);
	for (size_t i = 0; socket->events && i < model->event_count; i++) {
		if (model->events[i].of_sockets)
			row_event(row, &model->events[i], &socket->events[i]);
	}
}

static struct table socket_table(const struct report *report, struct arena *arena)
{
	size_t count = report->model->socket_count, *items = indexes(count, arena);

	return VIEW_TABLE(items, count, fill_socket, report, 2);
}

const struct view socket_view = { "socket", "sockets", "Sockets", socket_table, NO_SOCKETS };

struct channel_item {
	const struct model_socket *socket;
	struct model_channel channel;
};

static void row_metric(struct row *row, enum metric metric, const char *heading,
		       const struct figure *figure)
{
	row_figure(row, metric_table[metric].name, heading, metric_table[metric].unit, figure);
}

static void fill_channel(struct row *row, const void *data)
{
	const struct channel_item *item = data;
	const struct model_channel *channel = &item->channel;

	row_socket(row, item->socket ?: &no_socket);
	row_text(row, "channel", "Channel", channel->name);
	row_text(row, "memory", "Kind", channel->memory == MEMORY_HBM ? "hbm" : "ddr");
	row_metric(row, METRIC_DRAM_BYTES, "Traffic", &channel->bytes);
	row_metric(row, METRIC_DRAM_READ_BYTES, "Read", &channel->read_bytes);
	row_metric(row, METRIC_DRAM_WRITE_BYTES, "Written", &channel->write_bytes);
	row_metric(row, METRIC_DRAM_BYTES_PER_SECOND, "Bandwidth", &channel->bytes_per_second);
}

static struct table channel_table(const struct report *report, struct arena *arena)
{
	struct channel_item *items = NULL;
	size_t count = 0;

	FOR_EACH(socket, report->model->sockets, report->model->socket_count) {
		FOR_EACH(channel, (*socket)->channels, (*socket)->channel_count)
			*APPEND(arena, items, count) = (struct channel_item){ *socket, *channel };
	}
	return VIEW_TABLE(items, count, fill_channel, report, 3);
}

const struct view channel_view = {
	"channel",
	"channels",
	"Memory channels",
	channel_table,
	"No memory controller was read, and nothing else tells the channels apart. 'dramtally check' on a compute node says why.",
};
