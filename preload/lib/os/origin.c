/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/os/origin.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include "preload/common/base/text.h"

/* Some commands have megabytes of arguments, and this runs in every process. */
#define HASHED_BYTES_MAX 65536

static struct arena arena;
USED_AT_STARTUP static struct origin origin;
USED_AT_STARTUP static uint64_t arguments_hash;
USED_AT_STARTUP static char command[513];
static char directory[PATH_MAX];

void origin_remember(int argc, char **argv)
{
	size_t used = 0, hashed = 0;

	if (origin.process.command)
		return;
	arguments_hash = HASH_START;
	for (int i = 0; i < argc && hashed < HASHED_BYTES_MAX; i++) {
		size_t length = strlen(argv[i]), room;

		if (i > 0) {
			arguments_hash = hash_text(arguments_hash, argv[i]);
			hashed += length + 1;
		}
		if (i > 0 && used < sizeof(command) - 1)
			command[used++] = ' ';
		room = MIN(length, sizeof(command) - 1 - used);
		memcpy(command + used, argv[i], room);
		used += room;
	}
	if (!getcwd(directory, sizeof(directory)))
		directory[0] = '\0';
	origin.process.command = command;
}

const char *origin_program(void)
{
	static char path[PATH_MAX];

	if (!path[0] && readlink("/proc/self/exe", path, sizeof(path) - 1) < 0)
		return program_invocation_name;
	return path;
}

/* Our own programs; and by the file that runs, the name it was given, or the script it runs. */
static bool is_excluded(const struct settings *settings)
{
	const char *executed = (const char *)getauxval(AT_EXECFN);

	return text_starts_with(text_base_name(origin_program()), "dramtally") ||
	       settings_excludes(settings, origin_program()) ||
	       settings_excludes(settings, program_invocation_name) ||
	       (executed && settings_excludes(settings, executed));
}

bool origin_is_ruled_out(void)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct settings settings;

	settings_from_environment(&settings, &scratch);
	return settings.disable || (settings.exclude[0] && is_excluded(&settings));
}

static int gather(void)
{
	struct dump_process *process = &origin.process;
	struct settings *settings = &origin.settings;
	struct utsname names = { 0 };
	char boot[64];

	/* Another library's constructor may start a team before ours has run. */
	origin_remember(1, &program_invocation_name);
	settings_load(settings, &arena);
	if (settings->disable || is_excluded(settings))
		return -ECANCELED;
	if (settings->dir[0] != '/' && directory[0])
		settings->dir =
			arena_printf(&arena, "%s/%s", directory,
				     settings->dir + 2 * text_starts_with(settings->dir, "./"));
	identity_find_launch(&origin.launch);
	uname(&names);
	text_read_file(boot, sizeof(boot), "/proc/sys/kernel/random/boot_id");

	process->host = arena_strndup(&arena, names.nodename, sizeof(names.nodename));
	process->version = PACKAGE_VERSION;
	process->uid = getuid();
	process->program = origin_program();
	process->arguments_hash = arguments_hash;
	process->directory = directory;
	process->rank = -1;
	process->task = origin.launch.task;
	process->tasks = origin.launch.tasks;
	process->boot = hash_text(HASH_START, boot);
	origin.keeps_evidence = getenv(VARIABLE_RUN) && origin.launch.task <= 0;
	if (!process->host || !settings->dir || identity_find_job(&process->job, &arena) < 0)
		return -ENOMEM;
	process->job.label = settings->label;
	return settings_admit(settings, &process->job) ? 0 : -ECANCELED;
}

struct origin *origin_get(void)
{
	static int result = 1;

	if (result > 0)
		result = gather();
	return result == 0 ? &origin : NULL;
}
