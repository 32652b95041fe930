/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints the lines with which a TaskProlog has Slurm preload the library into a task. */
#include "preload/common/base/layout.h"
#include "preload/common/base/text.h"
#include "preload/common/settings/identity.h"
#include "preload/common/settings/settings.h"
#include "preload/common/settings/site_file.h"

#define PRELOAD_SEPARATORS ": "
/* slurmstepd reads its prolog's output in lines of at most this length. */
#define LINE_BYTES_MAX 4096

/* A value that is cut short, or that spills into a line of its own, would harm the task. */
static void export_variable(const char *name, const char *value)
{
	if (!strpbrk(value, "\r\n") &&
	    strlen("export =\n") + strlen(name) + strlen(value) < LINE_BYTES_MAX)
		printf("export %s=%s\n", name, value);
}

/*
 * The library opens no file until it records a process, so the settings that decide whether it does
 * must be in the environment.
 */
static void export_site_settings(struct arena *arena)
{
	struct site_file file;

	site_file_read(&file, arena);
	FOR_EACH(setting, settings_table, SETTING_COUNT) {
		const char *value = file.values[setting - settings_table];

		if (setting->starts_recording && value && !setting_from_user(setting))
			export_variable(setting->variable, value);
	}
}

/* The user may have a dramtally of their own, and two would count everything twice. */
static bool has_library(const char *preload)
{
	const char *name = strstr(preload, "libdramtally.so");

	return name && (name == preload || strchr("/" PRELOAD_SEPARATORS, name[-1]));
}

int main(void)
{
	AUTO_ARENA struct arena arena = { 0 };
	const char *preload = getenv("LD_PRELOAD");
	struct settings settings;
	char library[PATH_MAX];
	struct dump_job job;

	settings_load(&settings, &arena);
	if (identity_find_job(&job, &arena) < 0)
		return EXIT_FAILURE;
	if (settings.disable || !settings_admit(&settings, &job) ||
	    layout_path(library, LAYOUT_LIB, "libdramtally.so") < 0)
		return EXIT_SUCCESS;
	/* The loader would complain at the start of every program. */
	if (access(library, R_OK) < 0 || strpbrk(library, PRELOAD_SEPARATORS))
		return EXIT_FAILURE;
	export_site_settings(&arena);
	if (!preload || !preload[0])
		export_variable("LD_PRELOAD", library);
	else if (!has_library(preload)) {
		/* After the user's own, since AddressSanitizer and some others must come first. */
		const char *both = arena_printf(&arena, "%s:%s", preload, library);

		export_variable("LD_PRELOAD", both ? both : preload);
	}
	return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
