/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/base/arena.h"

/* "dramtally check --bundle". The path may be NULL, or "-" for standard output. An exit status. */
int check_write_bundle(const char *path, struct arena *arena);
