/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/base/path.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

#include "preload/common/base/text.h"

/* From the deepest directory upwards, since most of them usually exist. */
static int make_directories_above(char *path)
{
	char *slash = strrchr(path, '/');
	int err = 0;

	if (!slash || slash == path)
		return 0;
	*slash = '\0';
	if (mkdir(path, 0777) < 0)
		err = -errno;
	if (err == -ENOENT && (err = make_directories_above(path)) == 0 && mkdir(path, 0777) < 0)
		err = -errno;
	*slash = '/';
	return err == -EEXIST ? 0 : err;
}

int path_make_directories(const char *file)
{
	char copy[PATH_MAX];
	int err = text_format(copy, sizeof(copy), "%s", file);

	return err < 0 ? err : make_directories_above(copy);
}
