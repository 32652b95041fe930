/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/base/arena.h"
#include "preload/common/settings/definitions.h"

/* Names another file than etc/dramtally/dramtally.conf. */
#define VARIABLE_CONFIG "DRAMTALLY_CONFIG"

struct site_file {
	/* For each row of the table, a value that setting_parse() takes, or NULL. */
	const char *values[SETTING_COUNT];
	const char *warning; /* names every bad line; NULL if there is none */
};

/* The text has a NUL after its "size" bytes. It is cut up, and the values point into it. */
void site_file_parse(struct site_file *file, char *text, size_t size, const char *path,
		     struct arena *arena);

/* Reads the site's file. If there is none, the result is empty and has no warning. */
void site_file_read(struct site_file *file, struct arena *arena);
