/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/base/macro.h"

#define EXIT_USAGE 2

/* Each prints one line to stderr after "dramtally: ", with anything unprintable replaced. */

void message_note(const char *format, ...) PRINTF_LIKE(1);
/* Say what went wrong and what to do next. Returns EXIT_FAILURE. */
int message_failure(const char *format, ...) PRINTF_LIKE(1);
/* The same for a command line that makes no sense. Returns EXIT_USAGE. */
int message_usage(const char *format, ...) PRINTF_LIKE(1);

/* Ends the output. Returns the status, or a failure if some of the output was not written. */
int message_close_stdout(int status);
