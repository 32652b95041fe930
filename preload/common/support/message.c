/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/support/message.h"

#include <errno.h>
#include <stdarg.h>

#include "preload/common/base/text.h"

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

int message_close_stdout(int status)
{
	bool failed = ferror(stdout);
	int error = fflush(stdout) == 0 ? 0 : errno;

	/* Network file systems report a full disk only now. */
	if (fclose(stdout) != 0 && !error && errno != EBADF)
		error = errno;
	if (!failed && !error)
		return status;
	message_note("the output is incomplete (%s); send it to a place that has room for it",
		     error ? strerror(error) : "a write failed");
	return status ? status : EXIT_FAILURE;
}
