#!/usr/bin/env bats
# The profile by function, sampled and simulated, and the names in it.

load ../lib/common

setup() {
	enter_scratch
	need_feature LIBDW
}

# profile run|simulate ARGUMENT...: the report of this run alone, in report.json.
profile() {
	rm -rf dramtally-out
	profile_too "$@"
}

# The same, paired with the run before it.
profile_too() {
	dramtally "$1" --functions "${@:2}" >out 2>err || fail "$(<err)"
	report
}

report() {
	dramtally report --format json >report.json
}

need_sampling() {
	((EUID == 0 || $(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "needs perf_event_open"
}

# function_has NAME FILTER
function_has() {
	holds report.json "[.functions[] | select(.name == \"$1\") | $2] == [true]" ||
		fail "$(jq -c '.functions[:8][] | [.name, .seconds, .metrics.flops.value]' report.json)"
}

share_is() {
	function_has "$1" ".metrics.time_share.value | within($2; ${3:-0.05})"
}

shares_match_timers() {
	local name
	for name in triad product idle; do
		share_is $name "$(jq .$name out)"
	done
}

# Root may see into the kernel, which others may not, and has no limit on locked memory.
as_plain_user() {
	local drop=()
	((EUID != 0)) || drop=(setpriv --bounding-set -all --inh-caps -all)
	rm -rf dramtally-out
	"${drop[@]}" "$@" >out 2>err || fail "$(<err)"
	report
}

@test "time shares match the program's own timers, whether it idles asleep or spinning" {
	need_sampling
	compile phases cc phases.c
	profile run ./phases 1000 1000 1000
	shares_match_timers
	as_plain_user dramtally run --functions ./phases 1000 1000 1000 spin
	shares_match_timers
	as_plain_user dramtally run --functions ./phases 1000 1000 1000
	shares_match_timers
}

@test "the kernel's time for new memory goes to the function that touches it" {
	need_sampling
	compile phases cc phases.c -DELEMENTS='(1 << 26)'
	as_plain_user dramtally run --functions ./phases 1 2000 0
	share_is triad "$(jq .triad out)" 0.1
}

@test "simulated functions have their own counts, and rates once there is a native profile" {
	need_feature VALGRIND
	compile phases cc phases.c
	profile simulate --cache 1M ./phases 160 8 50
	function_has triad '.metrics.flops.value | near(160 * 2 * 1048576; 0.001)'
	function_has triad '.metrics.dram_bytes.value | near(160 * 32 * 1048576; 0.02)'
	function_has product '.metrics.flops.value | near(8 * 2 * 128 * 128 * 128; 0.001)'
	function_has product '.metrics.arithmetic_intensity.value > 10'
	holds report.json '[.functions[3:][].metrics.dram_bytes.value] | add < 100000'
	holds report.json 'any(.functions[]; .name == "idle" and .metrics.flops.value > 0) | not'

	need_sampling
	profile_too run ./phases 160 8 50
	function_has triad '.seconds > 0 and .metrics.dram_bytes_per_second.value > 0'
	function_has triad '.metrics.arithmetic_intensity.value | near(1 / 16; 0.02)'
}

@test "waiting in MPI is shown as that, with the system calls below it" {
	local mpi
	need_sampling
	for mpi in openmpi mpich; do
		need_mpi $mpi
		compile waiting "$MPICC" waiting.c
		as_plain_user "$MPIRUN" -n 2 dramtally run --functions ./waiting
		share_is compute 0.5
		# On a busy machine, a rank that yields may never get enough of a CPU for one sample.
		[[ $mpi == openmpi ]] || share_is "[waiting in MPI]" 0.5
		holds report.json 'every(.functions[]; (.name | test("yield|poll|^(opal|ompi|mca|MPI|uc[pt])") | not)
			or .metrics.time_share.value < 0.05)'
	done
}

@test "waiting in OpenMP is shown as that, spinning or asleep" {
	local compiler policy
	need_sampling
	need gcc clang
	for compiler in gcc clang; do
		compile waiting $compiler waiting.c -fopenmp
		for policy in active passive; do
			KMP_USE_YIELD=0 OMP_WAIT_POLICY=$policy profile run ./waiting
			share_is compute 0.5 0.08
			share_is "[waiting in OpenMP]" 0.5 0.08
		done
	done

	need_feature VALGRIND
	profile_too simulate ./waiting
	run -0 dramtally report --verbose
	grep -E ' compute +[0-9.]+%, ' <<<"$output"
	grep -E ' \[waiting in OpenMP\] +[0-9.]+%$' <<<"$output"
}

@test "libraries that are unloaded keep their names, though another takes their place" {
	local flag
	need_sampling
	compile host cc busy_plugins.c -ldl
	for flag in -Wl,--build-id=none -Wl,--build-id; do
		compile first.so cc busy_plugins.c -shared -fPIC -DBUSY=first_work $flag
		compile other.so cc busy_plugins.c -shared -fPIC -DBUSY=other_work $flag
		profile run ./host 150000000 ./first.so ./other.so
		# The round in which one takes the other's addresses is lost to both.
		share_is first_work "$(jq -s '.[0] / add' out)" 0.25
		share_is other_work "$(jq -s '.[1] / add' out)" 0.25
	done

	need_feature VALGRIND
	profile simulate ./host 20000000 ./first.so
	function_has first_work '.metrics.flops.value == 20000000'
}

# The leading function has no name, but the offset at which nm has the triad.
leader_is_offset_of_triad() {
	report
	holds report.json ".functions[0].name == \"phases+0x$offset\""
	holds report.json '[.functions[].name | select(test("^(triad|other|product)$"))] == []'
}

run_triad() {
	need_sampling
	compile phases cc phases.c "$@"
	offset=$(nm phases | sed -n 's/^0*\([0-9a-f]*\) t triad.*/\1/p')
	profile run ./phases 300 0 0
	holds report.json '.functions[0].name == "triad"'
}

@test "a stripped program gives offsets, and its separate debug file gives names again" {
	run_triad -pie -fPIE -Wl,--build-id
	objcopy --only-keep-debug phases symbols.dbg
	strip phases
	rm -r dramtally-out/.builds
	leader_is_offset_of_triad
	objcopy --add-gnu-debuglink=symbols.dbg phases
	report
	holds report.json '.functions[0].name == "triad"'
}

@test "names and lines outlive a strip after the run" {
	run_triad -pie -fPIE -Wl,--build-id
	for flag in --strip-debug --strip-all; do
		strip $flag phases
		dramtally report --by line --format json >lines.json
		holds lines.json '.lines[0] | .function == "triad" and (.file | endswith("phases.c"))'
	done
}

@test "a program that is missing or rebuilt gives offsets and a warning, with a build id or not" {
	local flag
	for flag in -Wl,--build-id -Wl,--build-id=none; do
		run_triad -no-pie $flag
		rm -r dramtally-out/.builds
		compile phases cc phases.c -no-pie $flag -Dtriad=other
		leader_is_offset_of_triad
		holds report.json 'any(.warnings[]; .message | contains("no longer the file that ran"))'
		rm phases
		leader_is_offset_of_triad
		mkfifo phases
		leader_is_offset_of_triad
		holds report.json 'any(.warnings[]; .message | contains("cannot be read here"))'
		rm phases
	done
}

# names_are COMPILER FILE FUNCTION OTHER: the first holds the region.
names_are() {
	local line
	line=$(grep -n 'the region of' "$SOURCE/tests/programs/$2" | cut -d: -f1)
	compile named "$1" "$2" -fopenmp "${@:5}"
	OMP_NUM_THREADS=2 profile simulate ./named
	function_has "$3" '.metrics.flops.value == 2000'
	function_has "$4" '.metrics.flops.value == 2000'
	holds report.json "[.regions[].name] == [\"$3 ($2:$line)\"]"
}

@test "C++ and Fortran names are readable, and a region belongs to the function that it stands in" {
	need_feature VALGRIND
	need g++ clang++ gfortran
	names_are g++ named_regions.cpp solver::Grid::relax 'solver::scale<3>'
	names_are clang++ named_regions.cpp solver::Grid::relax 'solver::scale<3>'
	names_are gfortran named_regions.f90 solver::relax rescale -fno-inline
}

@test "without locked memory to spare, the job runs and the report says what is lacking" {
	local threads=$(($(</proc/sys/kernel/perf_event_mlock_kb) * $(getconf _NPROCESSORS_ONLN) / 8))
	need_sampling
	((threads < 900 && $(</proc/sys/kernel/perf_event_paranoid) >= 0)) || skip "needs a low limit"
	compile kernels cc paper_kernels.c -fopenmp
	ulimit -l 0
	OMP_NUM_THREADS=$threads as_plain_user dramtally run --functions ./kernels triad 1000 1
	[[ $(<out) == 7 ]]
	holds report.json 'any(.warnings[]; .code == "functions_unavailable" and (.message | contains("ulimit -l")))'
}

@test "the time of samples that were lost is shown as unknown, with a warning" {
	need_sampling
	compile hold cc hold_sampler.c
	compile waiting cc waiting.c -fopenmp -DMILLISECONDS=1300
	OMP_THREAD_LIMIT=1 run ./hold env LD_PRELOAD="$LIBRARY" DRAMTALLY_FUNCTIONS=1 ./waiting
	((status != 77)) || skip "needs ptrace"
	((status == 0))
	report
	holds report.json 'any(.warnings[]; .code == "samples_lost")'
	# Of 1.3 s of CPU time, the sampler is held for 0.95 s or to the end, and the ring keeps 0.1 s.
	function_has "[unknown code]" '.seconds | between(0.2; 1.3 - 0.1 - 0.1)'
}

@test "where perf_event_open is refused, the job runs and the report says why there is no profile" {
	compile refusing cc without_counters.c
	compile phases cc phases.c
	./refusing dramtally run --functions ./phases 1 1 1 >out
	holds out '.triad > 0'
	report
	holds report.json '.functions == [] and any(.warnings[]; .code == "functions_unavailable"
		and (.message | contains("dramtally simulate")))'
}
