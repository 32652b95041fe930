/* SPDX-License-Identifier: BSD-3-Clause */
/* The input is an environment, a variable to a line: the settings, and a launcher's variables. */
#include <string.h>

#include "preload/common/settings/identity.h"
#include "preload/common/settings/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_environment(void)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct settings settings;
	struct dump_job job;

	settings_from_environment(&settings, &arena);
	settings_excludes(&settings, settings.dir);
	settings_admit(&settings,
		       &(struct dump_job){ .user = settings.dir, .account = "", .partition = "p" });
	if (!settings.dir[0] || (settings.warning && strpbrk(settings.warning, "\r\n\033")))
		abort();
	if (identity_find_job(&job, &arena) < 0 || !job.id[0] || !job.step[0] ||
	    strpbrk(job.id, "./") || strpbrk(job.step, "./"))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = strndup((const char *)data, size);
	char *variables[32] = { 0 }, **original = environ, *rest = text;

	/* No entry may be empty: glibc's getenv() reads two bytes of each. */
	for (size_t i = 0; i < ARRAY_SIZE(variables) - 1; i++)
		variables[i] = strtok_r(rest, "\n", &rest);
	environ = variables;
	read_environment();
	environ = original;
	return 0;
}
