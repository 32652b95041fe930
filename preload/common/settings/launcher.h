/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/settings/identity.h"

/* What all tasks of one launch have in common, and no other launch has. */
struct launch_names {
	char job[JOB_ID_SIZE]; /* for when no scheduler names the job */
	char step[JOB_ID_SIZE];
};

/* False if no launcher started this process, or none that can be told from its other launches. */
bool launcher_find_names(struct launch_names *names);

/* The variable's value; empty if it is not set. */
static inline const char *variable_text(const char *name)
{
	const char *value = name ? secure_getenv(name) : NULL;

	return value ? value : "";
}

/* The variable as a number up to INT32_MAX, or -1. */
int32_t variable_number(const char *name);
