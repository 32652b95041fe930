/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/support/message.h"

#include <stdarg.h>

#include "preload/base/text.h"

static void say(const char *format, va_list arguments)
{
	char line[8192];

	vsnprintf(line, sizeof(line), format, arguments);
	text_make_printable(line);
	fprintf(stderr, "dramtally: %s\n", line);
}

#define SAY(format)                          \
	do {                                 \
		va_list arguments;           \
		va_start(arguments, format); \
		say(format, arguments);      \
		va_end(arguments);           \
	} while (0)

void message_note(const char *format, ...)
{
	SAY(format);
}

int message_failure(const char *format, ...)
{
	SAY(format);
	return EXIT_FAILURE;
}

int message_usage(const char *format, ...)
{
	SAY(format);
	return EXIT_USAGE;
}
