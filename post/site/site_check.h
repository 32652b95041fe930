/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/base/arena.h"
#include "preload/common/settings/definitions.h"

/* The tests of "dramtally check --site", and what they have found. */

#define NOBODY 65534

enum check_result {
	CHECK_OK,
	CHECK_WARNING, /* jobs are recorded, but something will be missing */
	CHECK_FAULT,
};

struct site_item {
	const char *name;
	enum check_result result;
	const char *text; /* whole sentences, with what to do */
};

struct site_check {
	struct arena *arena;
	struct settings settings; /* from the site's file alone */
	const char *user;
	struct site_item *items;
	size_t count;
};

void site_check_add(struct site_check *check, const char *name, enum check_result result,
		    const char *format, ...) PRINTF_LIKE(4);

/*
 * Drops the caller's own settings. Root also becomes this user, or nobody for NULL, for good.
 * Returns 0, or says what is wrong and returns EXIT_USAGE.
 */
int site_check_begin(struct site_check *check, const char *user);

/* Each adds its items. The first loads the settings, and the second says whether a job can write.
 */
void site_check_file(struct site_check *check);
bool site_check_spool(struct site_check *check);
void site_check_job(struct site_check *check, bool has_spool);
void site_check_slurm(struct site_check *check);
