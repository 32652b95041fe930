/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/base/layout.h"

#include "preload/base/layout-paths.h"
#include "preload/base/maps.h"
#include "preload/base/text.h"

/* Relative to the prefix: as configured, and as in the build tree. */
static const char *const layouts[][LAYOUT_FOLDER_COUNT] = {
	{ RELATIVE_BIN, RELATIVE_LIB, RELATIVE_LIBEXEC, RELATIVE_DATA, RELATIVE_CONFIG },
	{ "bin", "lib", "libexec/dramtally", "share/dramtally", "etc/dramtally" },
};

/* The folder of the program or library that this code is part of. */
static int find_own_folder(char folder[PATH_MAX])
{
	int err = maps_find_file((uintptr_t)layout_path, folder);

	if (err < 0)
		return err;
	folder[text_base_name(folder) - folder - 1] = '\0';
	return 0;
}

/* Finds the prefix, if the folder is one of the layout's and the layout's library is there. */
static bool find_prefix(char prefix[PATH_MAX], const char *folder, const char *const *layout)
{
	for (int i = LAYOUT_BIN; i <= LAYOUT_LIBEXEC; i++) {
		int length = (int)strlen(folder) - (int)strlen(layout[i]) - 1;
		char library[PATH_MAX];

		if (length < 0 || folder[length] != '/' || !text_ends_with(folder, layout[i]))
			continue;
		text_format(prefix, PATH_MAX, "%.*s", length, folder);
		text_format(library, sizeof(library), "%s/%s/libdramtally.so", prefix,
			    layout[LAYOUT_LIB]);
		return access(library, F_OK) == 0;
	}
	return false;
}

int layout_path(char path[PATH_MAX], enum layout_folder folder, const char *name)
{
	char own_folder[PATH_MAX], prefix[PATH_MAX];

	if (find_own_folder(own_folder) == 0)
		FOR_EACH(layout, layouts, ARRAY_SIZE(layouts))
			if (find_prefix(prefix, own_folder, *layout))
				return text_format(path, PATH_MAX, "%s/%s/%s", prefix,
						   (*layout)[folder], name);
	return text_format(path, PATH_MAX, "%s/%s/%s", CONFIGURED_PREFIX, layouts[0][folder], name);
}
