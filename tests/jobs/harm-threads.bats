#!/usr/bin/env bats
# However an application treats its threads, it goes as it would have, and each counts once.

load ../lib/common
load ../lib/harm

setup() {
	enter_scratch
	compile_habits
}

@test "a thread that has ended still counts" {
	unharmed ./threads joins
	completed '.job.threads == 2 and .metrics.cpu_seconds.value >= 0.1'
}

@test "a thread of C11's counts too" {
	unharmed ./threads joins-in-c11
	[[ $(<ours.out) == -7 ]]
	completed '.job.threads == 2 and .metrics.cpu_seconds.value >= 0.1'
}

@test "a thread that is older than the measurement is adopted" {
	unharmed ./threads had-a-thread-before
	completed '.job.threads == 2 and .metrics.cpu_seconds.value >= 0.1'
}

@test "8 MiB of thread-local data leave room for our threads" {
	compile large cc thread_habits.c -fopenmp -pthread -DTHREAD_LOCAL_BYTES=$((8 << 20))
	ulimit -s 32768 || skip "needs a larger stack"
	unharmed ./large joins
	completed '.job.threads == 2'
}

@test "exit from another thread keeps the status and the buffered output" {
	unharmed ./threads exits-from-a-thread
	[[ $(<ours.out) == buffered ]]
	completed '.metrics.cpu_seconds.value >= 0.1'
}

@test "after main's pthread_exit the rest is measured, and the process ends with its last thread" {
	unharmed ./threads ends-main-early
	[[ $(<ours.out) == buffered ]]
	completed '.job.threads == 2 and .metrics.cpu_seconds.value >= 0.1'
}

@test "threads can be cancelled at any moment" {
	unharmed ./threads cancels
	completed '.job.threads == 201'
}

@test "the smallest stacks are enough" {
	unharmed ./threads has-tiny-stacks
	completed '.job.threads == 11'
}

@test "the recording can begin on the smallest stack" {
	unharmed ./threads begins-on-a-tiny-stack
	completed '.job.threads == 2'
}

@test "100,000 short threads all count, in flat memory" {
	run -0 preloaded ./threads makes-many
	[[ $output == flat ]]
	completed '.job.threads == 100001'
}

@test "their memory stays flat while the sampler gets no CPU, too" {
	compile hold cc hold_sampler.c
	run timeout 120 ./hold env LD_PRELOAD="$LIBRARY" ./threads makes-many
	((status != 77)) || skip "needs ptrace"
	[[ $status == 0 && $output == flat ]]
	completed '.job.threads == 100001'
}

@test "512 threads under ulimit -n 1024 leave the application all its descriptors" {
	ulimit -n 1024
	unharmed ./threads runs-512
	completed '.job.threads == 513'
}

@test "counters in further tables of descriptors disturb no way of ending, forking or unsharing" {
	local habit
	export DRAMTALLY_EVENTS='task-clock page-faults context-switches cpu-migrations minor-faults major-faults'
	ulimit -n 24
	unharmed ./threads joins
	dramtally report --format json >report.json
	[[ $(jq '.events | length' report.json) == 6 ]] || skip "needs perf_event_open"
	for habit in 'threads ends-main-early' 'threads exits-from-a-thread' 'process forks' 'process unshares' \
		'threads runs-512'; do
		[[ $habit != *512 ]] || export DRAMTALLY_EVENTS='task-clock page-faults'
		# shellcheck disable=SC2086 # a program and its argument
		unharmed ./$habit
		completed '.events[0] | .count > 0 and .coverage > 0.9'
	done
}
