/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/commands/check_print.h"

#include <math.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "post/cli/command.h"
#include "post/commands/check_bundle.h"
#include "post/commands/check_site.h"
#include "post/launch/node_plan.h"
#include "preload/common/base/cpulist.h"
#include "preload/common/counters/open.h"
#include "preload/common/settings/identity.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"

/* Roughly how many descriptors the library holds besides counters. */
#define OWN_DESCRIPTORS 8

enum {
	FORMAT_TEXT,
	FORMAT_JSON
};

static struct {
	int format;
	const char *events;
	bool verbose;
	bool every_node;
	bool site;
	const char *user;
	bool bundle;
} given;

static void blame_limit(struct checkup *checkup, enum subject subject, double coverage,
			const struct plan_capability *shortage)
{
	struct plan_capability *capability = &checkup->plan.capabilities[subject];

	if (coverage >= 1 || capability->quality == QUALITY_UNAVAILABLE)
		return;
	checkup->coverage[subject] = coverage;
	if (coverage <= 0)
		capability->quality = QUALITY_UNAVAILABLE;
	else if (capability->fix[0])
		return;
	capability->reason = shortage->reason;
	capability->obstacle = OBSTACLE_FEW_DESCRIPTORS;
	capability->alternative_at = 0;
	capability->cause = shortage->cause;
	capability->evidence = shortage->evidence;
	capability->fix = shortage->fix;
	capability->needs_administrator = shortage->needs_administrator;
}

/* The worst case is one process that has a thread on every CPU and reads every socket. */
static void check_descriptors(struct checkup *checkup)
{
	const struct plan *plan = &checkup->plan;
	size_t for_sockets = 0, for_thread = plan->thread_event_count + plan->group_count;
	size_t threads, in_a_table, wanted;
	struct plan_capability shortage = { .reason = "descriptor_limit" };
	struct rlimit limit;
	struct cpulist cpus;
	double room, of_threads;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || cpulist_of_thread(&cpus, 0) < 0)
		return;
	FOR_EACH(domain, plan->domains, plan->domain_count)
		for_sockets += domain->event_count;
	threads = cpulist_count(&cpus);
	for (wanted = 1024; wanted < 2 * (for_sockets + threads * for_thread / COUNTER_TABLES_MAX);)
		wanted *= 2;
	room = (double)plan_usable_descriptors(limit.rlim_cur) - OWN_DESCRIPTORS;
	in_a_table = (MIN(limit.rlim_cur, INT32_MAX) - MIN(limit.rlim_cur, 3)) / MAX(for_thread, 1);
	of_threads = (double)in_a_table * (COUNTER_TABLES_MAX - 1) / (double)threads;

	shortage.cause =
		"The limit on open files is too low for all the counters, so a job may be covered only in part. Its own files are not affected.";
	shortage.evidence = FORMAT(
		checkup->arena,
		"The limit is %ju. The sockets take %zu descriptors, and each of up to %zu threads in a process takes %zu.",
		(uintmax_t)limit.rlim_cur, for_sockets, threads, for_thread);
	shortage.needs_administrator = limit.rlim_max < wanted;
	shortage.fix =
		FORMAT(checkup->arena, "%s before the job starts: `ulimit -n %zu`",
		       shortage.needs_administrator
			       ? "Raise the hard limit in /etc/security/limits.conf, and then"
			       : "Raise it",
		       wanted);
	blame_limit(checkup, SUBJECT_BYTES,
		    plan_reads_controllers(plan) ? fmax(room, 0) / (double)for_sockets : of_threads,
		    &shortage);
	blame_limit(checkup, SUBJECT_FLOPS, of_threads, &shortage);
	blame_limit(checkup, SUBJECT_CYCLES, of_threads, &shortage);
}

