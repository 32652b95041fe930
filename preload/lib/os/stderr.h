/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/base/macro.h"

/* From the constructor: notes which file standard error is. */
void stderr_remember(void);

/*
 * Prints one line, from one of the application's threads. It prints nothing where that could harm:
 * if descriptor 2 has become another file, or the write would block or raise a signal.
 */
void stderr_say(const char *format, ...) PRINTF_LIKE(1);
