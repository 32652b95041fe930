/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/destination.h"

#include "preload/common/base/text.h"
#include "preload/common/support/message.h"

static int status_of(const struct replacement *destination, int error)
{
	if (!error)
		return 0;
	return message_failure("cannot write %s: %s; give -o another file", destination->path,
			       strerror(-error));
}

int destination_open(struct replacement *destination, const char *path, struct arena *arena)
{
	*destination = (struct replacement){ stdout };
	if (!path || text_equal(path, "-"))
		return 0;
	if (text_ends_with(path, ".dump"))
		return message_failure(
			"-o names the file to write, and %s is the name of a dump: to read it, leave out -o",
			path);
	return status_of(destination, replace_begin(destination, path, arena));
}

int destination_close(struct replacement *destination)
{
	return destination->path ? status_of(destination, replace_finish(destination)) : 0;
}

int destination_check_ending(const char *path, const char *offered)
{
	static const char *const foreign[] = { ".pdf", ".png", ".jpg",	".jpeg",
					       ".eps", ".xls", ".xlsx", ".docx" };
	const char *ending = path ? strrchr(path, '.') : NULL;

	FOR_EACH(other, foreign, ARRAY_SIZE(foreign))
		if (ending && strcasecmp(ending, *other) == 0)
			return message_usage("-o cannot write a %s file; name one that ends in %s",
					     ending, offered);
	return 0;
}
