/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/base/maps.h"

#include <errno.h>
#include <fcntl.h>

#include "preload/common/base/text.h"

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static struct mapping parse_line(char *line)
{
	struct mapping mapping = { 0 };

	mapping.start = strtoull(line, &line, 16);
	mapping.end = strtoull(line + 1, &line, 16);
	mapping.executable = line[3] == 'x';
	mapping.offset = strtoull(line + 5, &line, 16);
	line += 1 + strcspn(line + 1, " ");
	mapping.inode = strtoull(line, &line, 10);
	mapping.path = line + strspn(line, " ");
	return mapping;
}

int maps_for_each(bool (*visit)(const struct mapping *mapping, void *context), void *context)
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
			struct mapping mapping;

			*end = '\0';
			mapping = parse_line(line);
			if (visit(&mapping, context))
				return 0;
		}
		kept = strlen(line);
		memmove(text, line, kept);
	}
	return 0;
}

struct file_search {
	uintptr_t address;
	char *path;
	int result;
};

static bool take_if_covering(const struct mapping *mapping, void *context)
{
	struct file_search *search = context;

	if (search->address < mapping->start || search->address >= mapping->end)
		return false;
	if (mapping->path[0] == '/')
		search->result = text_format(search->path, PATH_MAX, "%s", mapping->path);
	return true;
}

int maps_find_file(uintptr_t address, char path[PATH_MAX])
{
	struct file_search search = { address, path, -ENOENT };
	int err = maps_for_each(take_if_covering, &search);

	return err < 0 ? err : search.result;
}
