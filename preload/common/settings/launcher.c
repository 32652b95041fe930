/* SPDX-License-Identifier: BSD-3-Clause */
/* What each launcher tells its tasks. */
#include "preload/common/settings/launcher.h"

#include <inttypes.h>

#include "preload/common/base/text.h"
#include "preload/common/settings/ancestry.h"
#include "preload/common/settings/variables.h"
#include "preload/common/settings/words.h"

struct launcher {
	const char *mark; /* a variable that only this launcher sets */
	const char *task;
	const char *tasks;
	const char *local_task;
	const char *local_tasks;
	bool (*find_names)(const struct launch *launch, struct launch_names *names);
};

static uint64_t hash_variable(uint64_t hash, const char *name)
{
	return hash_text(hash, variable_text(name));
}

/*
 * Ranks from MPI_Comm_spawn are another world of the same launch. They get the same job and a new
 * step.
 */
static bool name_by_hash(struct launch_names *names, uint64_t launch, const char *world)
{
	uint64_t step = hash_text(launch, world);

	text_format(names->job, sizeof(names->job), "mpi-%012" PRIx64,
		    (launch ^ launch >> 32) & 0xffffffffffff);
	text_format(names->step, sizeof(names->step), "mpi-%08" PRIx32,
		    (uint32_t)(step ^ step >> 32));
	return true;
}

static bool is_on_one_node(const struct launch *launch)
{
	return launch->tasks > 0 && launch->tasks == launch->local_tasks;
}

/*
 * A PMIx namespace is made from mpirun's host and process id, so a later launch can have the same
 * one. To tell them apart, Open MPI 4 also gives mpirun's address and a random key. Open MPI 5
 * gives only the address of this node's server, which helps only if there is one node.
 */
static bool name_open_mpi(const struct launch *launch, struct launch_names *names)
{
	const char *world = variable_text("PMIX_NAMESPACE");
	uint64_t hash = hash_variable(HASH_START, "OMPI_MCA_orte_precondition_transports");

	if (variable_text("OMPI_MCA_orte_hnp_uri")[0])
		return name_by_hash(names, hash_variable(hash, "OMPI_MCA_orte_hnp_uri"), world);
	if (is_on_one_node(launch))
		hash = hash_variable(hash, "PMIX_SERVER_URI2");
	return world[0] && name_by_hash(names, hash_bytes(hash, world, strcspn(world, "@")), world);
}

/* Hydra's variables do not name the launch, but its proxies are told where mpiexec listens. */
static bool name_hydra(const struct launch *launch, struct launch_names *names)
{
	char address[320], world[16] = "";
	struct birth birth = { 0 };
	uint64_t hash;
	pid_t proxy;

	if (variable_text("I_MPI_HYDRA_UUID")[0])
		return name_by_hash(names, hash_variable(HASH_START, "I_MPI_HYDRA_UUID"), "");
	proxy = ancestor_with_option("--control-port", address, sizeof(address));
	if (proxy < 0)
		return false;
	ancestor_with_option("--pgid", world, sizeof(world));
	hash = hash_text(HASH_START, address);
	/*
	 * A later launch may get the same port, so add the proxy's start time where there is only
	 * one.
	 */
	if (is_on_one_node(launch) && birth_of_process(&birth, proxy) == 0)
		hash = hash_bytes(hash, &birth.since_boot_ns, sizeof(birth.since_boot_ns));
	return name_by_hash(names, hash, world);
}

static bool name_by_variable(struct launch_names *names, const char *variable)
{
	return variable_text(variable)[0] &&
	       name_by_hash(names, hash_variable(HASH_START, variable), "");
}

static bool name_pals(const struct launch *launch, struct launch_names *names)
{
	return name_by_variable(names, "PALS_APID");
}

static bool name_flux(const struct launch *launch, struct launch_names *names)
{
	return name_by_variable(names, "FLUX_JOB_ID");
}

static bool name_pmix(const struct launch *launch, struct launch_names *names)
{
	return name_by_variable(names, "PMIX_NAMESPACE");
}

static bool name_srun(const struct launch *launch, struct launch_names *names)
{
	text_format(names->job, sizeof(names->job), "%d", variable_number("SLURM_JOB_ID"));
	text_format(names->step, sizeof(names->step), "%d", variable_number("SLURM_STEP_ID"));
	return true;
}

