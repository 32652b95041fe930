/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/base/arena.h"

/* The path of this name in ~/.local/share/dramtally, or its XDG like. NULL without a home. */
const char *directory_of_user_data(const char *name, struct arena *arena);
