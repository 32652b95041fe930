/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdio.h>

#include "preload/common/base/arena.h"

/* Writes a file in one step: its readers never see half of it, and a failure leaves the old one. */
struct replacement {
	FILE *file;
	const char *path;
	char *temporary; /* NULL if the path is written in place, as a device or a link is */
};

/* Each returns 0 or -errno. The second closes the file, whatever happens. */
int replace_begin(struct replacement *replacement, const char *path, struct arena *arena);
int replace_finish(struct replacement *replacement);
/* Closes the file, and leaves the old one where that is still possible. */
void replace_abandon(struct replacement *replacement);
