/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/calibrate/calibration.h"

#include <math.h>

#include "preload/common/base/cpulist.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

#define HIGHEST_RATE 1e18

const char *const stream_names[STREAM_COUNT] = {
	[STREAM_LOAD] = "load_bytes_per_second",
	[STREAM_UPDATE] = "update_bytes_per_second",
	[STREAM_AXPY] = "axpy_bytes_per_second",
};

const char *const peak_names[PEAK_COUNT] = {
	[PEAK_DOUBLE_VECTOR] = "double_vector_flops_per_second",
	[PEAK_DOUBLE_SCALAR] = "double_scalar_flops_per_second",
	[PEAK_SINGLE_VECTOR] = "single_vector_flops_per_second",
	[PEAK_SINGLE_SCALAR] = "single_scalar_flops_per_second",
};

static const char *const cache_names[CACHE_LEVELS] = {
	"l1_bytes_per_second",
	"l2_bytes_per_second",
	"l3_bytes_per_second",
};

struct node_kind node_kind_of(const struct plan *plan)
{
	struct node_kind kind = { plan->processor, plan->socket_count, 0 };

	FOR_EACH(socket, plan->sockets, plan->socket_count)
		kind.cores = MAX(kind.cores, socket->cores);
	return kind;
}

bool node_kind_equal(const struct node_kind *a, const struct node_kind *b)
{
	return a->sockets == b->sockets && a->cores == b->cores &&
	       text_equal(a->processor, b->processor);
}

uint32_t calibration_cores(const struct calibration *calibration)
{
	return calibration->points[calibration->point_count - 1].cores;
}

bool calibration_is_whole(const struct calibration *calibration)
{
	return !calibration->busy && calibration_cores(calibration) == calibration->kind.cores;
}

double calibration_bandwidth(const struct calibration_point *point)
{
	double best = 0;

	FOR_EACH(rate, point->streams, STREAM_COUNT)
		best = fmax(best, *rate);
	return best;
}

static void move_up(double *rates, const double *towards, size_t count, double part)
{
	for (size_t i = 0; i < count; i++)
		rates[i] += part * fmax(towards[i] - rates[i], 0);
}

struct calibration_point calibration_at(const struct calibration *calibration, uint32_t cores)
{
	struct calibration_point at = { 0 };

	FOR_EACH(point, calibration->points, calibration->point_count) {
		uint32_t reached = MIN(cores, point->cores);
		double part = (double)(reached - at.cores) / (point->cores - at.cores);

		move_up(at.streams, point->streams, STREAM_COUNT, part);
		move_up(at.peaks, point->peaks, PEAK_COUNT, part);
		move_up(at.caches, point->caches, CACHE_LEVELS, part);
		at.cores = reached;
	}
	return at;
}

static json_t *point_to_json(const struct calibration_point *point)
{
	json_t *json = must_have(json_pack("{si}", "cores", (int)point->cores));

	for (int i = 0; i < STREAM_COUNT; i++)
		json_object_set_new(json, stream_names[i],
				    json_integer(llround(point->streams[i])));
	for (int i = 0; i < PEAK_COUNT; i++)
		json_object_set_new(json, peak_names[i], json_integer(llround(point->peaks[i])));
	for (int i = 0; i < CACHE_LEVELS; i++)
		if (point->caches[i] > 0)
			json_object_set_new(json, cache_names[i],
					    json_integer(llround(point->caches[i])));
	return json;
}

json_t *calibration_to_json(const struct calibration *calibration)
{
	json_t *points = json_array(), *json;

	FOR_EACH(point, calibration->points, calibration->point_count)
		json_array_append_new(points, point_to_json(point));
	/* clang-format off */
	json = must_have(json_pack("{si ss si si ss ss ss ss sI sb sb so}",
		"calibration", CALIBRATION_VERSION,
		"processor", calibration->kind.processor,
		"sockets", (int)calibration->kind.sockets,
		"cores_per_socket", (int)calibration->kind.cores,
		"host", calibration->host,
		"date", calibration->date,
		"release", calibration->release,
		"kernels", calibration->kernels,
		"memory_bytes", (json_int_t)calibration->memory_bytes,
		"busy", calibration->busy,
		"whole_socket", calibration_is_whole(calibration),
		"points", points));
	if (calibration->cache.measured_bytes)
		json_object_set_new(json, "last_level_cache", json_pack("{sI sI}",
			"reported_bytes", (json_int_t)calibration->cache.reported_bytes,
			"measured_bytes", (json_int_t)calibration->cache.measured_bytes));
	/* clang-format on */
	return json;
}

