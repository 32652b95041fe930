#!/usr/bin/env bats
# An ordinary user's jobs on two nodes, with nothing configured by the site.
# shellcheck disable=SC2016,SC2030,SC2031 # scripts and filters are quoted; helpers see a test's job

load ../lib/common
load slurm

setup_file() {
	start_cluster
}

report() {
	as ada dramtally report "$@" --format json >report.json
}

# Submits a job of four ranks that would run for minutes, and waits until they have all written.
start_long_job() {
	rm -f "$SITE/home/ada/started"
	job=$(submit ada -N2 --ntasks-per-node=2 "$@" <<<'srun dramtally run hybrid 200000 started')
	await 60 test -e "$SITE/home/ada/started"
	await 60 has_run_for 2
}

has_run_for() {
	report --job "$job" && [[ $(jq ".job | .ranks == 4 and .elapsed_seconds >= $1" report.json) == true ]]
}

is_reported_as_killed() {
	finish ada "$job"
	report --job "$job"
	holds report.json '.job | .state == "incomplete" and .nodes == 2 and .ranks == 4 and .elapsed_seconds >= 2'
	holds report.json 'any(.warnings[]; .message | contains("0-3"))'
}

@test "srun dramtally run gives one report with both nodes and every rank" {
	run -0 as ada srun -N2 --ntasks-per-node=2 dramtally run hybrid
	[[ $output == "done" ]]
	[[ $(cd "$SITE/home/ada/dramtally-out" && echo */*/*) == '1/0/node1.dump 1/0/node2.dump' ]]
	report
	holds report.json '.job | .id == "1" and .state == "completed"'
	holds report.json '.job | .nodes == 2 and .ranks == 4 and .ranks_expected == 4 and .threads == 8'
	holds report.json '[.sockets[].host] | unique == ["node1", "node2"]'
	holds report.json '.mpi_calls[] | select(.name == "MPI_Barrier") | .count == 4'
}

@test "dramtally run srun summarises the job that Slurm made for it" {
	run -0 as ada dramtally run srun -N2 -n3 hybrid
	contains "$output" "3 ranks"
	contains "$output" "2 nodes"
}

@test "srun dramtally check answers in full for one node, and in a line for the other" {
	run --separate-stderr as ada srun -N2 --ntasks-per-node=2 dramtally check
	((status <= 1))
	[[ $(grep -c '^node1: ' <<<"$output") == 1 && $(grep -c '^  Times ' <<<"$output") == 1 ]]
	[[ $(grep '^node2: ' <<<"$output") =~ ^node2:\ bytes\ [^$'\n']*FLOPs\ [^$'\n']*$ ]]
}

@test "a user can try the TaskProlog on one job" {
	as ada srun --task-prolog="$PREFIX/libexec/dramtally/task-prolog" -n 2 hybrid
	report
	holds report.json '.job | .ranks == 2 and .state == "completed"'
}

@test "each launch in a batch script is one step, whatever launches it" {
	need mpicc.mpich mpiexec.mpich
	(cd "$PREFIX/bin" && compile hybrid-mpich mpicc.mpich batch_job.c -DUSE_MPI)
	job=$(
		submit ada -N2 --ntasks-per-node=2 <<END
$MPIRUN -n 4 dramtally run hybrid
$MPIRUN -n 4 dramtally run hybrid
mpiexec.mpich -n 2 -ppn 1 dramtally run hybrid-mpich
srun --mpi=pmi2 -n 2 --ntasks-per-node=1 dramtally run hybrid-mpich
dramtally run threaded
END
	)
	finish ada "$job"
	report --job "$job"
	holds report.json '[.steps[] | [.nodes, .ranks]] == [[2, 4], [2, 4], [2, 2], [2, 2], [1, 1]]'
	holds report.json '.job.state == "completed"'
}

@test "a cancelled job has a report" {
	start_long_job
	as ada scancel "$job"
	is_reported_as_killed
}

@test "a job that reaches its time limit has a report" {
	start_long_job --time 10
	# Limits are whole minutes, so the end is brought forward instead.
	as root scontrol update job "$job" EndTime=now+1
	is_reported_as_killed
	contains "$output" "DUE TO TIME LIMIT"
}

@test "the runs of a requeued job do not mix" {
	start_long_job
	as root scontrol requeue "$job"
	await 60 is_pending
	# Slurm would hold it for two minutes; a node refuses it within the second in which it ended.
	as root scontrol update job "$job" StartTime=now+2
	await 60 is_running_again
	as ada scancel "$job"
	finish ada "$job"
	report --job "$job"
	holds report.json '[.steps[] | [.restarts, .ranks]] == [[0, 4], [1, 4]]'
	holds report.json '([.steps[].elapsed_seconds] | add) as $sum | .job.elapsed_seconds | near($sum; 0.001)'
}

is_pending() {
	[[ $(as root squeue -h -j "$job" -o %t) == PD ]]
}

is_running_again() {
	report --job "$job" && [[ $(jq .job.ranks report.json) == 8 ]]
}
