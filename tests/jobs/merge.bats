#!/usr/bin/env bats
# What the merge makes of real jobs that were launched wrongly, and of their dumps in a bad state.

load ../lib/common

setup() {
	enter_scratch
	need_mpi
	compile job "$MPICC" batch_job.c -DUSE_MPI -fopenmp
	export OMP_WAIT_POLICY=passive
}

# launch [MPIRUN-OPTION...]: two ranks of two threads, reported in report.json.
launch() {
	timeout 60 "$MPIRUN" -n 2 "$@" dramtally run ./job
	dramtally report --format json >report.json
}

warns() {
	holds report.json "any(.warnings[]; .code == \"$1\" and (.message | contains(\"$2\")))"
}

need_cores() {
	(($(lscpu --parse=core --online | grep -v '^#' | sort -u | wc -l) > 1)) || skip "needs two cores"
}

@test "ranks that are not bound" {
	need_cores
	[[ $(nproc) == "$(getconf _NPROCESSORS_ONLN)" ]] || skip "needs all of the node's CPUs"
	launch --bind-to none
	warns unbound_ranks "2 of 2 ranks"
}

@test "threads that share a core while others idle" {
	need_cores
	launch --bind-to none taskset -c "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)"
	warns threads_share_core "4 threads shared 1 core"
	holds report.json 'warns("unbound_ranks") | not'
}

@test "the launcher of another MPI makes every task rank 0 of 1" {
	local openmpi=$MPIRUN
	need_mpi mpich
	compile job "$MPICC" batch_job.c -DUSE_MPI -fopenmp
	MPIRUN=$openmpi launch
	warns every_task_rank_0 "rank 0 of 1"
	holds report.json '.job | .state == "completed" and .ranks == 2'
}

@test "a real dump counts once if it is copied, and still counts if it is damaged" {
	local dump
	launch
	dump=$(echo dramtally-out/*/*/*.dump)
	cp "$dump" copy
	dramtally report --format json "$dump" copy "$dump" >twice.json
	holds twice.json '.job.ranks == 2 and .metrics.cpu_seconds.value > 0'
	diff <(jq '.job, .metrics' report.json) <(jq '.job, .metrics' twice.json)

	printf 'garbage' | dd of=copy bs=1 seek=$(($(stat -c %s copy) / 2)) conv=notrunc status=none
	dramtally report --format json copy >report.json
	warns damaged_dump "copy is cut short or damaged"
	holds report.json '.job.ranks == 2'

	run -1 dramtally report "$dump" job
	contains "$output" "job is not a dramtally dump"
}

@test "a simulated run with other arguments is named, and not used" {
	need_feature VALGRIND
	compile alone cc batch_job.c -fopenmp
	dramtally simulate ./alone 1 2>/dev/null
	dramtally run --functions ./alone 100 2>/dev/null
	dramtally report --format json >report.json
	warns runs_differ "arguments"
	holds report.json '.metrics.flops | unavailable or counted'
}
