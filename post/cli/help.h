/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdio.h>

#include "post/cli/command.h"

/* The path is what is typed to get to the command, such as "dramtally acct ingest". */
void help_print(FILE *out, const struct command *command, const char *path, struct arena *arena);

/* "dramtally report [OPTION...] [PATH...]" */
const char *help_usage(const struct command *command, const char *path, struct arena *arena);

/* The option's help, with its choices. */
const char *help_of_option(const struct command_option *option, struct arena *arena);
