/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The fields of /proc/PID/stat, counted from 1 as in proc(5). */
enum proc_stat_field {
	PROC_STAT_NAME = 2,
	PROC_STAT_PARENT = 4,
	PROC_STAT_THREADS = 20,
	PROC_STAT_START_TIME = 22,
	PROC_STAT_PROCESSOR = 39,
	PROC_STAT_EXIT_CODE = 52,
};

#define PROC_STAT_BYTES 1024

/* The state's letter, such as T for stopped or Z for a zombie; 0 if the text lacks it. */
static inline char proc_stat_state(const char *text)
{
	const char *at = strrchr(text, ')');

	return at && at[1] ? at[2] : '\0';
}

/* The field's number, or -1 if the text lacks it. */
static inline int64_t proc_stat_number(const char *text, enum proc_stat_field field)
{
	/* The name may itself hold spaces and brackets. */
	const char *at = strrchr(text, ')');

	for (unsigned int i = PROC_STAT_NAME; at && i < field; i++)
		at = strchr(at + 1, ' ');
	return at ? strtoll(at, NULL, 10) : -1;
}
