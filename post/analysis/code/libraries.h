/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/profile.h"

/* What the libraries that every program uses are doing, by their names and those of their calls. */

/* ACTIVITY_OWN_CODE for the program, and for a library that is taken to be a part of it. */
enum activity_kind activity_of_object(const char *path);

/* Of a library's symbol. ACTIVITY_LIBRARY if it says nothing. */
enum activity_kind activity_of_symbol(const char *symbol);

/* Is this function from a system's header, such as the C++ library's? The path may be NULL. */
bool is_from_system_header(const char *function, const char *path);