/* Takes members out of JSON objects, and remembers the first that is not as it should be. */
struct json_reader {
	struct arena *arena;
	const char *fault;
};

static void blame(struct json_reader *reader, const char *key, const char *expected)
{
	if (!reader->fault)
		reader->fault = FORMAT(reader->arena, "'%s' should be %s", key, expected);
}

static const char *take_text(struct json_reader *reader, json_t *object, const char *key)
{
	const char *value = json_string_value(json_object_get(object, key));
	char *copy = FORMAT(reader->arena, "%.255s", value ? value : "");

	if (!value)
		blame(reader, key, "a string");
	text_make_printable(copy);
	return copy;
}

static double take_number(struct json_reader *reader, json_t *object, const char *key, double least,
			  double most)
{
	double value = json_number_value(json_object_get(object, key));

	if (value >= least && value <= most)
		return value;
	blame(reader, key, FORMAT(reader->arena, "a number from %g to %g", least, most));
	return least;
}

static void take_points(struct json_reader *reader, json_t *list, struct calibration *calibration)
{
	uint32_t last = 0;

	if (!json_array_size(list))
		blame(reader, "points", "a list that is not empty");
	for (size_t n = 0; n < json_array_size(list) && !reader->fault; n++) {
		json_t *json = json_array_get(list, n);
		struct calibration_point *point =
			APPEND(reader->arena, calibration->points, calibration->point_count);

		point->cores = (uint32_t)take_number(reader, json, "cores", last + 1,
						     last ? calibration->kind.cores : 1);
		last = point->cores;
		for (int i = 0; i < STREAM_COUNT; i++)
			point->streams[i] =
				take_number(reader, json, stream_names[i], 1, HIGHEST_RATE);
		for (int i = 0; i < PEAK_COUNT; i++)
			point->peaks[i] = take_number(reader, json, peak_names[i], 1, HIGHEST_RATE);
		for (int i = 0; i < CACHE_LEVELS; i++)
			if (json_object_get(json, cache_names[i]))
				point->caches[i] =
					take_number(reader, json, cache_names[i], 1, HIGHEST_RATE);
	}
}

static void take_cache(struct json_reader *reader, json_t *json, struct measured_cache *cache)
{
	if (!json)
		return;
	cache->reported_bytes = take_number(reader, json, "reported_bytes", 1, HIGHEST_RATE);
	cache->measured_bytes =
		take_number(reader, json, "measured_bytes", 1, (double)cache->reported_bytes);
}

const char *calibration_from_json(struct calibration *calibration, json_t *json,
				  struct arena *arena)
{
	json_int_t version = json_integer_value(json_object_get(json, "calibration"));
	struct json_reader reader = { arena, NULL };

	if (version < 1)
		return "it is not a result of 'dramtally calibrate'";
	if (version > CALIBRATION_VERSION)
		return "a newer release of dramtally wrote it";

	*calibration = (struct calibration){ .busy = json_is_true(json_object_get(json, "busy")) };
	if (!json_is_boolean(json_object_get(json, "busy")))
		blame(&reader, "busy", "true or false");
	calibration->kind.processor = take_text(&reader, json, "processor");
	calibration->kind.sockets = take_number(&reader, json, "sockets", 1, PLAN_SOCKETS_MAX);
	calibration->kind.cores = take_number(&reader, json, "cores_per_socket", 1, CPULIST_MAX);
	calibration->host = take_text(&reader, json, "host");
	calibration->date = take_text(&reader, json, "date");
	calibration->release = take_text(&reader, json, "release");
	calibration->kernels = take_text(&reader, json, "kernels");
	calibration->memory_bytes = take_number(&reader, json, "memory_bytes", 1, HIGHEST_RATE);
	take_points(&reader, json_object_get(json, "points"), calibration);
	take_cache(&reader, json_object_get(json, "last_level_cache"), &calibration->cache);
	return reader.fault;
}