/*
 * The first row that matches is used. Slurm comes late, because under mpirun or mpiexec its
 * variables describe the launcher's daemon and not this task.
 */
/* clang-format off */
static const struct launcher launchers[] = {
	{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
	  "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE", name_open_mpi },
	{ "MPI_LOCALRANKID", "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS",
	  name_hydra },
	{ "PALS_RANKID", "PALS_RANKID", "PMI_SIZE", "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE",
	  name_pals },
	{ "FLUX_TASK_RANK", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_TASK_LOCAL_ID", NULL,
	  name_flux },
	{ "SLURM_STEP_ID", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", NULL,
	  name_srun },
	{ "PMIX_RANK", "PMIX_RANK", NULL, NULL, NULL, name_pmix },
};
/* clang-format on */

/* SLURM_STEP_TASKS_PER_NODE is a list such as "4(x2),3". */
static uint32_t count_srun_local_tasks(void)
{
	const char *item = variable_text("SLURM_STEP_TASKS_PER_NODE");
	long node = variable_number("SLURM_NODEID");

	while (node >= 0 && strspn(item, DIGITS)) {
		char *rest;
		long tasks = strtol(item, &rest, 10);
		long nodes = text_starts_with(rest, "(x") ? strtol(rest + 2, &rest, 10) : 1;

		if (node < nodes)
			return (uint32_t)tasks;
		node -= MAX(nodes, 1);
		item = rest + strspn(rest, "),");
	}
	return 0;
}

static bool is_present(const struct launcher *launcher)
{
	/* This also leaves out Slurm's batch and interactive steps, whose numbers are huge. */
	if (variable_number(launcher->mark) < 0)
		return false;
	/* The shell that "srun --pty bash" starts is no task: the user launches from it. */
	if (launcher->find_names == name_srun)
		return !variable_text("SLURM_PTY_PORT")[0] || variable_number(launcher->tasks) > 1;
	/* Open MPI sets PMIx's variables in a program that was started with no launcher. */
	if (launcher->find_names == name_pmix)
		return !text_equal(variable_text("OMPI_MCA_ess"), "singleton") &&
		       !variable_text("OMPI_MCA_orte_ess_num_procs")[0] &&
		       !variable_text("OMPI_APP_CTX_NUM_PROCS")[0];
	return true;
}

static const struct launcher *find_launcher(struct launch *launch)
{
	*launch = (struct launch){ .task = -1, .local_task = -1 };
	FOR_EACH(launcher, launchers, ARRAY_SIZE(launchers)) {
		if (!is_present(launcher))
			continue;
		launch->is_task = true;
		launch->task = variable_number(launcher->task);
		launch->tasks = MAX(variable_number(launcher->tasks), 0);
		launch->local_task = variable_number(launcher->local_task);
		launch->local_tasks = MAX(variable_number(launcher->local_tasks), 0);
		if (launcher->find_names == name_srun)
			launch->local_tasks = count_srun_local_tasks();
		return launcher;
	}
	return NULL;
}

void identity_find_launch(struct launch *launch)
{
	find_launcher(launch);
}

bool launcher_find_names(struct launch_names *names)
{
	struct launch launch;
	const struct launcher *launcher = find_launcher(&launch);

	return launcher && launcher->find_names(&launch, names);
}

bool identity_is_launcher(const char *program)
{
	static const char names[] =
		"srun sbatch salloc mpirun mpirun.* mpirun_rsh mpiexec mpiexec.* "
		"oshrun orterun prterun prun aprun jsrun flux ibrun";

	return word_patterns_match(names, program);
}

bool identity_is_shell_or_launcher(const char *program)
{
	static const char names[] =
		"sh bash dash ash ksh ksh93 mksh zsh csh tcsh fish busybox "
		"sattach slurmstepd mpispawn orted prted prte hydra_* palsd "
		"flux-* blaunch pbsdsh pbs_tmrsh ssh rsh "
		"env numactl taskset hwloc-bind likwid-pin nice ionice chrt nohup setsid setpriv "
		"stdbuf time timeout xargs make gmake sudo su unshare nsenter chroot "
		"apptainer singularity starter starter-suid sleep tee tail "
		"dramtally dramtally-probe dramtally-broker task-environment";

	return identity_is_launcher(program) || word_patterns_match(names, program);
}
