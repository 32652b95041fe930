/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/cli/command.h"

/* "dramtally" itself, with every command that was entered by DEFINE_COMMAND(). */
const struct command *root_command(struct arena *arena);
