#!/usr/bin/env bats
# Real counters, and jobs that are hard on them: readers that die, namespaces, too few descriptors.
# shellcheck disable=SC2016 # jq and sh expand these

load guest

# A task of the two that one launch of Slurm's starts.
guest_task() {
	as_user env SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_NTASKS=2 SLURM_STEP_NUM_TASKS=2 \
		SLURM_PROCID="$1" SLURM_LOCALID="$1" LD_PRELOAD="$LIBRARY" "${@:2}"
}

# guest_sockets COLUMN: what the dump shows so far, for each socket.
guest_sockets() {
	dramtally report --by socket --format csv 2>/dev/null |
		awk -F, -v name="$1" 'NR == 1 { while ($++at != name && at < NF); next } { print $at + 0 }'
}

# guest_exceeds COLUMN VALUE VALUE: on socket 0 and on socket 1.
guest_exceeds() {
	guest_sockets "$1" | awk -v least="$2 $3" 'BEGIN { split(least, at) } $1 > at[NR] { n++ } END { exit n != 2 }'
}

# guest_handover COMMAND...: task 0 starts alone and so reads both sockets, until the command ends it.
# Amounts are fed before and after, at moments when the dump shows that a reader is at work.
guest_handover() {
	local first seconds
	guest_task 0 work announce first await release &
	first=$!
	await_file first
	guest_task 1 work announce second await finish &
	await_file second
	await guest_exceeds read_seconds 0 0
	echo 'read 1000 0' >"$STANDIN/feed"
	await guest_exceeds dram_read_bytes 0 -1
	"$@"
	wait $first || true
	mapfile -t seconds < <(guest_sockets read_seconds)
	await guest_exceeds read_seconds "${seconds[@]}"
	echo 'read 20 0' >"$STANDIN/feed"
	echo 'read 300 1' >"$STANDIN/feed"
	touch finish
	wait
}

# It stands still first, so that at least a second goes unread.
guest_kill_first() {
	kill -STOP "$(<first)"
	nap 1
	kill -KILL "$(<first)"
}

# The tasks cannot see each other's abstract sockets, so each elects itself.
guest_two_networks() {
	guest_task 0 work announce first await second spin 1.5 &
	await_file first
	unshare --net bash -c "$(declare -f guest_task as_user); LIBRARY=$LIBRARY guest_task 1 work announce second spin 1.5"
	wait $!
}

# guest_real_time COMMAND...: it holds its only CPU, at the highest priority that a user may have here.
guest_real_time() {
	ulimit -r 50
	OMP_NUM_THREADS=1 "$@" taskset -c 1 chrt -f 50 env LD_PRELOAD="$LIBRARY" work announce busy spin 600 &
	await guest_exceeds read_seconds 2 -1
	kill -KILL "$(<busy)"
	wait $! || true
}

guest_scenes() {
	plug
	scene two-networks guest_two_networks
	scene closing env LD_PRELOAD="$LIBRARY" work spin 0.4 reuse-descriptors victim spin 2
	measure few-descriptors prlimit --nofile=64
	scene tables-run-out prlimit --nofile=40 env LD_PRELOAD="$LIBRARY" DRAMTALLY_ALL=1 crowd 200
	measure fewer-descriptors prlimit --nofile=20
	scene real-time-user guest_real_time as_user
	scene real-time-root guest_real_time env

	rates off
	scene reader-ends guest_handover touch release
	scene reader-killed guest_handover guest_kill_first
	room_for_all
	rates on
	scene crowd sh -c 'ulimit -n 1024 && crowd 512 >alone && dramtally run crowd 512'
	rates off
	scene papi sh -c 'papi-user >alone && dramtally run papi-user'
}

setup_file() {
	[[ -e /usr/include/papi.h ]] || skip "needs PAPI"
	guest_program papi-user cc papi-user.c -lpapi
	guest_program crowd cc crowd.c -pthread
	boot skylake-sp guest_scenes
}

