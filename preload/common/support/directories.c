/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/support/directories.h"

#include "preload/common/support/alloc.h"

const char *directory_of_user_data(const char *name, struct arena *arena)
{
	const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME");

	if (data && data[0] == '/')
		return FORMAT(arena, "%s/dramtally/%s", data, name);
	return home && home[0] ? FORMAT(arena, "%s/.local/share/dramtally/%s", home, name) : NULL;
}
