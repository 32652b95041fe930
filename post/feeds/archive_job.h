/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <jansson.h>

#include "post/ledger/job_row.h"

/* One job of ClusterCockpit's archive. */
struct archive_job {
	struct job_row row;
	struct model *model;
	const char *cluster, *subcluster;
	double start, end; /* in seconds since the epoch; the first is whole */
};

/* Makes its meta.json and data.json. False if it lacks a figure that the archive requires. */
bool archive_job_describe(const struct archive_job *job, json_t **meta, json_t **data);

/* The archive numbers its jobs, and has no place for any other id. The text may be NULL. */
bool archive_is_number(const char *id);

/* Such as { "base": "B/s", "prefix": "G" }. Every unit but the empty one is in giga. */
json_t *archive_unit(const char *base);
