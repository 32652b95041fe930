/* SPDX-License-Identifier: BSD-3-Clause */
/* Holds slurm.conf, as the controller has it, against what we need of it. */
#include "post/site/site_check.h"
#include "post/slurm/ask.h"
#include "preload/common/base/layout.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

#define SCRIPT_BYTES_MAX 65536

/* The value in a line "NAME = VALUE" of scontrol's answer, or an empty text. */
static const char *parameter(FILE *config, const char *name, struct arena *arena)
{
	char line[PATH_MAX + 64];

	rewind(config);
	while (fgets(line, sizeof(line), config)) {
		char *value = strchr(line, '=');

		if (!value)
			continue;
		*value++ = '\0';
		value = text_trim(value);
		if (text_equal(text_trim(line), name))
			return text_equal(value, "(null)") ? "" : FORMAT(arena, "%s", value);
	}
	return "";
}

static void check_prolog(struct site_check *check, const char *prolog)
{
	char ours[PATH_MAX] = "", *script = NEW(check->arena, char, SCRIPT_BYTES_MAX);
	AUTO_FREE char *real = realpath(prolog, NULL);

	layout_path(ours, LAYOUT_LIBEXEC, "task-prolog");
	text_read_file(script, SCRIPT_BYTES_MAX, "%s", prolog);
	if (!prolog[0])
		site_check_add(check, "slurm_prolog", CHECK_FAULT,
			       "Slurm has no TaskProlog. Add 'TaskProlog=%s' to slurm.conf.", ours);
	else if (access(prolog, X_OK) < 0)
		site_check_add(check, "slurm_prolog", CHECK_FAULT,
			       "%s cannot run Slurm's TaskProlog, %s, on this machine.",
			       check->user, prolog);
	else if (real && text_equal(real, ours))
		site_check_add(check, "slurm_prolog", CHECK_OK, "Slurm's TaskProlog is ours.");
	else if (strstr(script, "dramtally/task-prolog"))
		site_check_add(check, "slurm_prolog", CHECK_OK,
			       "Slurm's TaskProlog, %s, names ours.", prolog);
	else
		site_check_add(check, "slurm_prolog", CHECK_FAULT,
			       "Slurm's TaskProlog is %s. Have it call %s.", prolog, ours);
}

static void check_accounting(struct site_check *check, FILE *config)
{
	static const char *const command[] = { "sacct", "--noheader", "--format=JobID",
					       "--starttime=now-60", NULL };
	struct failure failure;
	AUTO_FCLOSE FILE *answer = slurm_ask(command, SLURM_QUICK_SECONDS, &failure);

	if (!answer)
		site_check_add(check, "sacct", CHECK_FAULT,
			       "%s. The ledger gets no allocations until it answers.",
			       failure.text);
	else if (strstr(parameter(config, "PrivateData", check->arena), "jobs"))
		site_check_add(
			check, "sacct", CHECK_WARNING,
			"With PrivateData=jobs, the accountant needs AdminLevel=Operator. The ledger then shows all jobs to whoever can read it.");
	else
		site_check_add(check, "sacct", CHECK_OK, "It answers.");
	if (!strstr(parameter(config, "JobAcctGatherType", check->arena), "linux") &&
	    !strstr(parameter(config, "JobAcctGatherType", check->arena), "cgroup"))
		site_check_add(
			check, "slurm_usage", CHECK_WARNING,
			"Slurm gathers no CPU time or memory, so only jobs with dumps can be judged. Set JobAcctGatherType.");
}

static void check_default_memory(struct site_check *check, const char *of_slurm)
{
	uint64_t mebibytes;

	if (text_to_u64(of_slurm, &mebibytes) == 0 &&
	    mebibytes != check->settings.default_memory_bytes >> 20)
		site_check_add(
			check, "slurm_memory", CHECK_WARNING,
			"Slurm's DefMemPerCPU is not the default that the waste allows for. Add 'default-memory = %sM' to the site's file.",
			of_slurm);
}

void site_check_slurm(struct site_check *check)
{
	static const char *const command[] = { "scontrol", "show", "config", NULL };
	AUTO_FCLOSE FILE *config = NULL;
	struct failure failure;

	if (!check->settings.slurm) {
		site_check_add(
			check, "slurm", CHECK_WARNING,
			"Slurm is never asked, so its TaskProlog is not checked and the ledger gets no allocations. If the site has Slurm, add 'slurm = yes'.");
		return;
	}
	config = slurm_ask(command, SLURM_QUICK_SECONDS, &failure);
	if (!config) {
		site_check_add(check, "slurm", CHECK_FAULT,
			       "%s, though the site's file has 'slurm = yes'.", failure.text);
		return;
	}
	check_prolog(check, parameter(config, "TaskProlog", check->arena));
	check_accounting(check, config);
	check_default_memory(check, parameter(config, "DefMemPerCPU", check->arena));
}
