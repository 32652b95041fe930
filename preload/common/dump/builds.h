/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <string.h>

/*
 * A run's names must outlive a rebuild of its program. So "dramtally run" keeps the user's own
 * binaries beside the jobs, each once, as DIR/.builds/BUILD-ID. The site's spool is no place for
 * them: if the dumps go there, DIR is the default one in the job's working directory.
 */

#define KEPT_BUILDS ".builds"
#define KEPT_BUILDS_BESIDE_SPOOL "dramtally-out/" KEPT_BUILDS
#define BUILD_NAME_SIZE 128

/* Can this build id, which may come from a dump, be the name of a file? */
static inline bool build_id_is_a_name(const char *build_id)
{
	return build_id[0] && build_id[0] != '.' && !strchr(build_id, '/') &&
	       strlen(build_id) < BUILD_NAME_SIZE;
}
