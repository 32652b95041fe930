/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/settings/spool.h"

/*
 * The DIR in which to look for one of the caller's jobs (JOB or JOB.STEP; NULL for the newest).
 * That is the job's shelf if the spool is in use, and otherwise settings->dir. Returns 0, or
 * -ENOENT if the spool is in use and has no such job.
 */
int spool_find_dir(char dir[PATH_MAX], const struct settings *settings, const char *job);

/* Whether the directory is sticky and set-group-ID, as a spool is. */
bool spool_has_its_mode(const char *path);

/* Whether the caller is root or in the spool's group, and so may read everybody's dumps. */
bool spool_is_open_to_caller(const struct settings *settings);

/* As spool_find_dir(), but among everybody's jobs. Of several with that number, the newest. */
int spool_find_anybodys_dir(char dir[PATH_MAX], const struct settings *settings, const char *job);
