/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/calibrate/calibration.h"

/* Where calibrations are kept: a JSON file for each, in a directory of the user's or the site's. */

/* NULL if the user has no home. */
const char *store_user_directory(struct arena *arena);
const char *store_site_directory(struct arena *arena);

/*
 * A result from a busy node, or from part of a socket, gets another name, so that it never replaces
 * a whole one.
 */
const char *store_file_name(const struct calibration *calibration, struct arena *arena);

struct stored {
	struct calibration calibration;
	const char *path;
};

struct store {
	struct stored *items;
	size_t count;
	const char **warnings; /* "PATH: what is wrong", for each file that was passed over */
	size_t warning_count;
};

/* Adds the file, or the directory's *.json, to a store that starts zeroed. 0 or -errno. */
int store_load(struct store *store, const char *path, struct arena *arena);

/*
 * The best for this many cores of a socket of this node, or NULL. One that reaches that many comes
 * first, then a quiet one, then one from this very host, then the one that was loaded first.
 */
const struct stored *store_pick(const struct store *store, const struct node_kind *kind,
				const char *host, uint32_t cores);

/* Writes the file, and makes its directories. 0 or -errno. */
int store_save(const struct calibration *calibration, const char *path, struct arena *arena);
