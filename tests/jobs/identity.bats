#!/usr/bin/env bats
# Real launchers, with plain LD_PRELOAD and no scheduler: each launch is one job.

load ../lib/common

# dumps_are COUNT: there are so many jobs, each of one step with one dump.
dumps_are() {
	local jobs=(dramtally-out/*) dumps=(dramtally-out/*/*/*.dump)
	[[ -e ${dumps[0]} && ${#jobs[@]} == "$1" && ${#dumps[@]} == "$1" ]] ||
		fail "expected $1 jobs: ${dumps[*]}"
}

two_launches_make_two_jobs() {
	need_mpi "$1"
	compile job "$MPICC" batch_job.c -DUSE_MPI
	LD_PRELOAD=$LIBRARY "$MPIRUN" -n 2 ./job
	dumps_are 1
	# The shell stays between the launcher and the rank.
	LD_PRELOAD=$LIBRARY "$MPIRUN" -n 2 sh -c './job; true'
	dumps_are 2
	dramtally report --format json >report.json
	holds report.json '.job | .ranks == 2 and .ranks_expected == 2'
}

@test "Open MPI's ranks agree on their job, and two launches differ" {
	two_launches_make_two_jobs openmpi
}

@test "MPICH's ranks agree on their job, and two launches differ" {
	two_launches_make_two_jobs mpich
}

@test "a program without a launcher is a job named by its time" {
	need_mpi
	compile job "$MPICC" batch_job.c -DUSE_MPI -fopenmp
	LD_PRELOAD=$LIBRARY ./job 1
	LD_PRELOAD=$LIBRARY ./job 1
	dumps_are 2
	for job in dramtally-out/*; do
		[[ $job =~ /20[0-9]{6}-[0-9]{6}-[0-9a-f]{6}$ ]] || fail "named $job"
	done
}

@test "a PBS job's programs are its steps" {
	compile job cc batch_job.c -fopenmp
	export PBS_JOBID='12[3].head.example'
	LD_PRELOAD=$LIBRARY ./job 1
	LD_PRELOAD=$LIBRARY ./job 1
	dramtally report --job 12_3 --by step --format csv >steps.csv
	(($(wc -l <steps.csv) == 3))
}
