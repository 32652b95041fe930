/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/util/users.h"

#include <pwd.h>

#include "post/util/map.h"

const char *user_name(uid_t uid)
{
	static struct arena arena;
	static struct map names;
	const char **name = MAP_GET(&names, uid, const char *, &arena);
	const struct passwd *entry;

	if (*name)
		return *name;
	entry = getpwuid(uid);
	return *name = entry ? FORMAT(&arena, "%s", entry->pw_name) : FORMAT(&arena, "%u", uid);
}
