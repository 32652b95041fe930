/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>

#include "preload/common/base/arena.h"

/* "dramtally check --site", as this user, or for NULL as the caller. Returns the exit status. */
int check_site(const char *user, bool as_json, struct arena *arena);
