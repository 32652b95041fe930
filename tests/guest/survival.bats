#!/usr/bin/env bats
# Real counters, and jobs that are hard on them: readers that die, namespaces, too few descriptors.
# shellcheck disable=SC2016 # jq and sh expand these
# Judges shares of time: see tests/run.

load guest

# A task of the two that one launch of Slurm's starts.
guest_task() {
	as_user env SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_NTASKS=2 SLURM_STEP_NUM_TASKS=2 \
		SLURM_PROCID="$1" SLURM_LOCALID="$1" LD_PRELOAD="$LIBRARY" "${@:2}"
}

# guest_handover COMMAND...: task 0 starts alone and so reads both sockets, until the command ends it.
# Amounts are fed before and after, at moments when a reader is known to be at work.
guest_handover() {
	guest_task 0 work announce first await release &
	local first=$!
	await_file first
	guest_task 1 work announce second await finish &
	await_file second
	echo 'read 1000 0' >"$STANDIN/feed"
	# Two intervals, after which the dump has it even if the reader is killed.
	nap 3
	"$@"
	wait $first || true
	until (($(awk '$4 == 1 && $6 == "work" { print $5 }' "$STANDIN/opens" | sort -u | wc -l) == 2)); do
		((SECONDS < 600)) || return 1
		nap 0.5
	done
	nap 1
	echo 'read 20 0' >"$STANDIN/feed"
	echo 'read 300 1' >"$STANDIN/feed"
	touch finish
	wait $!
}

guest_kill_first() {
	kill -KILL "$(<first)"
}

# The tasks cannot see each other's abstract sockets, so each elects itself.
guest_two_networks() {
	guest_task 0 work announce first await second spin 1.5 &
	await_file first
	unshare --net bash -c "$(declare -f guest_task as_user); LIBRARY=$LIBRARY guest_task 1 work announce second spin 1.5"
	wait $!
}

guest_scenes() {
	plug
	scene two-networks guest_two_networks
	scene closing env LD_PRELOAD="$LIBRARY" work spin 0.4 reuse-descriptors victim spin 2
	scene crowd sh -c 'ulimit -n 1024 && crowd 512 >alone && dramtally run crowd 512'
	measure few-descriptors prlimit --nofile=64
	measure fewer-descriptors prlimit --nofile=20

	rates off
	scene reader-ends guest_handover touch release
	scene reader-killed guest_handover guest_kill_first
	counters cpu 16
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
	same "$(readers work 0) $(readers work 1)" "2 2"
}

@test "when a socket's reader ends early, another process takes over" {
	after reader-ends
	has_all_that_was_fed
	holds report.json '.job.state == "completed"'
}

@test "when it is killed, another takes over, and the gap shows as coverage" {
	after reader-killed
	has_all_that_was_fed
	holds report.json '.job.state == "incomplete"'
	holds report.json 'all(.sockets[].metrics.dram_bytes.coverage; . > 0.5 and . < 1)'
}

@test "tasks in different network namespaces read a socket twice, and it counts once" {
	after two-networks
	same "$(readers work 0) $(readers work 1)" "2 2"
	has_traffic 2 150 63
	# Counted twice, it would be nearer double. A reader's start is not held against the coverage.
	holds report.json '.job.elapsed_seconds as $seconds | .sockets[0].metrics.dram_bytes
		| .value / (213 * 64e6 * $seconds * .coverage) | . > 0.75 and . < 1.1'
	counts_at flops 732
}

@test "a program that closes every descriptor and reuses the numbers loses no count, and no file is touched" {
	after closing
	has_traffic 2 150 63
	counts_at flops 732
	[[ -e victim && ! -s victim ]]
	same "$(<stderr)" ""
}

@test "512 threads under ulimit -n 1024 keep all their descriptors, and the coverage says the rest" {
	after crowd
	same "$(<stdout)" "$(<alone)"
	holds report.json '.job.threads == 513'
	holds report.json '.metrics.flops | .reason == "descriptor_limit" and .value > 0 and .coverage < 1'
	has_traffic 2 150 63
}

@test "with descriptors for only some threads, FLOPs are partial, and right for their coverage" {
	after few-descriptors
	holds report.json ".metrics.flops | .reason == \"descriptor_limit\" and .coverage < 1
		and (.fix | contains(\"ulimit -n\")) and (.value / 732 / $(worked_microseconds) - .coverage | fabs < 0.1)"
	has_traffic 2 150 63
}

@test "with too few for the memory controllers, check and the report both say descriptor_limit" {
	after fewer-descriptors
	holds check.json '.metrics.dram_bytes.reason == "descriptor_limit"'
	holds report.json '.metrics.dram_bytes | .reason == "descriptor_limit"
		and (.quality != "measured" or .coverage < 1)'
	explains dram_bytes 'ulimit -n'
}

@test "a program that uses PAPI counts what it counts alone, and we count its FLOPs too" {
	after papi
	same "$(<alone)" "4000000 FLOPs"
	same "$(<stdout)" "4000000 FLOPs"
	holds report.json '.metrics.flops.value == 4000500'
}
