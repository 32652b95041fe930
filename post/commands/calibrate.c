/* SPDX-License-Identifier: BSD-3-Clause */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "post/calibrate/caches.h"
#include "post/calibrate/store.h"
#include "post/cli/command.h"
#include "post/commands/calibrate_print.h"
#include "post/launch/node_plan.h"
#include "preload/common/base/path.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"
#include "preload/common/support/units.h"

#define DEFAULT_SECONDS 8
#define MOST_SECONDS 3600

enum {
	FORMAT_TEXT,
	FORMAT_JSON
};
static const char *const formats[] = { "text", "json", NULL };

static struct {
	bool site;
	const char *output;
	int format;
	double seconds;
	uint64_t memory_bytes;
	const char *kernels;
} given = { .seconds = DEFAULT_SECONDS };

static int choose_kernels(struct measure_setup *setup, struct arena *arena)
{
	const char **names = NULL;
	size_t count = 0;

	setup->kernels = kernels_best();
	if (!given.kernels)
		return 0;
	for (const struct kernel_set *const *set = kernel_sets; *set; set++) {
		if (!(*set)->runs_here())
			continue;
		*APPEND(arena, names, count) = (*set)->name;
		if (strcasecmp(given.kernels, (*set)->name) == 0)
			setup->kernels = *set;
	}
	*APPEND(arena, names, count) = NULL;
	return option_find_choice("on this processor, --kernels", given.kernels, names) < 0
		       ? EXIT_USAGE
		       : 0;
}

static int choose_memory(struct measure_setup *setup)
{
	uint64_t cache = machine_cache_bytes(setup->plan), least = measure_least_bytes(cache);
	/* The job's other processes and the page tables need some too. */
	uint64_t spare = machine_spare_bytes() / 4 * 3;

	if (given.memory_bytes && given.memory_bytes < least)
		return message_usage(
			"that much memory would measure the cache; give at least --memory %juM",
			(uintmax_t)howmany(least, 1 << 20));
	setup->memory_bytes =
		given.memory_bytes ?: MAX(MIN(measure_ample_bytes(cache), spare), least);
	if (setup->memory_bytes > spare)
		return message_failure(
			"this takes %s of memory, and only %s can be had; ask for more, as with 'srun --mem=0'",
			quantity((double)setup->memory_bytes, UNIT_BYTES).text,
			quantity((double)spare, UNIT_BYTES).text);
	return 0;
}

static int choose_cores(struct measure_setup *setup, struct arena *arena)
{
	cpulist_of_thread(&setup->allowed, 0);
	setup->cores = machine_find_cores(setup->plan, &setup->allowed, arena);
	if (!setup->cores.count)
		return message_failure(
			"the node's sockets and cores are unknown; see that /sys is mounted, and try 'dramtally check'");
	if (given.site && setup->cores.count < node_kind_of(setup->plan).cores)
		return message_failure(
			"a site's roofs need a whole socket, and only %zu of its %u cores are allowed here; try 'srun -N1 --exclusive --cpu-bind=none dramtally calibrate --site'",
			setup->cores.count, node_kind_of(setup->plan).cores);
	return 0;
}

/* Checks that the result can be stored, before the time is spent on measuring. */
static int prepare_site_directory(struct arena *arena)
{
	const char *directory = store_site_directory(arena);
	int err;

	/* Every user's report has to read it, so the umask must not hide it. */
	umask(umask(0) & 0022);
	err = path_make_directories(FORMAT(arena, "%s/", directory));
	if (err == 0 && access(directory, W_OK | X_OK) < 0)
		err = -errno;
	if (err < 0)
		return message_failure(
			"cannot store the site's roofs in %s: %s; run this as the owner of the installation, or give -o FILE and have them copy it there",
			directory, strerror(-err));
	return 0;
}

static int store(struct calibration_run *run, struct arena *arena)
{
	const char *directory =
		given.site ? store_site_directory(arena) : store_user_directory(arena);
	const char *path = given.output;
	struct store earlier = {};
	int err;

	if (given.site && !calibration_is_whole(&run->calibration))
		return message_failure(
			"the result is not stored for the site, because the node was busy; try again when it is idle");
	if (!path && !directory)
		return message_failure(
			"the result is not stored, because HOME is not set; give -o FILE");
	if (!path)
		path = FORMAT(arena, "%s/%s", directory, store_file_name(&run->calibration, arena));
	store_load(&earlier, path, arena);
	err = store_save(&run->calibration, path, arena);
	if (err < 0)
		return message_failure(
			"cannot store the result in %s: %s; give -o FILE, and then 'report --roofs FILE'",
			path, strerror(-err));
	run->path = path;
	run->replaced = earlier.count ? &earlier.items->calibration : NULL;
	return 0;
}

