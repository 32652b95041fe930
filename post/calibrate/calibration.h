/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <jansson.h>

#include "post/calibrate/kernels.h"
#include "preload/common/cache/share.h"
#include "preload/common/plan/cache_level.h"

/* What "dramtally calibrate" found on one node. docs/reference/calibration-file.md has its form. */

#define CALIBRATION_VERSION 1

/* Nodes that agree in all of this are taken to have the same roofs. */
struct node_kind {
	const char *processor;
	uint32_t sockets;
	uint32_t cores; /* of the largest socket */
};

struct node_kind node_kind_of(const struct plan *plan);
bool node_kind_equal(const struct node_kind *a, const struct node_kind *b);

/* What some cores of one socket did together. */
struct calibration_point {
	uint32_t cores;
	double streams[STREAM_COUNT]; /* bytes per second */
	double peaks[PEAK_COUNT];     /* FLOPs per second */
	double caches[CACHE_LEVELS];  /* bytes per second; 0 if they were not measured */
};

struct calibration {
	struct node_kind kind;
	const char *host;
	const char *date; /* ISO 8601 in UTC, so that it sorts */
	const char *release;
	const char *kernels;
	uint64_t memory_bytes;
	bool busy;			  /* others used the socket, so the rates are estimates */
	struct calibration_point *points; /* at least one; by rising cores, from 1 */
	size_t point_count;
	struct measured_cache cache; /* the last level; zeroed if it was not measured */
};

/* The names of a point's rates in JSON. */
extern const char *const stream_names[STREAM_COUNT];
extern const char *const peak_names[PEAK_COUNT];

/* The most cores that were measured together. */
uint32_t calibration_cores(const struct calibration *calibration);
/* Whether the node was idle, and all the cores of a socket were measured. */
bool calibration_is_whole(const struct calibration *calibration);

/* The bandwidth of the fastest stream. */
double calibration_bandwidth(const struct calibration_point *point);

/*
 * The rates of this many cores, from 1 to calibration_cores(). They are interpolated linearly
 * between the points, and never fall as cores are added.
 */
struct calibration_point calibration_at(const struct calibration *calibration, uint32_t cores);

json_t *calibration_to_json(const struct calibration *calibration);
/* Returns NULL, or what is wrong with the value. */
const char *calibration_from_json(struct calibration *calibration, json_t *json,
				  struct arena *arena);
