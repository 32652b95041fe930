/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/cli/command.h"
#include "preload/common/settings/settings.h"

/* Starting the user's command with the library in it: what "run" and "simulate" share. */

/* For more_options: a flag for each setting, which sets its variable for the command. */
const struct command_option *launch_options(struct arena *arena);

/* settings_load(), except that typing the command opts in at a site whose default is off. */
void launch_load_settings(struct settings *settings, struct arena *arena);

/*
 * The file that the name stands for, by way of PATH. Returns 0; or says what is wrong and returns
 * the shell's status for it, 126 or 127.
 */
int launch_find_program(const char *name, const char **path, struct arena *arena);

/*
 * Runs the command, with the library first in LD_PRELOAD, behind the words of the wrapper (such as
 * Valgrind and its flags; NULL for none). Both lists end with NULL.
 *
 * As a launcher's task this execs. Otherwise it waits, passes on signals, prints the summary of
 * what was recorded, and returns the command's exit status or dies by its signal.
 */
int launch_command(const char *const *wrapper, char *const *command, struct arena *arena);
