/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <jansson.h>

#include "post/model/model.h"
#include "post/util/feedback.h"
#include "post/util/map.h"

/*
 * An archive's cluster.json, which says what kind of node each host is. The site may have written
 * or edited it, so it is only added to.
 */
struct archive_cluster {
	json_t *json;
	struct map subclusters; /* of json_t *, by the host's name */
	struct arena arena;
};

/* Reads the file, if there is one. 0 or -errno. */
int archive_cluster_open(struct archive_cluster *cluster, const char *name, const char *path,
			 struct failure *failure);
void archive_cluster_close(struct archive_cluster *cluster);

/* Returns whether any of the job's nodes was new. */
bool archive_cluster_add_nodes(struct archive_cluster *cluster, struct model *model);

/* The name of the host's subcluster, or NULL. */
const char *archive_cluster_find(struct archive_cluster *cluster, const char *host);
