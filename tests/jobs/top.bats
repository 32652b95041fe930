#!/usr/bin/env bats
# The running jobs. The made-up ones are old enough to write only once a minute.

load ../lib/common
load ../lib/ledger

setup() {
	enter_scratch
	need "$BUILD/tests/lib/site_jobs"
}

teardown() {
	[[ -z ${job-} ]] || kill -KILL "$job" 2>/dev/null || true
}

# Job 1 has a node to itself at 10 GB/s. Job 2 has 30 GB/s on one socket and 5 on another node.
write_running_jobs() {
	write_jobs <<'END'
dramtally-out 1 0 lmp  a p running     0 2000 4 20000 4000 host=n1 mpi=0.25
dramtally-out 2 0 wrf  a p running     0 2000 8 60000 2000 host=n2 socket=1
dramtally-out 2 1 wrf  a p running     0 2000 2 10000 2000 host=n3 socket=0
dramtally-out 2 2 mesh a p measured    0 1000 9 90000 2000 host=n4
dramtally-out 3 0 vasp a p measured    0 2000 8 90000 2000 host=n1
END
}

top() {
	dramtally top --format json "$@" >top.json
}

@test "top has the running steps by socket, node and job, the busiest first" {
	write_running_jobs
	top
	holds top.json '.sockets | map([.host, .socket, .job, .program, .cores, (.metrics.dram_bytes_per_second.value / 1e8 | round)])
		== [["n2", 1, "2", "wrf", 8, 300], ["n1", 0, "1", "lmp", 4, 100], ["n3", 0, "2", "wrf", 2, 50]]'
	top --by node -w 'n[1,3]'
	holds top.json '.nodes | map([.host, (.metrics.flops_per_second.value / 1e7 | round), (.mpi_share * 100 | round)]) == [["n1", 200, 25], ["n3", 100, 0]]'
	top --by job
	holds top.json '.jobs | map([.job, .nodes, .cores, (.metrics.dram_bytes_per_second.value / 1e8 | round)]) == [["2", 2, 10, 350], ["1", 1, 4, 100]]'
	run -0 dramtally top --limit 1
	[[ ${lines[1]} =~ ^n2\ +1\ +2\ .*wrf\ +8\ .*30.0\ GB/s ]]
	lacks "$output" lmp
	run -0 dramtally top -u nobody-at-all
	contains "$output" "no recorded job is running"
}

@test "the rates are those of now, and a socket has one figure for all its jobs" {
	calibrate_made_up_nodes
	write_jobs <<'END'
dramtally-out 1 0 late a p running 0 2000 4 40000 1 quiet=1500
dramtally-out 2 0 calm a p running 0 2000 4 20000 1
END
	top
	holds top.json '.sockets | map([.job, (.metrics | .dram_bytes_per_second, .socket_dram_bytes_per_second | .value / 1e9 | round),
		(.socket_roof_share * 100 | round)]) == [["1", 80, 80, 80], ["2", 10, 80, 80]]'
}

@test "a job that has missed its write is not running" {
	write_running_jobs
	touch -d '70 seconds ago' dramtally-out/2/*/*.dump
	top --by job
	holds top.json '[.jobs[].job] == ["1"]'
}

jobs_are() {
	top --by job
	[[ $(jq -c '[.jobs[].id]' top.json) == "$1" ]]
}

@test "a real job is shown until it is stopped or killed" {
	compile job cc batch_job.c -fopenmp
	SLURM_JOB_ID=7 SLURM_STEP_ID=0 LD_PRELOAD=$LIBRARY ./job 200000 3>&- &
	job=$!
	await 60 jobs_are '["7"]'
	await 60 has_run_for 1
	kill -STOP "$job"
	await 60 jobs_are '[]'
	kill -CONT "$job"
	await 60 jobs_are '["7"]'
	kill -KILL "$job"
	wait "$job" || true
	jobs_are '[]'
}

has_run_for() {
	top --by job
	[[ $(jq "[.jobs[].elapsed_seconds > $1]" -c top.json) == '[true]' ]]
}
