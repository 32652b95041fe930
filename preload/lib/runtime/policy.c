/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/runtime/policy.h"

#include <errno.h>
#include <sys/auxv.h>

#include "preload/common/base/text.h"
#include "preload/lib/bind/loader.h"

USED_AT_STARTUP static bool is_under_run, records_all;
USED_AT_STARTUP static uint64_t longer_than_ns;
static bool watches_children;

static struct policy watch(void)
{
	return (struct policy){
		.action = POLICY_WATCH,
		.self_start.on_real_work = is_under_run || records_all,
		.self_start.at_ns = longer_than_ns ? clock_now() + longer_than_ns : 0,
	};
}

/* Scripts run thousands of the system's utilities, which should not each wait for a plan. */
static bool came_with_the_system(const char *program)
{
	static const char *const directories[] = { "/bin/",	 "/sbin/",    "/usr/bin/",
						   "/usr/sbin/", "/usr/lib/", "/usr/libexec/" };

	FOR_EACH(directory, directories, ARRAY_SIZE(directories))
		if (text_starts_with(program, *directory))
			return true;
	return false;
}

/* Its window will begin at MPI_Init, and the plan can be fetched while that runs. */
static bool will_be_a_rank(void)
{
	struct launch launch;

	identity_find_launch(&launch);
	return launch.is_task && loader_find_global("MPI_Init");
}

static struct policy policy_under_run(const char *run)
{
	bool is_the_command = strtol(run, NULL, 10) == getpid();

	if (will_be_a_rank())
		return watch();
	if (came_with_the_system(origin_program()))
		return is_the_command ? (struct policy){ POLICY_TRY } : watch();
	return (struct policy){ is_the_command ? POLICY_RECORD : POLICY_TRY };
}

struct policy policy_for_program(void)
{
	AUTO_ARENA struct arena arena = { 0 };
	const char *run = getenv(VARIABLE_RUN);
	struct settings settings;

	settings_from_environment(&settings, &arena);
	is_under_run = run != NULL;
	records_all = settings.all;
	longer_than_ns = settings.longer_than_ns;
	if (settings.disable || !(is_under_run || records_all || longer_than_ns))
		return (struct policy){ POLICY_WAIT };
	if (!records_all && policy_passes_over_program())
		return (struct policy){ POLICY_WAIT };
	watches_children = true;
	if (records_all)
		return (struct policy){ POLICY_RECORD };
	return run ? policy_under_run(run) : watch();
}

struct policy policy_for_child(void)
{
	return watches_children ? watch() : (struct policy){ POLICY_WAIT };
}

/* Told by their arguments, as editors and notebooks that are built on Chromium have other names. */
bool policy_is_sandboxed_helper(int argc, char **argv)
{
	static const char marks[][20] = { "--type=zygote", "--type=renderer", "--type=gpu-process",
					  "--utility-sub-type=", "-contentproc" };

	for (int i = 1; i < argc; i++)
		for (size_t mark = 0; mark < ARRAY_SIZE(marks) && argv[i][0] == '-'; mark++)
			if (text_starts_with(argv[i], marks[mark]))
				return true;
	return false;
}

bool policy_passes_over_program(void)
{
	const char *script = (const char *)getauxval(AT_EXECFN);

	return (script && identity_is_shell_or_launcher(script)) ||
	       identity_is_shell_or_launcher(origin_program()) ||
	       identity_is_shell_or_launcher(program_invocation_name);
}
