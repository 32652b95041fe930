/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/figure.h"
#include "post/util/map.h"
#include "preload/common/base/text.h"

/* What runs now, from the dumps that are being written. */

enum running_level {
	RUNNING_ON_SOCKET,
	RUNNING_ON_NODE,
	RUNNING_JOB,
	RUNNING_LEVEL_COUNT,
};

/* One job at one level. Its rates are those of the last whole interval. */
struct running_row {
	const char *job; /* as Slurm shows it */
	const char *id, *cluster, *user, *partition, *program;
	const char *host; /* NULL for a whole job */
	double socket;	  /* this and the rest may be NAN */
	double nodes, cores;
	double seconds; /* for which its present steps have run */
	double mpi_share;
	struct figure bytes_per_second, flops_per_second; /* the job's own */
	struct figure socket_bytes_per_second;		  /* everybody's */
	double roof_share; /* of the whole socket's roof; for a node or a job, of its busiest socket
			    */
};

struct running {
	/* The busiest sockets first, and on each the busiest job. */
	struct running_rows {
		struct running_row *items;
		size_t count;
	} at[RUNNING_LEVEL_COUNT];
};

struct running_request {
	const char *root;
	bool ask_slurm;
	const struct map *settled_shelves; /* these are passed over */
	bool only_own;			   /* the caller may not read others' directories */
};

static inline uint64_t shelf_key(const char *path, uint64_t modified_ns)
{
	return hash_bytes(hash_text(HASH_START, path), &modified_ns, sizeof(modified_ns));
}

/* 0, or -errno if the root cannot be read. */
int running_find(struct running *running, const struct running_request *request,
		 struct arena *arena);
