# The same tests under ASan with UBSan (address.bats) and under TSan (thread.bats). CI runs them.
# The programs are built with the sanitizer too, so that its runtime comes right after the library.

load ../lib/common

use_variant() {
	VARIANT=$("$SOURCE/tests/variant" "$1")
	export VARIANT SANITIZE=-fsanitize=$2
}

setup() {
	enter_scratch
	PATH=$VARIANT/bin:$PATH
	export ASAN_OPTIONS=verify_asan_link_order=0:log_path=$PWD/finding
	export UBSAN_OPTIONS=print_stacktrace=1:log_path=$PWD/finding
	export TSAN_OPTIONS=log_path=$PWD/finding
	TSAN_OPTIONS+=:die_after_fork=0:atexit_sleep_ms=0:report_thread_leaks=0
}

teardown() {
	! cat finding.* 2>/dev/null
}

# The library allocates by mmap, so there is no leak to look for.
recorded() {
	ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 timeout 60 env LD_PRELOAD="$VARIANT/lib/libdramtally.so" \
		DRAMTALLY_FUNCTIONS=1 DRAMTALLY_INTERVAL=0.1 "$@"
}

has_every_report() {
	local format by
	for format in text html line prometheus; do dramtally report --format $format >/dev/null; done
	for by in node socket rank thread step region function time; do
		dramtally report --by $by --format csv >/dev/null
	done
	dramtally report --format json >report.json
	holds report.json "$1"
}

unit_tests() {
	env -u ASAN_OPTIONS -u UBSAN_OPTIONS -u TSAN_OPTIONS \
		"$SOURCE/tests/run" --build "$VARIANT" "$@"
}

thread_habits() {
	local habit
	compile threads gcc thread_habits.c -fopenmp -pthread "$SANITIZE"
	for habit in had-a-thread-before joins; do recorded ./threads $habit; done
	has_every_report '.job.state == "completed" and .job.threads == 2'
}

# process_habits HABIT...: these, and then an exec.
process_habits() {
	local habit
	compile process gcc process_habits.c -fopenmp "$SANITIZE"
	for habit; do recorded ./process "$habit"; done
	recorded ./process execs || (($? == 8))
	has_every_report '.job.state == "completed" and .job.ranks == 1'
}

hybrid_job() {
	need_mpi
	compile hybrid "$MPICC" hybrid_churn.c -fopenmp "$SANITIZE"
	ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 \
		TSAN_OPTIONS=$TSAN_OPTIONS:ignore_noninstrumented_modules=1:detect_deadlocks=0 \
		OMP_WAIT_POLICY=passive timeout 60 "$MPIRUN" -n 2 env \
		LD_PRELOAD="$VARIANT/lib/libdramtally.so" DRAMTALLY_INTERVAL=0.1 ./hybrid
	has_every_report '.job.ranks == 2 and (.mpi_calls[] | select(.name == "MPI_Send") | .count) == 2 * 2 * 200'
}
