/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/cli/command.h"

/*
 * Reads the words that follow the command's name, and runs it or one of its subcommands. The path
 * is what was typed to get here, such as "dramtally acct".
 */
int command_dispatch(const struct command *command, const char *path, char **words,
		     struct arena *arena);