static int examine(struct checkup *checkup)
{
	struct settings settings;
	struct utsname system;

	settings_load(&settings, checkup->arena);
	if (node_plan_get(&checkup->plan, given.events ?: settings.events, checkup->arena) != 0)
		return EXIT_FAILURE;
	uname(&system);
	checkup->host = FORMAT(checkup->arena, "%s", system.nodename);
	for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
		checkup->coverage[subject] =
			checkup->plan.capabilities[subject].quality != QUALITY_UNAVAILABLE;
	check_descriptors(checkup);
	return 0;
}

static int check(struct arena *arena, size_t count, char **operands)
{
	/*
	 * Each node's output goes out in one write, so that a launcher does not mix the lines of
	 * several.
	 */
	static char buffer[1 << 16];
	struct checkup checkup = { .arena = arena };
	const struct plan_capability *capabilities = checkup.plan.capabilities;
	struct launch launch;
	bool among_many;

	if (count && !given.bundle)
		return message_usage("'%s' is not expected; only --bundle takes a file",
				     operands[0]);
	identity_find_launch(&launch);
	if (given.bundle)
		return launch.task > 0 ? EXIT_SUCCESS
				       : check_write_bundle(count ? operands[0] : NULL, arena);
	among_many = launch.is_task && (launch.tasks > 1 || launch.task > 0);
	if (among_many && launch.local_task > 0)
		return EXIT_SUCCESS;
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	if (given.site || given.user)
		return check_site(given.user, given.format == FORMAT_JSON, arena);
	if (examine(&checkup) != 0)
		return EXIT_FAILURE;

	if (given.format == FORMAT_JSON)
		checkup_print_json(stdout, &checkup, among_many);
	else if (among_many && launch.task > 0 && !given.every_node)
		checkup_print_line(stdout, &checkup);
	else
		checkup_print_text(stdout, &checkup, given.verbose);
	return plan_reads_controllers(&checkup.plan) &&
			       capabilities[SUBJECT_BYTES].quality != QUALITY_UNAVAILABLE &&
			       capabilities[SUBJECT_FLOPS].quality != QUALITY_UNAVAILABLE
		       ? EXIT_SUCCESS
		       : EXIT_FAILURE;
}

static const char *const formats[] = { "text", "json", NULL };

static const struct command_option options[] = {
	{ "format", 'f', "FORMAT", "what to write", OPTION_CHOICE(&given.format, formats) },
	{ "events", 'e', "EVENTS", "try these further events, as DRAMTALLY_EVENTS would",
	  OPTION_TEXT(&given.events) },
	{ "verbose", 'v', NULL, "also list every event that a job would open",
	  OPTION_SWITCH(&given.verbose) },
	{ "every-node", 0, NULL, "under a launcher, have every node answer in full",
	  OPTION_SWITCH(&given.every_node) },
	{ "site", 0, NULL,
	  "test the site's file, spool, prolog, ledger and Slurm instead, with a trial job; the status is 1 for a fault",
	  OPTION_SWITCH(&given.site) },
	{ "user", 'u', "USER", "for root: test the site as this user, and not as nobody",
	  OPTION_TEXT(&given.user) },
	{ "bundle", 0, NULL, "describe this node for a bug report, in FILE or dramtally.bundle",
	  OPTION_SWITCH(&given.bundle) },
	{},
};

static const struct command_example examples[] = {
	{ "dramtally check", "Checks this node." },
	{ "srun -N8 dramtally check", "Checks eight compute nodes." },
	{ "srun dramtally check --site", "Tests the site's set-up as a job meets it." },
	{},
};

DEFINE_COMMAND(check) = {
	.name = "check",
	.summary = "say what this node can measure, and why not the rest",
	.description =
		"Opens, runs and reads the counters that a job would use, as the user who asks. For each figure that is missing or weak it gives the cause, the evidence and the command that mends it, and it ends with a paragraph for a support ticket.\n"
		"Run it where jobs run, since a login node may differ. Under a launcher the first node answers in full, and each of the others in one line.",
	.exit_status =
		"0 if the memory controllers and FLOPs can both be counted, and 1 if not. An estimate of the bytes from core events does not count.",
	.examples = examples,
	.options = options,
	.operands = "[FILE]",
	.most_operands = 1,
	.run = check,
};
