#!/usr/bin/env bats
# Steps and jobs that share a socket, under a real Slurm whose TaskProlog alone brings in dramtally.
# All traffic is fed by the programs, 6000 cache lines for each millisecond of "stream".

load guest

# guest_stream_together NAME...: lets these tasks, which all wait for it, stream at the same time.
guest_stream_together() {
	local name
	for name; do await_file "ready.$name"; done
	: >go
	for name; do await_file "streamed.$name"; done
	cat "$STANDIN/opens" >opens.together
}

# guest_task NAME MILLISECONDS: the command of a task that streams on socket 0.
guest_task() {
	echo "taskset -c 0,1 work announce ready.$1 await go stream $2 announce streamed.$1 await finish.$1"
}

guest_as() {
	cluster as /tmp/cluster "$1" env -C "$PWD" OMP_NUM_THREADS=1 DRAMTALLY_DIR="$PWD/dumps-$1" "${@:2}"
}

guest_two_steps() {
	guest_as ada sbatch --wait -w node1 -n 2 --wrap "srun --exact -n 1 $(guest_task a 1000) &
		srun --exact -n 1 $(guest_task b 2000) & wait" &
	guest_stream_together a b
	touch finish.a finish.b
	wait
}

guest_four_jobs() {
	local job jobs=(ada:400 bob:800 ada:1200 bob:1600) sruns=()
	for job in "${jobs[@]}"; do
		guest_as "${job%:*}" srun -w node1 -n 1 sh -c "$(guest_task "$job" "${job#*:}")" &
		sruns+=($!)
		await_file "ready.$job"
	done
	guest_stream_together "${jobs[@]}"
	# The first job holds the counters. If it ended before the others, their counts would be scaled.
	for job in "${jobs[@]:1}"; do : >"finish.$job"; done
	wait "${sruns[@]:1}"
	: >"finish.${jobs[0]}"
	wait
}

guest_scenes() {
	local channel
	plug
	rates off
	# Room for every job's events and for its fills: one that is multiplexed out misses amounts.
	room_for_all
	for channel in {0..5}; do counters "uncore_imc_$channel" 8; done
	mkdir /tmp/cluster
	cluster start /tmp/cluster TaskProlog="$PREFIX/libexec/dramtally/task-prolog" MessageTimeout=60
	scene two-steps guest_two_steps
	scene four-jobs guest_four_jobs
	cluster stop /tmp/cluster
}

setup_file() {
	need slurmctld slurmd munged srun
	mkdir "$BATS_FILE_TMPDIR/programs"
	cp "$SOURCE/tests/slurm/cluster" "$BATS_FILE_TMPDIR/programs"
	boot skylake-sp guest_scenes
}

BYTES_PER_MS=$((6000 * 64))

@test "two steps of one job at once on a socket total that socket's count once" {
	after two-steps
	dramtally report --format json dumps-ada >report.json
	holds report.json '.steps | length == 2'
	holds report.json ".sockets[0].metrics.dram_bytes.value == 3000 * $BYTES_PER_MS"
	holds report.json ".metrics.dram_bytes.value | near(3000 * $BYTES_PER_MS; 0.02)"
	# Afterwards, whichever step ends last may take over.
	same "$(readers work 0 opens.together)" 1
}

@test "four jobs of two users on a socket get shares that add up to its count" {
	after four-jobs
	for job in dumps-*/*/; do dramtally report --format json "$job"; done | jq -s . >jobs.json
	holds jobs.json "length == 4 and every(.sockets[0].metrics.dram_bytes.value == 4000 * $BYTES_PER_MS)"
	holds jobs.json 'every(.metrics.dram_bytes | .quality == "estimated" and .bound == "lower")'
	holds jobs.json "map(.metrics.dram_bytes.value) | add | near(4000 * $BYTES_PER_MS; 0.05)"
	holds jobs.json "[(map(.metrics.dram_bytes.value) | sort), [400, 800, 1200, 1600]] | transpose
		| every(.[1] as \$ms | .[0] | near(\$ms * $BYTES_PER_MS; 0.05))"
}
