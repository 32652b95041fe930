/* SPDX-License-Identifier: BSD-3-Clause */
/* report.schema.json describes this. Members may be added; any other change is a new schema. */
#include "post/output/json.h"
#include "post/output/format.h"
#include "post/output/phrases.h"
#include "preload/common/support/alloc.h"

#define SCHEMA 1

static const struct view *const always[] = {
	&step_view,   &node_view,     &socket_view, &call_view,
	&region_view, &function_view, &event_view,  &time_view
};
/* These tables grow with the ranks, the channels or the code, so they are printed only for --by. */
static const struct view *const on_request[] = { &channel_view, &rank_view,	 &thread_view,
						 &line_view,	&loop_view,	 &caller_view,
						 &wait_view,	&call_site_view, &level_view };

static json_t *take(json_t *object, const char *key)
{
	json_t *member = json_incref(json_object_get(object, key));

	json_object_del(object, key);
	return member;
}

static json_t *json_of_verdict(const struct verdict *verdict)
{
	json_t *advice = must_have(json_array());

	FOR_EACH(piece, verdict->advice, verdict->advice_count) {
		json_array_append_new(advice, json_pack("{ss so}", "metric",
							metric_table[piece->metric].name, "text",
							json_of_text(piece->text)));
	}
	return must_have(json_pack("{ss so so ss so}", "kind", verdict_name(verdict->kind),
				   "headline", json_of_text(verdict->headline), "sentence",
				   json_of_text(verdict->sentence), "quality",
				   quality_name(verdict->quality), "advice", advice));
}

static json_t *complete_roofs(json_t *object, const struct roofs *roofs)
{
	for (enum roof roof = 0; roof < ROOF_COUNT; roof++)
		json_object_set_new(object, roof_table[roof].name,
				    json_of_figure(&roofs->job.of[roof]));
	json_object_set_new(object, "cores", json_of_number(roofs->job.cores));
	json_object_set_new(object, "origin", json_of_text(roofs->origin));
	return object;
}

static json_t *json_of_simulation(const struct model_simulation *simulation)
{
	if (!simulation)
		return json_null();
	return must_have(json_pack("{so sI sb}", "id", json_of_text(simulation->id), "cache_bytes",
				   (json_int_t)simulation->cache_bytes, "forced",
				   simulation->forced));
}

static void fill_slowest(struct row *row, const void *item)
{
	const struct model_rank *rank = *(const struct model_rank *const *)item;

	row_text(row, "step", NULL, rank->step->id);
	row_number(row, "rank", NULL, UNIT_INDEX, rank->rank);
	row_text(row, "host", NULL, rank->node->host);
	row_number(row, "seconds_outside_mpi", NULL, UNIT_SECONDS, seconds_outside_mpi(rank));
}

static void fill_outlier(struct row *row, const void *item)
{
	const struct model_socket *socket = *(const struct model_socket *const *)item;
	const struct model *model = row->context;

	row_text(row, "host", NULL, socket->node->host);
	row_number(row, "socket", NULL, UNIT_INDEX, socket->id);
	row_number(row, "dram_bytes_per_second", NULL, UNIT_BYTES_PER_SECOND,
		   socket->metrics.of[METRIC_DRAM_BYTES_PER_SECOND].value);
	row_number(row, "median_bytes_per_second", NULL, UNIT_BYTES_PER_SECOND,
		   model->median_socket_bytes_per_second);
}

static void stream_view(struct json_stream *stream, const struct view *view,
			const struct report *report, struct arena *arena)
{
	struct table table = view_table(view, report, arena);

	json_stream_table(stream, view->key, &table);
}

static void print_json(FILE *out, const struct report *report, struct arena *arena)
{
	const struct model *model = report->model;
	struct json_stream stream = { out };
	struct table whole = job_view.table(report, arena);
	struct table warnings = table_of_warnings(model->warnings, model->warning_count);
	json_t *job = json_of_row(&whole, 0);
	json_t *metrics = take(job, "metrics"), *roofs = take(job, "roofs");

	json_stream_value(&stream, "schema", json_of_number(SCHEMA));
	json_stream_value(&stream, "version", json_of_text(PACKAGE_VERSION));
	json_stream_value(&stream, "job", job);
	stream_view(&stream, &finding_view, report, arena);
	json_stream_value(&stream, "metrics", metrics);
	json_stream_value(&stream, "verdict", json_of_verdict(report->verdict));
	json_stream_value(&stream, "roofs", complete_roofs(roofs, report->roofs));
	json_stream_value(&stream, "simulation", json_of_simulation(model->simulation));
	json_stream_table(&stream, "warnings", &warnings);
	json_stream_table(&stream, "slowest_ranks",
			  &TABLE_OF(model->slowest, model->slowest_count, fill_slowest, NULL));
	json_stream_table(&stream, "outlying_sockets",
			  &TABLE_OF(model->outliers, model->outlier_count, fill_outlier, model));
	FOR_EACH(view, always, ARRAY_SIZE(always))
		stream_view(&stream, *view, report, arena);
	FOR_EACH(view, on_request, ARRAY_SIZE(on_request)) {
		if (*view == report->view)
			stream_view(&stream, *view, report, arena);
	}
	json_stream_end(&stream);
}

const struct format format_json = { "json", ".json", .takes_view = true, .print = print_json };