static void print_run(const struct calibration_run *run, struct arena *arena)
{
	const char *doubt = calibration_doubt(run, arena);

	if (given.format == FORMAT_TEXT) {
		calibration_print_text(stdout, run);
		return;
	}
	calibration_print_json(stdout, run);
	if (doubt)
		message_note("%s", doubt);
}

/* It takes an eighth of the time that the roofs do. */
static struct measured_cache measure_cache(const struct measure_setup *setup)
{
	uint64_t reported = setup->plan->sockets[0].cache_bytes;
	uint64_t measured =
		caches_measure_last_level(setup->cores.cpus[0], reported, setup->seconds / 8);

	return (struct measured_cache){ measured ? reported : 0, measured };
}

static int calibrate(struct arena *arena, size_t count, char **operands)
{
	struct plan plan;
	struct measure_setup setup = { .plan = &plan, .seconds = given.seconds };
	struct calibration_run run = { .plan = &plan };
	int status, err;

	if (given.site && given.output)
		return message_usage("--site and --output are two places; give one of them");
	if (given.seconds > MOST_SECONDS)
		return message_usage("--seconds takes at most %d; a few are enough", MOST_SECONDS);
	status = choose_kernels(&setup, arena) ?: node_plan_get(&plan, NULL, arena) ?:
		 choose_cores(&setup, arena) ?: choose_memory(&setup);
	if (status == 0 && given.site)
		status = prepare_site_directory(arena);
	if (status)
		return status;

	if (isatty(STDERR_FILENO))
		message_note("measuring for about %.0f seconds", given.seconds * 9 / 8 + 1);
	err = measure_roofs(&setup, &run.calibration, &run.conditions, arena);
	if (err < 0)
		return message_failure(
			"cannot get the threads or the memory to measure with: %s; check 'ulimit -u -v'",
			strerror(-err));

	run.calibration.cache = measure_cache(&setup);
	run.audit_fault = audit_counters(&setup, run.calibration.busy, &run.audit, arena);
	status = store(&run, arena);
	print_run(&run, arena);
	if (run.audit_fault)
		return message_failure("the counters were not tested to the end: %s",
				       run.audit_fault);
	return run.audit.failed ? EXIT_FAILURE : status;
}

static const struct command_option options[] = {
	{ "site", 0, NULL, "store the result for all users, beside the site's settings",
	  OPTION_SWITCH(&given.site) },
	{ "output", 'o', "FILE", "store it in FILE instead, for 'report --roofs FILE'",
	  OPTION_PATH(&given.output) },
	{ "format", 'f', "FORMAT", "what to print", OPTION_CHOICE(&given.format, formats) },
	{ "seconds", 0, "SECONDS", "how long to measure the roofs (default 8)",
	  OPTION_POSITIVE(&given.seconds) },
	{ "memory", 0, "SIZE",
	  "how much memory to sweep (default 16 times the cache, from 1G to 4G)",
	  OPTION_SIZE(&given.memory_bytes) },
	{ "kernels", 0, "SET",
	  "avx512, avx2, avx, neon or portable (default: the widest that runs here)",
	  OPTION_TEXT(&given.kernels) },
	{},
};

static const struct command_example examples[] = {
	{ "dramtally calibrate", "Measure this machine, for your own reports." },
	{ "srun -N1 --exclusive --cpu-bind=none dramtally calibrate --site",
	  "Measure a compute node, for everybody's reports." },
	{},
};

DEFINE_COMMAND(calibrate) = {
	.name = "calibrate",
	.summary = "measure this node's roofs, and test its counters",
	.description =
		"Measures the memory bandwidth and the peak FLOP rates of one core up to a whole socket, and keeps them for this kind of node. Reports hold each job against the roofs of the cores that it had. The result from a busy node, or from a part of a socket, is kept apart and labelled.\n"
		"Where there are counters, it also profiles work whose bytes and FLOPs it knows, for each event, socket and channel, and prints counted / expected.",
	.exit_status =
		"0; 1 if the counts are far from the known work, or the result could not be measured or stored; 2 for bad usage.",
	.examples = examples,
	.options = options,
	.run = calibrate,
};
