/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/runtime/recording.h"

/* All that the library ever prints. These are for the application's threads. */

/* One process speaks for the node, and says one line at most. */
void messages_tell_trouble(const struct recording *recording);

/* Only with DRAMTALLY_VERBOSE. */
void messages_tell_what_is_recorded(const struct recording *recording);
