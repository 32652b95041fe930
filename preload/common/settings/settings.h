/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/base/arena.h"
#include "preload/common/dump/job.h"
#include "preload/common/settings/definitions.h"

/*
 * The defaults, overridden by the environment. Texts point into the environment. This runs in every
 * process of a site, so it makes no system call unless there is a warning or a quoted value to
 * store.
 */
void settings_from_environment(struct settings *settings, struct arena *arena);

/* The defaults, overridden by the site's file and then the environment. Texts are in the arena. */
void settings_load(struct settings *settings, struct arena *arena);

/* Is the program, given by its path or name, among those that settings->exclude names? */
bool settings_excludes(const struct settings *settings, const char *program);

/* Does the site's policy let the caller's job be recorded? Under "dramtally run" it always does. */
bool settings_admit(const struct settings *settings, const struct dump_job *job);

/*
 * "dramtally run" sets this variable to "<pid> <job id>" for the library. It turns on the recording
 * of any program that does real work. The pid is that of the command itself, and the id is the
 * job's outside a scheduler.
 */
#define VARIABLE_RUN "DRAMTALLY_RUN"