has_all_that_was_fed() {
	holds report.json '[.sockets[].metrics.dram_read_bytes.value] == [1020 * 6 * 64, 300 * 6 * 64]'
}

@test "when a socket's reader ends early, another goes on with its counters, and no moment is unread" {
	after reader-ends
	has_all_that_was_fed
	same "$(readers work 0) $(readers work 1)" "1 1"
	holds report.json '.job.state == "completed"'
	holds report.json '.metrics.dram_bytes | .quality != "scaled" and .coverage == 1'
	holds report.json '.job.elapsed_seconds as $all | every(.sockets[]; .read_seconds | above($all - 0.05))'
}

@test "when it is killed, another takes over, and the gap shows as coverage" {
	after reader-killed
	has_all_that_was_fed
	same "$(readers work 0) $(readers work 1)" "2 2"
	holds report.json '.job.state == "incomplete"'
	# Each reader's first half second need not be held against the coverage.
	holds report.json '.job.elapsed_seconds as $all | every(.sockets[]; ($all - .read_seconds) as $unread
		| $all * (1 - .metrics.dram_bytes.coverage) | above(0.45) and within($unread; 1))'
}

@test "tasks in different network namespaces read a socket twice, and it counts once" {
	after two-networks
	same "$(readers work 0) $(readers work 1)" "2 2"
	has_traffic 2 150 63
	# Counted twice, it would be nearer double. A reader's start is not held against the coverage.
	holds report.json '.job.elapsed_seconds as $seconds | .sockets[0].metrics.dram_bytes
		| .value / (213 * 64e6 * $seconds * .coverage) | between(0.75; 1.1)'
	counts_at flops 732
}

@test "a program that closes every descriptor and reuses the numbers loses no count, and no file is touched" {
	after closing
	has_traffic 2 150 63
	counts_at flops 732
	[[ -e victim && ! -s victim ]]
	same "$(<stderr)" ""
}

@test "512 threads under ulimit -n 1024 keep all their descriptors, and are all counted" {
	after crowd
	same "$(<stdout)" "$(<alone)"
	holds report.json '.job.threads == 513'
	holds report.json '.metrics.flops | .quality == "measured" and .coverage == 1'
	dramtally report --by thread --format json >threads.json
	holds threads.json '[.threads[].metrics] | every(.flops.value | above(732 * 2000 * 0.9))'
	holds threads.json '[.threads[].threads] | add == 513'
	has_traffic 2 150 63
}

@test "under a limit that is too low for one table, the threads are counted from several" {
	after few-descriptors
	counts_at flops 732
	has_traffic 2 150 63
}

@test "when the tables run out too, FLOPs are partial, and the fix is given" {
	after tables-run-out
	holds report.json '.metrics.flops | .value > 0 and .coverage < 1'
	holds report.json '.warnings | any(.code == "descriptor_limit" and (.message | contains("ulimit -n")))'
}

@test "with too few for the memory controllers, check and the report both say descriptor_limit" {
	after fewer-descriptors
	holds check.json '.metrics.dram_bytes.reason == "descriptor_limit"'
	holds report.json '.metrics.dram_bytes | .reason == "descriptor_limit"
		and (.quality != "measured" or .coverage < 1)'
	explains dram_bytes 'ulimit -n'
}

@test "a job with real-time priority that is killed has its time and its counts" {
	for who in user root; do
		after real-time-$who
		holds report.json '.job | .state == "incomplete" and .elapsed_seconds > 2'
		holds report.json '.metrics | .flops.value / .cpu_seconds.value | near(732e6; 0.05)'
	done
}

@test "a program that uses PAPI counts what it counts alone, and we count its FLOPs too" {
	after papi
	same "$(<alone)" "4000000 FLOPs"
	same "$(<stdout)" "4000000 FLOPs"
	holds report.json '.metrics.flops.value == 4000500'
}
