#!/usr/bin/env bats
# A program does the same in translated code as alone, both all the time and in bursts.

load ../lib/common
load ../lib/harm

setup() {
	enter_scratch
	need_translator
}

# translated simulate|estimate COMMAND...: as a task of a launcher would be, so with no summary.
translated() {
	local how=(simulate --engine translator)
	[[ $1 == simulate ]] || how=(run --estimate)
	rm -rf dramtally-out
	OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1 timeout -k 5 200 \
		dramtally "${how[@]}" --cache "${CACHE:-8M}" "${@:2}"
}

# same_in_both_modes COMMAND...: it prints and ends as it does alone.
same_in_both_modes() {
	local mode native=0 ours
	OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1 "$@" >native.out 2>&1 || native=$?
	for mode in estimate simulate; do
		ours=0
		translated "$mode" "$@" >ours.out 2>&1 || ours=$?
		diff native.out ours.out || fail "$mode changes what $* prints" || return
		((ours == native)) || fail "with $mode, $* ends with $ours and not $native" || return
	done
}

# keeps HABIT...: these check themselves, so they need no run alone.
keeps() {
	local habit mode
	compile habits c++ translated_habits.cpp -fopenmp -pthread -frounding-math -ldl
	for habit; do
		for mode in estimate simulate; do
			[[ $(translated $mode ./habits "$habit" 2>&1) == "0 failures" ]] ||
				fail "$habit fails with $mode" || return
		done
	done
}

# The last run was a simulated one.
all_was_translated() {
	completed '.metrics.flops | .quality == "simulated" and .coverage == 1'
}

make_libraries() {
	cc -shared -fPIC -x c -o first.so - <<<'int answer(void) { return 1; }'
	cc -shared -fPIC -x c -o second.so - <<<'int answer(void) { return 2; }'
}

# random_code SEED: builds ./far, a program, and ./near, whose code is in a library.
random_code() {
	local features=() code=$SOURCE/tests/programs/random_code
	need python3
	grep -qw avx2 /proc/cpuinfo && features+=(avx2)
	grep -qw avx512f /proc/cpuinfo && features+=(avx512)
	python3 "$code.py" "$1" 150 "${features[@]}" >code.s
	cc -c code.s
	cc -O2 -fPIE -pie -o far "$code.c" code.o
	cc -O2 -fPIC -shared -DLIBRARY -Drun=main -o libnear.so "$code.c" code.o
	cc -o near "$PWD/libnear.so"
}

@test "random code leaves the same registers, flags and memory, and its FLOPs are counted exactly" {
	local program
	random_code 1
	for program in ./far ./near; do
		$program 20 >native.out
		# With the smallest cache, every probe takes its rare path.
		CACHE=64K translated simulate $program 20 | diff native.out -
		completed ".metrics.flops | .value == $(tail -n 1 native.out) and .coverage == 1"
	done
}

@test "random code leaves the same when signals and bursts end it between any two instructions" {
	local seed
	for seed in ${SEEDS:-2 4}; do
		random_code "$seed"
		CACHE=512K same_in_both_modes ./far 600 interrupted
		all_was_translated
	done
}

@test "exceptions, backtraces and coroutines find the program's own stack" {
	keeps throws walks-its-stack switches-contexts
	all_was_translated
}

@test "a handler sees the program's own state, and may change it or jump away" {
	keeps mends-faults jumps-out-of-handlers
	all_was_translated
}

@test "a program that handles or waits for every signal gets only its own, and no EINTR" {
	keeps handles-every-signal waits-for-every-signal sleeps-briefly sets-its-user
	all_was_translated
}

@test "a thread is translated from its start, whenever the sampler first meets it" {
	keeps starts-threads
	all_was_translated
}

@test "a cancelled thread runs its destructors" {
	keeps cancels-threads
}

@test "a library that takes another's place runs its own code, and a fork may come at any time" {
	make_libraries
	keeps forks-beside-a-thread reloads-libraries
	all_was_translated
}

@test "rounding modes, exception flags and long double are the processor's" {
	keeps rounds-upward
}

@test "code that is generated or patched runs as it is written" {
	keeps generates-code patches-itself
}

@test "a program may have gs for itself, and what then runs natively shows as coverage" {
	keeps uses-gs
	completed '.metrics.flops | (.coverage | below(0.5)) and .reason == "untranslated_code"'
}

@test "the habits of processes and threads are the same" {
	local habit
	compile_habits
	for habit in lists-own-state forks forks-a-worker vforks execs calls-system waits-for-any-child \
		reuses-descriptors handles-signals exits-in-a-handler exits-quickly unshares changes-user; do
		same_in_both_modes ./process $habit
	done
	for habit in joins joins-in-c11 had-a-thread-before exits-from-a-thread ends-main-early cancels \
		has-tiny-stacks begins-on-a-tiny-stack runs-512; do
		same_in_both_modes ./threads $habit
	done
}
