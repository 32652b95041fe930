/* SPDX-License-Identifier: BSD-3-Clause */
#include <dlfcn.h>
#include <inttypes.h>
#include <sys/resource.h>

#include "post/launch/cache_size.h"
#include "post/launch/launch.h"
#include "post/launch/node_plan.h"
#include "preload/common/base/layout.h"
#include "preload/common/base/text.h"
#include "preload/common/plan/simulator_protocol.h"
#include "preload/common/settings/identity.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"
#include "preload/common/translation/protocol.h"

#define STACK_MAX (UINT64_C(16) << 30)

/*
 * Programs that run outside the simulator. They do none of the job's work, and some are
 * set-user-ID, which Valgrind refuses to run.
 */
#define HELPERS \
	"*/orted,*/prted,*/prte,*/hydra_*,*/ssh,*/rsh,*/sudo,*/su,*/fusermount*,*/dramtally,*/dramtally-*"

enum engine {
	ENGINE_AUTO,
	ENGINE_TRANSLATOR,
	ENGINE_VALGRIND,
};

static const char *const engine_names[] = { "auto", "translator", "valgrind", NULL };

static uint64_t given_cache;
static int given_engine = ENGINE_AUTO;

static bool without_functions;

static const struct command_option options[] = {
	{ "no-functions", 0, NULL, "count only for the whole job, its threads and its regions",
	  OPTION_SWITCH(&without_functions) },
	{ "cache", 0, "SIZE",
	  "the cache that each rank gets, such as 8M (default: its share of this node's last level)",
	  OPTION_CACHE(&given_cache) },
	{ "engine", 0, "NAME", "what runs the program; auto takes the translator wherever it works",
	  OPTION_CHOICE(&given_engine, engine_names) },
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
		share = cache_share(&plan, &rank_placement, cache_size_measured(&plan, arena));
	if (!share && launch->task <= 0)
		message_note(
			"the size of this node's cache is unknown, so each rank gets %d MiB; choose another with --cache",
			USUAL_CACHE_MIB);
	return cache_to_model(share);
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

static int launch_under_valgrind(char **command, uint64_t cache, const struct settings *settings,
				 struct arena *arena)
{
	char starter[PATH_MAX];

	if (layout_path(starter, LAYOUT_LIBEXEC, SIMULATOR_STARTER) < 0 ||
	    access(starter, X_OK) < 0)
		return message_failure("%s cannot be run; install dramtally again", starter);
	unsetenv(VARIABLE_SIMULATE);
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
			settings->functions ? "--spots=yes" : "--spots=no",
			NULL,
		},
		command, arena);
}

#ifdef HAVE_VALGRIND
#define VALGRIND_OBSTACLE NULL
#else
#define VALGRIND_OBSTACLE "this dramtally was built without Valgrind"
#endif

static const char *find_translator_obstacle(void)
{
#ifdef HAVE_ZYDIS
	if (!dlopen(ZYDIS_SONAME, RTLD_LAZY))
		return DECODER_IS_MISSING;
#endif
	return translation_obstacle();
}

/* Leaves an engine in given_engine and returns 0, or says why there is none. */
static int choose_engine(const struct launch *launch)
{
	const char *valgrind = VALGRIND_OBSTACLE, *translator = find_translator_obstacle();

	if (given_engine == ENGINE_VALGRIND && valgrind)
		return message_failure(
			"%s; install valgrind (and valgrind-devel, if there is one) and build it again",
			valgrind);
	if (given_engine == ENGINE_TRANSLATOR && translator)
		return message_failure(
			"the translator cannot run here: %s; try '--engine valgrind'", translator);
	if (given_engine != ENGINE_AUTO)
		return 0;
	if (translator && valgrind)
		return message_failure(
			"there is no simulator here: %s, and %s; install what is missing, and build it again",
			translator, valgrind);
	given_engine = translator ? ENGINE_VALGRIND : ENGINE_TRANSLATOR;
#ifdef HAVE_ZYDIS
	if (translator && launch->task <= 0)
		message_note("simulating with Valgrind, which is much slower, since %s",
			     translator);
#endif
	return 0;
}

static int simulate(struct arena *arena, size_t count, char **command)
{
	uint64_t cache = given_cache;
	struct settings settings;
	struct launch launch;
	int status;

	if (identity_is_launcher(command[0]))
		return message_usage(
			"'simulate' goes after the launcher, in front of the program: %s [ITS OPTIONS] dramtally simulate PROGRAM",
			command[0]);
	identity_find_launch(&launch);
	status = choose_engine(&launch);
	if (status)
		return status;
	setenv("DRAMTALLY_FUNCTIONS", without_functions ? "0" : "1", without_functions);
	launch_load_settings(&settings, arena);
	if (settings.disable)
		return launch_command(NULL, command, arena);
	if (!cache)
		cache = find_cache_share(&launch, arena);
	if (given_engine == ENGINE_VALGRIND)
		return launch_under_valgrind(command, cache, &settings, arena);
	setenv(VARIABLE_SIMULATE, FORMAT(arena, "%" PRIu64, cache), 1);
	return launch_command(NULL, command, arena);
}

static const struct command_example examples[] = {
	{ "dramtally simulate ./app", "Count the FLOPs and DRAM bytes of a program." },
	{ "mpirun -n 4 dramtally simulate ./app", "The same for an MPI job." },
	{ "dramtally simulate --cache 8M ./app", "Count as with a cache of 8 MiB." },
	{},
};

DEFINE_COMMAND(simulate) = {
	.name = "simulate",
	.summary = "count FLOPs and bytes without hardware counters",
	.description =
		"Counts the command's floating-point operations and models the last-level cache. It needs no counters and no privilege. It goes after mpirun or srun, in front of the program.\n"
		"On x86-64 the program's own code is translated: its results stay the same, and it usually takes less than twice as long. Elsewhere it runs under Valgrind, and takes some 10 to 60 times as long.\n"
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
