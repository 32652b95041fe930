/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/base/layout.h"

#include "preload/common/base/layout-paths.h"
#include "preload/common/base/maps.h"
#include "preload/common/base/text.h"

/* Relative to the prefix: as configured, and as in the build tree. */
static const char *const layouts[][LAYOUT_DIRECTORY_COUNT] = {
	{ RELATIVE_BIN, RELATIVE_LIB, RELATIVE_LIBEXEC, RELATIVE_DATA, RELATIVE_CONFIG },
	{ "bin", "lib", "libexec/dramtally", "share/dramtally", "etc/dramtally" },
};

/* The directory of the program or library that this code is part of. */
static int find_own_directory(char directory[PATH_MAX])
{
	int err = maps_find_file((uintptr_t)layout_path, directory);

	if (err < 0)
		return err;
	directory[text_base_name(directory) - directory - 1] = '\0';
	return 0;
}

/* Replaces what follows the prefix in the path. */
static int go_from_prefix(char path[PATH_MAX], int prefix_length, const char *directory,
			  const char *name)
{
	return text_format(path + prefix_length, PATH_MAX - prefix_length, "/%s/%s", directory,
			   name);
}

/* The prefix's length, if the directory is one of the layout's and its library is there; or -1. */
static int find_prefix(char directory[PATH_MAX], const char *const *layout)
{
	for (int i = LAYOUT_BIN; i <= LAYOUT_LIBEXEC; i++) {
		int length = (int)strlen(directory) - (int)strlen(layout[i]) - 1;
		bool has_library;

		if (length < 0 || directory[length] != '/' || !text_ends_with(directory, layout[i]))
			continue;
		has_library = go_from_prefix(directory, length, layout[LAYOUT_LIB],
					     "libdramtally.so") == 0 &&
			      access(directory, F_OK) == 0;
		text_format(directory + length, PATH_MAX - length, "/%s", layout[i]);
		return has_library ? length : -1;
	}
	return -1;
}

/* As go_from_prefix(), but a message should name /etc and not /usr/../etc. */
static int go_directly(char path[PATH_MAX], int prefix_length, const char *directory,
		       const char *name)
{
	const char *slash;

	while (text_starts_with(directory, "../") && (slash = memrchr(path, '/', prefix_length))) {
		prefix_length = (int)(slash - path);
		directory += strlen("../");
	}
	return go_from_prefix(path, prefix_length, directory, name);
}

/* It works in the caller's buffer, since it may run on an application's smallest stack. */
int layout_path(char path[PATH_MAX], enum layout_directory directory, const char *name)
{
	int length;

	if (find_own_directory(path) == 0)
		FOR_EACH(layout, layouts, ARRAY_SIZE(layouts))
			if ((length = find_prefix(path, *layout)) >= 0)
				return go_directly(path, length, (*layout)[directory], name);
	text_format(path, PATH_MAX, "%s", CONFIGURED_PREFIX);
	return go_directly(path, (int)strlen(path), layouts[0][directory], name);
}
