#!/usr/bin/env bats
# Whatever a process does to itself, it goes as it would have without us, and is still recorded.

load ../lib/common
load ../lib/harm

setup() {
	enter_scratch
	compile_habits
}

@test "descriptors, signal handlers, limits and affinity are as they were" {
	unharmed ./process lists-own-state
	[[ -z $said ]]
	completed '.job.threads == 1'
}

@test "children that only exit are not recorded, and do not end their parent's record" {
	unharmed ./process forks
	completed '.job.ranks == 1'
}

@test "a forked child that starts a team has a record of its own" {
	unharmed ./process forks-a-worker
	completed '.job.ranks == 2 and .metrics.cpu_seconds.value >= 0.1'
}

@test "the workers of a Python pool are recorded, and have completed once it is joined" {
	need python3
	dramtally run python3 -c 'import multiprocessing, time
def work(seconds):
    while time.process_time() < seconds: pass
with multiprocessing.get_context("fork").Pool(1) as pool:
    pool.map(work, [0.5]); pool.close(); pool.join()'
	completed '.metrics.cpu_seconds.value >= 0.2'
}

@test "a child starts even though the program's allocator is locked across fork" {
	compile own-libc cc own_libc.c -fopenmp -pthread -rdynamic
	run -0 timeout -s KILL 30 env LD_PRELOAD="$LIBRARY" DRAMTALLY_ALL=1 ./own-libc forks
	[[ $output == 4 ]]
}

@test "our threads never read the environment, which MPI_Init may be changing" {
	compile own-libc cc own_libc.c -fopenmp -pthread -rdynamic
	unharmed ./own-libc counts-getenv
	[[ $(<ours.out) == 0 ]]
}

@test "a library may restart its thread around fork, and end MPI in its destructor" {
	need_mpi mpich
	compile libhabits.so "$MPICC" library_habits.c -pthread -shared -fPIC
	"$MPICC" -DPROGRAM -I"$SOURCE" -fopenmp -o app "$SOURCE/tests/programs/library_habits.c" \
		"$PWD/libhabits.so"
	run -0 timeout -s KILL 30 env LD_PRELOAD="$LIBRARY" ./app
	[[ $output == 4 ]]
	completed '.metrics.cpu_seconds.value >= 0.1'
}

@test "the exec and _exit of a vforked child leave the parent's record open" {
	unharmed ./process vforks
	completed '.job.ranks == 1 and .metrics.cpu_seconds.value >= 0.1'
}

@test "exec continues the record, and a failed exec changes nothing" {
	unharmed ./process execs
	completed '.job.ranks == 1 and .job.threads == 1 and .metrics.cpu_seconds.value >= 0.2'
}

@test "a program started by system() inherits nothing of ours" {
	unharmed ./process calls-system
	completed '.job.ranks == 1'
}

@test "a subreaper that waits for any child finds none, and gets no SIGCHLD" {
	unharmed ./process waits-for-any-child
	[[ $(<ours.out) == "-1 -1 0" ]]
	completed
}

@test "closing every descriptor and reusing the numbers harms neither side" {
	# The message for the bad setting must not land in the file that is now descriptor 2.
	DRAMTALLY_INTERVAL=soon unharmed ./process reuses-descriptors
	[[ ! -s own-file ]]
	completed '.metrics.cpu_seconds.value >= 0.05'
}

@test "signals and timers reach the application's own thread only" {
	unharmed ./process handles-signals
	completed
}

@test "_exit in a signal handler keeps its status, and the record is whole" {
	unharmed ./process exits-in-a-handler
	completed '.metrics.cpu_seconds.value >= 0.1'
}

@test "quick_exit keeps its status, and the record is whole" {
	unharmed ./process exits-quickly
	completed '.metrics.cpu_seconds.value >= 0.1'
}

@test "after a change of directory the dump is where the program started" {
	cp -r "$BUILD/lib" "$BUILD/libexec" .
	PRELOAD=lib/libdramtally.so unharmed ./process changes-directory
	[[ -z $said ]]
	completed
}

@test "a locale with a decimal comma changes neither the program nor our settings" {
	need localedef
	localedef -i de_DE -f ISO-8859-1 ./comma 2>/dev/null || skip "needs the locales' sources"
	DRAMTALLY_INTERVAL=0.5 unharmed env LOCPATH="$PWD" LC_ALL=comma ./process changes-directory
	[[ $(<ours.out) == 1,5 && -z $said ]]
	completed
}

