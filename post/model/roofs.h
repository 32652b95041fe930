/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/model.h"

/* The limits of the cores that a job had, from "dramtally calibrate" or from flags. */

enum roof {
	ROOF_BANDWIDTH, /* bytes per second */
	ROOF_L1,	/* likewise, in the order of enum cache_level */
	ROOF_L2,
	ROOF_L3,
	ROOF_DOUBLE_VECTOR, /* from here on, FLOPs per second */
	ROOF_DOUBLE_SCALAR,
	ROOF_SINGLE_VECTOR,
	ROOF_SINGLE_SCALAR,
	ROOF_COUNT,
};

struct roof_info {
	const char *name;  /* in JSON and CSV, such as "double_vector_flops_per_second" */
	const char *label; /* such as "Double, vector" */
	enum unit unit;
};

extern const struct roof_info roof_table[ROOF_COUNT];

/* Any of these may be unavailable, with a reason and a fix. None is ever guessed. */
struct roof_set {
	uint32_t cores; /* that they are scaled to */
	struct figure of[ROOF_COUNT];
	/* The vector roof for the job's mix of precisions; for doubles if that is not known. */
	struct figure compute;
	/* The mean rates over of[ROOF_BANDWIDTH] and over compute. A share can exceed 1. */
	struct figure bandwidth_share;
	struct figure compute_share;
	/* Reads alone run into a lower roof, above all on few cores. */
	struct figure read_bandwidth;
	struct figure read_share;
	/* As compute, for code that uses no vectors. */
	struct figure scalar_compute;
};

struct roofs {
	struct roof_set job;
	struct roof_set *nodes;	  /* one for each of model.nodes */
	struct roof_set *sockets; /* one for each of model.sockets; for all its cores if shared */
	/* A sentence: where the roofs came from, or how to get them. */
	const char *origin;
};
