/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/base/maps.h"

#include <errno.h>
#include <fcntl.h>

#include "preload/base/text.h"

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static bool covers(const char *line, uintptr_t address)
{
	char *dash;

	return strtoull(line, &dash, 16) <= address && *dash == '-' &&
	       address < strtoull(dash + 1, NULL, 16);
}

int maps_find_file(uintptr_t address, char path[PATH_MAX])
{
	AUTO_CLOSE int fd = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
	char text[PATH_MAX + 256];
	size_t kept = 0;
	ssize_t got;

	if (fd < 0)
		return -errno;
	while ((got = TEMP_FAILURE_RETRY(read(fd, text + kept, sizeof(text) - 1 - kept))) > 0) {
		char *line = text, *end;

		text[kept + (size_t)got] = '\0';
		for (; (end = strchr(line, '\n')); line = end + 1) {
			*end = '\0';
			if (!covers(line, address))
				continue;
			line = strchr(line, '/');
			return line ? text_format(path, PATH_MAX, "%s", line) : -ENOENT;
		}
		kept = strlen(line);
		memmove(text, line, kept);
	}
	return -ENOENT;
}
