/* SPDX-License-Identifier: BSD-3-Clause */
#include <time.h>

#include "preload/common/base/text.h"
#include "preload/common/settings/identity.h"
#include "tests/lib/unit.h"

#define BATCH "SLURM_JOB_ID=77;SLURM_PROCID=0;"
#define OPEN_MPI \
	"OMPI_COMM_WORLD_SIZE=4;OMPI_COMM_WORLD_LOCAL_SIZE=2;PMIX_NAMESPACE=125;OMPI_MCA_orte_hnp_uri=125.0,tcp://a:1;"

static struct arena arena;

struct identity {
	struct dump_job job;
	struct launch launch;
};

/* Runs in an environment of only these variables, which are separated by semicolons. */
static struct identity identity_in(const char *text)
{
	char *rest = arena_printf(&arena, "%s", text), *variables[32] = { 0 }, **original = environ;
	struct identity identity;
	int err;

	for (size_t i = 0; rest; i++)
		variables[i] = strsep(&rest, ";");
	environ = variables;
	identity_find_launch(&identity.launch);
	err = identity_find_job(&identity.job, &arena);
	environ = original;
	assert_int_equal(err, 0);
	return identity;
}

static struct dump_job job_in(const char *variables)
{
	return identity_in(variables).job;
}

static struct launch launch_in(const char *variables)
{
	return identity_in(variables).launch;
}

static void slurm_gives_the_whole_identity(void **state)
{
	struct dump_job job = job_in(
		"SLURM_JOB_ID=81;SLURM_STEP_ID=3;SLURM_CLUSTER_NAME=c;SLURM_ARRAY_JOB_ID=80;SLURM_ARRAY_TASK_ID=1;SLURM_RESTART_COUNT=2;SLURM_JOB_USER=ada;USER=x;SLURM_JOB_ACCOUNT=chem;SLURM_JOB_PARTITION=long;SLURM_JOB_NAME=my run");

	assert_string_equal(arena_printf(&arena, "%s|%s|%u|%s|%s|%s_%s|%s|%s|%s|%s", job.id,
					 job.step, job.restarts, job.scheduler, job.cluster,
					 job.array_job, job.array_task, job.user, job.account,
					 job.partition, job.name),
			    "81|3-r2|2|slurm|c|80_1|ada|chem|long|my run");
}

static void other_schedulers_are_recognised(void **state)
{
	static const char *const rows[][2] = {
		{ "PBS_JOBID=123.head.example;PBS_QUEUE=q", "pbs 123 _ q head.example" },
		{ "PBS_JOBID=123[4].head", "pbs 123_4 123_4  head" },
		{ "LSB_JOBID=9;LSB_JOBINDEX=0;LSB_QUEUE=q", "lsf 9 _ q " },
		{ "LSB_JOBID=9;LSB_JOBINDEX=12", "lsf 9_12 9_12  " },
		{ "FLUX_JOB_ID=\xc6\x92"
		  "2oLk",
		  "flux f2oLk _  " },
		{ "FLUX_JOB_ID=f9;FLUX_JOB_ID_PATH=/f2oLk/f9", "flux f2oLk _  " },
		{ "SLURM_JOB_ID=5;FLUX_JOB_ID=f9", "slurm 5 _  " },
	};

	FOR_EACH(row, rows, ARRAY_SIZE(rows)) {
		struct dump_job job = job_in((*row)[0]);

		assert_string_equal(arena_printf(&arena, "%s %s %s_%s %s %s", job.scheduler, job.id,
						 job.array_job, job.array_task, job.partition,
						 job.cluster),
				    (*row)[1]);
	}
}

static void the_launchers_variables_come_before_slurms(void **state)
{
	const char *on_second_node =
		BATCH OPEN_MPI "OMPI_COMM_WORLD_RANK=3;SLURM_STEP_ID=0;SLURM_STEP_NUM_TASKS=1";
	struct dump_job first = job_in(BATCH OPEN_MPI "OMPI_COMM_WORLD_RANK=0");
	struct launch launch = launch_in(on_second_node);

	assert_string_equal(first.id, "77");
	assert_string_equal(first.step, job_in(on_second_node).step);
	assert_int_equal(launch.task, 3);
	assert_int_equal(launch.tasks, 4);
}

static void a_namespace_that_comes_round_again_is_a_new_job(void **state)
{
	assert_string_not_equal(
		job_in(OPEN_MPI "OMPI_COMM_WORLD_RANK=0;OMPI_MCA_orte_precondition_transports=a")
			.id,
		job_in(OPEN_MPI "OMPI_COMM_WORLD_RANK=0;OMPI_MCA_orte_precondition_transports=b")
			.id);
}

static void only_a_steps_tasks_are_tasks(void **state)
{
	assert_false(launch_in(BATCH).is_task);
	assert_false(launch_in(BATCH "SLURM_STEP_ID=4294967290").is_task);
	assert_false(
		launch_in(BATCH "SLURM_STEP_ID=0;SLURM_STEP_NUM_TASKS=1;SLURM_PTY_PORT=1").is_task);
	assert_true(launch_in(BATCH "SLURM_STEP_ID=0;SLURM_STEP_NUM_TASKS=1").is_task);
}

static void a_nodes_tasks_are_read_from_slurms_list(void **state)
{
	static const uint32_t expected[] = { 4, 4, 3, 1, 1, 0 };

	for (size_t node = 0; node < ARRAY_SIZE(expected); node++) {
		const char *variables = arena_printf(
			&arena,
			"SLURM_STEP_ID=0;SLURM_STEP_TASKS_PER_NODE=4(x2),3,1(x2);SLURM_NODEID=%zu",
			node);

		assert_int_equal(launch_in(variables).local_tasks, expected[node]);
	}
}

static void run_names_the_job_or_else_the_step(void **state)
{
	assert_string_equal(job_in("DRAMTALLY_RUN=12 mine;" OPEN_MPI "OMPI_COMM_WORLD_RANK=0").id,
			    "mine");
	assert_string_equal(job_in(BATCH "DRAMTALLY_RUN=12 mine").id, "77");
	assert_string_equal(job_in(BATCH "DRAMTALLY_RUN=12 mine").step, "mine");
}

static void names_stay_inside_the_directory(void **state)
{
	const struct settings settings = { .dir = "out", .spool = "" };
	struct dump_job job = job_in("SLURM_JOB_ID=../x;DRAMTALLY_RUN=1 ..");
	char path[PATH_MAX];

	assert_int_equal(identity_dump_path(path, &settings, &job, "n/1.example"), 0);
	assert_string_equal(path, "out/___x/__/n_1.example.dump");
}

static void a_new_id_tells_the_time(void **state)
{
	char id[JOB_ID_SIZE];
	struct tm told = { 0 };
	time_t before = time(NULL);

	identity_new_job_id(id);
	assert_non_null(strptime(id, "%Y%m%d-%H%M%S-", &told));
	assert_in_range(timegm(&told), before, time(NULL) + 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(slurm_gives_the_whole_identity),
		cmocka_unit_test(other_schedulers_are_recognised),
		cmocka_unit_test(the_launchers_variables_come_before_slurms),
		cmocka_unit_test(a_namespace_that_comes_round_again_is_a_new_job),
		cmocka_unit_test(only_a_steps_tasks_are_tasks),
		cmocka_unit_test(a_nodes_tasks_are_read_from_slurms_list),
		cmocka_unit_test(run_names_the_job_or_else_the_step),
		cmocka_unit_test(names_stay_inside_the_directory),
		cmocka_unit_test(a_new_id_tells_the_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
