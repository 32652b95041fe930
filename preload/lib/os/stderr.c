/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/os/stderr.h"

#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "preload/common/base/text.h"
#include "preload/lib/os/guest.h"

USED_AT_STARTUP static struct stat original;

void stderr_remember(void)
{
	fstat(STDERR_FILENO, &original);
}

static bool is_fit_to_write(void)
{
	struct pollfd ready = { .fd = STDERR_FILENO, .events = POLLOUT };
	struct stat now;

	return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == original.st_dev &&
	       now.st_ino == original.st_ino && poll(&ready, 1, 0) == 1 && ready.revents == POLLOUT;
}

static void write_without_signals(const char *line, size_t length)
{
	const struct timespec at_once = { 0 };
	sigset_t fatal, before;

	sigemptyset(&fatal);
	sigaddset(&fatal, SIGPIPE);
	sigaddset(&fatal, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &fatal, &before);
	if (write(STDERR_FILENO, line, length) < 0 && (errno == EPIPE || errno == EFBIG))
		sigtimedwait(&fatal, NULL, &at_once);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void stderr_say(const char *format, ...)
{
	char line[1024] = "dramtally: ";
	size_t length = strlen(line);
	va_list arguments;
	HOLD_CANCELLATION;

	va_start(arguments, format);
	vsnprintf(line + length, sizeof(line) - length, format, arguments);
	va_end(arguments);
	text_make_printable(line);
	length = strlen(line);
	line[length++] = '\n';
	if (is_fit_to_write())
		write_without_signals(line, length);
}