@test "unshare and setns work as for a program of one thread, and the record goes on" {
	unharmed ./process unshares
	if nsenter --mount=/proc/self/ns/mnt test ! -e "$PWD/process" 2>/dev/null; then
		skip "setns leads out of this chroot, and so away from the dump"
	fi
	completed '.job.ranks == 1 and .metrics.cpu_seconds.value >= 0.2'
}

@test "a program keeps its own hwloc and libpfm4" {
	# shellcheck disable=SC2046 # the flags are separate words
	compile libraries cc own_libraries.c -fopenmp -lpfm $(pkg-config --cflags --libs hwloc) ||
		skip "needs libpfm4 and hwloc where the compiler finds them"
	HWLOC_SYNTHETIC="package:3 core:5 pu:1" unharmed ./libraries
	contains "$(<ours.out)" "15 cores"
	completed '.sockets | length != 3'
}

@test "nonsense in a setting gets one message, and then the default" {
	local setting
	for setting in INTERVAL=-3 INTERVAL=1e99 ALL=perhaps DISABLE=maybe VERBOSE=$'\e[2J'; do
		rm -rf dramtally-out
		unharmed env "DRAMTALLY_$setting" ./process plain
		contains "$said" "DRAMTALLY_${setting%%=*}"
		lacks "$said" $'\e'
		completed
	done
}

@test "our message raises no SIGPIPE where nobody reads standard error" {
	mkfifo pipe
	# shellcheck disable=SC2094 # the reading end is opened only to be closed
	run -3 preloaded bash -c 'exec 7<>pipe 2>pipe 7<&-; DRAMTALLY_INTERVAL=soon exec ./process plain'
	[[ $output == worked ]]
}

@test "shells, make, Python and utilities run as ever, and leave nothing" {
	need make python3
	# shellcheck disable=SC2016 # it is for make
	printf 'all:\n\t@seq 3 | sort -r | while read n; do echo "$$n"; done\n' >Makefile
	unharmed sh -c 'make -s; python3 -c "import os; print(os.system(\"exit 2\"))"; exit 5'
	[[ -z $said && ! -e dramtally-out ]]
}

@test "recorded one and all, they still run as ever" {
	need python3
	DRAMTALLY_ALL=1 unharmed bash -c 'seq 3 | sort -r; (exit 2); echo $?; python3 -c "print(1)"; exit 5'
	[[ -z $said ]]
	reported '.job.ranks >= 1'
}

@test "a process that is not recorded opens no file and starts no thread" {
	need strace
	strace -f -qq -o native.trace -e trace=%file,%process,%network,perf_event_open \
		-E LD_PRELOAD /bin/true || skip "needs ptrace"
	strace -f -qq -o ours.trace -e trace=%file,%process,%network,perf_event_open \
		-E LD_PRELOAD="$LIBRARY" /bin/true
	run -1 grep -E 'clone|fork|socket|perf_event_open|mkdir' ours.trace
	diff <(grep -o 'open.*' native.trace) <(grep -o 'open.*' ours.trace | grep -vE 'libdramtally|libdl|libpthread')
}

@test "this project's own tests pass with the library in every one of their processes" {
	run -0 env -i PATH="${PATH//"$BATS_LIBEXEC":/}" LD_PRELOAD="$LIBRARY" \
		"$SOURCE/tests/run" --build "$BUILD" "$SOURCE/tests/jobs/what-is-recorded.bats"
	contains "$output" " passed, 0 failed"
}

@test "without close_range, as before Linux 5.9, our descriptors are still our own" {
	compile old-kernel cc without_counters.c -DREFUSED_TOO=436
	unharmed ./old-kernel ./process reuses-descriptors
	completed '.metrics.cpu_seconds.value >= 0.05 and .metrics.flops.reason != "probe_failed"'
}

@test "where we can have no descriptors of our own, times are still recorded" {
	compile confined cc without_counters.c -DREFUSED_TOO=436 -DREFUSED_AS_WELL=SYS_unshare
	unharmed ./confined ./process reuses-descriptors
	completed '.metrics.cpu_seconds.value >= 0.05 and .metrics.flops.reason == "seccomp"'
}

@test "under a Valgrind tool of the user's own it runs, and gets its plan" {
	need valgrind
	unharmed valgrind -q --tool=none ./process plain
	completed '.metrics.flops.reason != "probe_failed"'
}

@test "a program that has ThreadSanitizer ahead of us runs" {
	local runtime
	runtime=$(gcc -print-file-name=libtsan.so)
	[[ -e $runtime ]] || skip "needs libtsan"
	run -3 env LD_PRELOAD="$runtime $LIBRARY" ./process plain
	[[ $output == worked ]]
}
