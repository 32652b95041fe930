/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <limits.h>

/*
 * The parts of dramtally find each other by relative paths, so that a prefix can be moved and a
 * build tree works as it is.
 */
enum layout_directory {
	LAYOUT_BIN,	/* dramtally */
	LAYOUT_LIB,	/* libdramtally.so */
	LAYOUT_LIBEXEC, /* libexec/dramtally: the probe, the broker, the simulator */
	LAYOUT_DATA,	/* share/dramtally */
	LAYOUT_CONFIG,	/* etc/dramtally: the site's own files */
	LAYOUT_DIRECTORY_COUNT,
};

/* Where the named file belongs, whether or not it is there. 0 or -errno. */
int layout_path(char path[PATH_MAX], enum layout_directory directory, const char *name);
