/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/os/stderr.h"

#include <errno.h>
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

/* A signal that the write raises is taken off the thread before it can be delivered. */
static void write_without_signals(const char *line, size_t length)
{
	const uint64_t fatal = 1U << (SIGPIPE - 1) | 1U << (SIGXFSZ - 1);
	const struct timespec at_once = { 0 };
	AS_GUEST;

	if (write(STDERR_FILENO, line, length) < 0 && (errno == EPIPE || errno == EFBIG))
		KERNEL_CALL(SYS_rt_sigtimedwait, &fatal, NULL, &at_once, sizeof(fatal));
}

void stderr_say(const char *format, ...)
{
	char line[1024] = "dramtally: ";
	size_t length = strlen(line);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line + length, sizeof(line) - length, format, arguments);
	va_end(arguments);
	text_make_printable(line);
	length = strlen(line);
	line[length++] = '\n';
	if (is_fit_to_write())
		write_without_signals(line, length);
}
