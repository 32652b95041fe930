#!/usr/bin/env bats
# We take little of a process, hold nothing that it can wait for, and other tools do not see us.

load ../lib/common
load ../lib/harm

setup() {
	enter_scratch
	compile raw cc raw_habits.c -fopenmp -pthread -lm -Wl,-z,now
}

# adds_at_most ADDRESS_SPACE RESIDENT COMMAND..., in MiB
adds_at_most() {
	local native ours
	read -ra native < <(LD_PRELOAD='' "${@:3}")
	read -ra ours < <(LD_PRELOAD=$LIBRARY "${@:3}")
	echo "KiB alone: ${native[*]}; with us: ${ours[*]}"
	((native[0] > 0 && ours[0] > native[0] && ours[0] - native[0] < $1 * 1024)) || return
	((ours[1] - native[1] < $2 * 1024))
}

# beside TOOL COMMAND...: it prints the same with the tool alone, and with us before or after it.
beside() {
	LD_PRELOAD=$1 "${@:2}" >native.out
	for order in "$1:$LIBRARY" "$LIBRARY:$1"; do
		rm -rf dramtally-out
		timeout 60 env LD_PRELOAD="$order" "${@:2}" >ours.out
		diff native.out ours.out
		completed '.job.threads == 2 and .metrics.cpu_seconds.value >= 0.02'
	done
}

@test "a child without thread-local storage can call _exit, however we are set" {
	unharmed ./raw clones-bare
	[[ $(<ours.out) == 9 && ! -e dramtally-out ]]
	DRAMTALLY_DISABLE=1 unharmed ./raw clones-bare-when-recorded
	[[ $(<ours.out) == 9 && ! -e dramtally-out ]]
	unharmed ./raw clones-bare-when-recorded
	[[ $(<ours.out) == 9 ]]
	completed '.job.ranks == 1'
}

@test "settings hold in a program that clears its environment" {
	DRAMTALLY_DISABLE=1 unharmed ./raw clears-its-environment
	[[ ! -e dramtally-out ]]
	DRAMTALLY_DIR=elsewhere unharmed ./raw clears-its-environment
	[[ ! -e dramtally-out ]]
	DRAMTALLY_DIR=elsewhere completed
}

@test "we add under 4 MiB of address space" {
	adds_at_most 4 2 ./raw tells-its-size
	completed
}

@test "our threads have no copy of the program's thread-local data" {
	compile large cc raw_habits.c -fopenmp -pthread -lm -DTHREAD_LOCAL_BYTES=$((16 << 20))
	adds_at_most 4 2 ./large tells-its-size
	completed
}

@test "a tool that watches the C library and numbers threads sees the same, in either order" {
	compile watcher.so cc watching_preload.c -shared -fPIC -ldl
	compile threads cc thread_habits.c -fopenmp -pthread
	beside "$PWD/watcher.so" ./threads tells-the-year
	contains "$(<ours.out)" "thread 1 starts in threads"
	grep -qE '^getenv [1-9]' ours.out
}

@test "libfaketime changes the program's clock and not ours, in either order" {
	need faketime
	compile threads cc thread_habits.c -fopenmp -pthread
	FAKETIME='2001-02-03 04:05:06' beside "$(faketime now printenv LD_PRELOAD | sed 's/.*://')" \
		./threads tells-the-year
	contains "$(<ours.out)" "year 2001"
	completed '.job.elapsed_seconds >= 0.02'
}

@test "a signal handler may fork while the program is in fork" {
	unharmed ./raw forks-in-a-handler
	[[ $(<ours.out) == 400 ]]
	completed
	unharmed ./raw forks-in-a-handler-unrecorded
}

@test "a program whose only thread ends by the system call ends, with its status" {
	run -7 preloaded ./raw exits-by-system-call
	reported '.metrics.cpu_seconds.value >= 0.1'
}

is_stopped() {
	[[ $(ps -o state= -p "$1") == T ]]
}

@test "a stopped process does not keep the next one of its job from its plan" {
	export SLURM_JOB_ID=7 SLURM_STEP_ID=0
	LD_PRELOAD=$LIBRARY ./raw stops 3>&- &
	await 20 is_stopped $!
	LD_PRELOAD=$LIBRARY ./raw works
	dramtally report --format json >report.json
	kill -CONT $!
	wait $!
	completed '.job.ranks == 2 and (warns("probe|plan") | not) and .metrics.flops.reason != "probe_failed"'
}

@test "floating-point traps, flags and the rounding mode are the program's alone" {
	for habit in traps watches-flags; do
		rm -rf dramtally-out
		unharmed ./raw $habit
		[[ $(<ours.out) == "0 1" ]]
		completed '[.regions[].count] == [2000]'
	done
}
