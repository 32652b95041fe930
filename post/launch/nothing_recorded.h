/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/settings/settings.h"

/* Prints the most likely reason why a command, which ended with this wait status, left no dump. */
void explain_nothing_recorded(char *const *command, int wait_status,
			      const struct settings *settings, struct arena *arena);
