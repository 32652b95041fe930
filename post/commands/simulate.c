/* SPDX-License-Identifier: BSD-3-Clause */
#include <inttypes.h>
#include <sys/resource.h>

#include "post/launch/launch.h"
#include "post/launch/node_plan.h"
#include "preload/common/base/layout.h"
#include "preload/common/base/text.h"
#include "preload/common/cache/share.h"
#include "preload/common/plan/simulator_protocol.h"
#include "preload/common/settings/identity.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"

#define NOT_GIVEN UINT64_MAX
#define USUAL_CACHE_MIB 16
#define STACK_MAX (UINT64_C(16) << 30)

/*
 * Programs that run outside the simulator. They do none of the job's work, and some are
 * set-user-ID, which Valgrind refuses to run.
 */
#define HELPERS \
	"*/orted,*/prted,*/prte,*/hydra_*,*/ssh,*/rsh,*/sudo,*/su,*/fusermount*,*/dramtally,*/dramtally-*"

static uint64_t given_cache = NOT_GIVEN;

static const struct command_option options[] = {
	{ "cache", 0, "SIZE",
	  "the cache that each rank gets, such as 8M (default: its share of this node's last level)",
	  OPTION_SIZE(&given_cache) },
	{},
};

static uint64_t find_cache_share(const struct launch *launch, struct arena *arena)
{
	const char *threads = getenv("OMP_NUM_THREADS");
	struct rank_placement rank_placement = { launch->local_tasks,
						 threads ? strtoul(threads, NULL, 10) : 0 };
	struct plan plan;
	uint64_t share = 0;

	cpulist_of_thread(&rank_placement.cpus, 0);
	if (node_plan_get(&plan, NULL, arena) == 0)
		share = simulate_cache_share(&plan, &rank_placement);
	if (share)
		return MIN(MAX(share, SIMULATOR_CACHE_MIN), SIMULATOR_CACHE_MAX);
	if (launch->task <= 0)
		message_note(
			"the size of this node's cache is unknown, so each rank gets %d MiB; choose another with --cache",
			USUAL_CACHE_MIB);
	return USUAL_CACHE_MIB << 20;
}

/* Valgrind would stop at 16 MiB, and Fortran codes count on "ulimit -s unlimited". */
static uint64_t find_stack_size(void)
{
	struct rlimit limit = { RLIM_INFINITY };

	getrlimit(RLIMIT_STACK, &limit);
	return MIN(limit.rlim_cur, STACK_MAX);
}

/*
 * Sets variables that make a program run well under Valgrind. The user's own values take
 * precedence.
 */
static void suit_environment(struct arena *arena)
{
	const char *tunables = getenv("GLIBC_TUNABLES");

	/* Threads run one at a time, so one that spins holds up the one that it waits for. */
	setenv("OMP_WAIT_POLICY", "passive", 0);
	/* Otherwise hwloc prints a warning about Valgrind in every rank. */
	setenv("HWLOC_COMPONENTS", "-x86", 0);
	/* Valgrind runs "rep movsb" byte by byte. This has memcpy and memset use vectors. */
	setenv("GLIBC_TUNABLES",
	       FORMAT(arena, "glibc.cpu.hwcaps=-ERMS%s%s", tunables ? ":" : "",
		      tunables ? tunables : ""),
	       1);
}

static int launch_simulated(const char *starter, char **command, struct arena *arena)
{
	struct settings settings;
	struct launch launch;
	uint64_t cache = given_cache;

	launch_load_settings(&settings, arena);
	if (settings.disable)
		return launch_command(NULL, command, arena);
	identity_find_launch(&launch);
	if (cache == NOT_GIVEN)
		cache = find_cache_share(&launch, arena);
	suit_environment(arena);
	return launch_command(
		(const char *[]){
			starter,
			FORMAT(arena, "--tool=%s", SIMULATOR_TOOL),
			"--command-line-only=yes",
			"--quiet",
			"--vgdb=no",
			"--fair-sched=try",
			"--max-threads=1100",
			"--trace-children=yes",
			FORMAT(arena, "--trace-children-skip=%s", HELPERS),
			FORMAT(arena, "--main-stacksize=%" PRIu64, find_stack_size()),
			FORMAT(arena, "--cache=%" PRIu64, cache),
			settings.functions ? "--spots=yes" : "--spots=no",
			NULL,
		},
		command, arena);
}

static int simulate(struct arena *arena, size_t count, char **command)
{
	char starter[PATH_MAX];

	if (given_cache != NOT_GIVEN &&
	    (given_cache < SIMULATOR_CACHE_MIN || given_cache > SIMULATOR_CACHE_MAX))
		return message_usage("--cache takes a size from 64K to 4G, such as 8M");
	if (identity_is_launcher(command[0]))
		return message_usage(
			"'simulate' goes after the launcher, in front of the program: %s [ITS OPTIONS] dramtally simulate PROGRAM",
			command[0]);
#ifndef HAVE_VALGRIND
	return message_failure(
		"this dramtally was built without Valgrind, and so has no simulator; install valgrind (and valgrind-devel, if there is one) and build it again");
#endif
	if (layout_path(starter, LAYOUT_LIBEXEC, SIMULATOR_STARTER) < 0 ||
	    access(starter, X_OK) < 0)
		return message_failure("%s cannot be run; install dramtally again", starter);
	return launch_simulated(starter, command, arena);
}

static const struct command_example examples[] = {
	{ "dramtally simulate ./app", "Count the FLOPs and DRAM bytes of a program." },
	{ "mpirun -n 4 dramtally simulate ./app", "The same for an MPI job." },
	{ "dramtally simulate --functions --cache 8M ./app",
	  "Count for each function, with a cache of 8 MiB." },
	{},
};

DEFINE_COMMAND(simulate) = {
	.name = "simulate",
	.summary = "count FLOPs and bytes without hardware counters",
	.description =
		"Runs the command under a Valgrind tool that counts its floating-point operations and models the last-level cache. It needs no counters and no privilege, and takes some 10 to 60 times as long. It goes after mpirun or srun, in front of the program.\n"
		"Alone, a simulated run gives FLOPs, bytes and their ratio. Run the same command under 'dramtally run' as well, in the same directory, and 'dramtally report' joins the two into GB/s and GFLOP/s.",
	.exit_status = "That of the command.",
	.examples = examples,
	.options = options,
	.more_options = launch_options,
	.operands = "[--] COMMAND...",
	.least_operands = 1,
	.most_operands = OPERANDS_ANY,
	.operands_are_command = true,
	.run = simulate,
};
