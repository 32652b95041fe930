#!/usr/bin/env bats
# OpenMP regions, work and waits, under each pairing of compiler and runtime.

load ../lib/common
load ../lib/wrappers

RUNTIMES=(gcc-libgomp clang-libomp gcc-libomp)

need_libomp() {
	need clang
	LIBOMP=$(clang -print-file-name=libomp.so.5)
	[[ -e $LIBOMP ]] || LIBOMP=$(ldconfig -p | sed -n 's/.*libomp\.so.* => //p' | head -1)
	[[ -e $LIBOMP ]] || skip "needs libomp"
}

# build RUNTIME [FILE]: makes ./app, and puts any runtime that replaces its own in ./runtime.
build() {
	rm -rf runtime
	[[ $1 == *libgomp ]] || need_libomp
	compile app "${1%-*}" "${2:-omp_scenes.c}" -fopenmp
	if [[ $1 == gcc-libomp ]]; then
		mkdir runtime
		ln -sf "$LIBOMP" runtime/libgomp.so.1
	fi
}

# Runs ./app with and without the library, which must make no difference to its output.
play_twice() {
	LD_LIBRARY_PATH=$PWD/runtime ./app "$@" >native
	play "$@"
	diff native printed
}

play() {
	LD_LIBRARY_PATH=$PWD/runtime preloaded ./app "$@" >printed
}

# on_each_runtime SCENE COMMAND...: plays the scene, and has the command judge each result. The
# scenes only sleep, so they can run side by side.
on_each_runtime() {
	local players=()
	for runtime in "${RUNTIMES[@]}"; do
		mkdir "$BATS_TEST_TMPDIR/$runtime"
		cd "$BATS_TEST_TMPDIR/$runtime" || return
		build "$runtime"
	done
	for runtime in "${RUNTIMES[@]}"; do
		cd "$BATS_TEST_TMPDIR/$runtime" || return
		play "$1" &
		players+=($!)
	done
	for i in "${!RUNTIMES[@]}"; do
		wait "${players[i]}"
		cd "$BATS_TEST_TMPDIR/${RUNTIMES[i]}" || return
		"${@:2}"
	done
}

@test "every runtime gives the same regions and threads" {
	need_feature LIBDW
	for runtime in "${RUNTIMES[@]}"; do
		build "$runtime"
		play_twice constructs
		holds report.json '.job.threads == 3 and every(.regions[]; .kind == "openmp")'
		diff - <(jq -r '.regions | sort_by(.count)[] |
			"\(.name | split(" ")[0]) \(.count) \(.team_size)"' report.json) <<-END
			plain 1 3
			dynamic_loop 2 3
			guided_loop 3 3
			runtime_loop 4 2
			sections 5 2
			copy_and_barriers 6 2
			serialised 7 1
		END
	done
}

@test "a region is named by the line of its directive" {
	need_feature LIBDW
	line=$(grep -n -A2 'void plain' "$SOURCE/tests/programs/omp_scenes.c" | sed -n 's/-#pragma.*//p')
	for runtime in gcc-libgomp clang-libomp; do
		build $runtime
		play constructs
		holds report.json "any(.regions[]; .name == \"plain (omp_scenes.c:$line)\")"
	done
}

is_one_unbalanced_region() {
	holds report.json '[.regions[].count] == [1]'
	as_timed . load_balance parallel_efficiency openmp_imbalance
	as_timed '.regions[0]' time_share openmp_imbalance
}

@test "threads that work for unequal times lose load balance" {
	on_each_runtime imbalance is_one_unbalanced_region
}

@test "work outside a team is the serial share" {
	on_each_runtime serial-tail as_timed . openmp_serial_share openmp_imbalance
}

@test "tasks that run within a barrier are work" {
	on_each_runtime tasks as_timed . parallel_efficiency
}

@test "waiting for a task's dependence is no work" {
	on_each_runtime dependence as_timed . load_balance openmp_imbalance
}

@test "target regions that run as tasks on the host are work" {
	build gcc-libgomp
	play target-tasks
	as_timed . parallel_efficiency openmp_imbalance
}

@test "the work of LLVM's hidden helper threads is said to be unrecorded" {
	build clang-libomp
	play target-tasks
	holds report.json 'warns("openmp_unrecorded") and .metrics.load_balance.reason == "openmp_unrecorded"'
	LIBOMP_USE_HIDDEN_HELPER_TASK=0 play target-tasks
	as_timed . parallel_efficiency openmp_imbalance
}

@test "the teams of a league on the host have the imbalance of their threads" {
	KMP_TEAMS_THREAD_LIMIT=4 OMP_NUM_THREADS=2 \
		on_each_runtime teams as_timed '.regions[] | select(.count == 2)' openmp_imbalance
}

has_nested_teams() {
	holds report.json '.job.threads == 4 and ([.regions[].count] | sort) == [1, 2]'
	as_timed . load_balance
	as_timed '.regions[] | select(.count == 2)' openmp_imbalance
}

@test "nested teams are regions and threads of their own" {
	on_each_runtime nested has_nested_teams
}

@test "task reductions and leagues give their usual results" {
	for runtime in gcc-libgomp clang-libomp; do
		build $runtime
		play_twice league
		holds report.json '.regions | length >= 1'
		play_twice task-reduction
		[[ $(<printed) == 42 ]]
		holds report.json '[.regions[].count] == [1]'
	done
}

@test "a binary from before GCC 4.9 has its regions" {
	for runtime in gcc-libgomp gcc-libomp; do
		build $runtime omp_old_gcc.c
		play
		holds report.json '.job.threads == 2 and [.regions[].count] == [1]'
		as_timed '.regions[0]' openmp_imbalance
	done
}

@test "libomp may be preloaded before or after us" {
	build gcc-libgomp
	need_libomp
	for preload in "$LIBOMP:$LIBRARY" "$LIBRARY:$LIBOMP"; do
		forget_runs
		LD_PRELOAD=$preload ./app constructs
		report
		holds report.json '.job.threads == 3 and ([.regions[].count] | add) == 28'
	done
}

@test "a region that never ends is counted as far as it has got" {
	build gcc-libgomp
	LD_PRELOAD=$LIBRARY timeout 30 ./app hang 3>&- &
	await 20 report_holds '.regions[0].seconds > 0.4'
	kill $!
	wait $! || true
	report
	holds report.json '.regions[0].count == 1 and (.metrics.load_balance.value | near(0.5; 0.15))'
}

@test "a library may start a team while it is being loaded" {
	compile host cc plugin_host.c -ldl
	for compiler in gcc clang; do
		need $compiler
		compile plugin.so $compiler omp_scenes.c -fopenmp -shared -fPIC -DWHILE_LOADING
		preloaded ./host -./plugin.so
		holds report.json '([.regions[].count] | add) == 28'
	done
}

@test "a region in a stripped library is named after the function that starts it" {
	need_feature LIBDW
	compile host cc plugin_host.c -ldl
	compile plugin.so gcc omp_old_gcc.c -fopenmp -shared -fPIC -s
	preloaded ./host ./plugin.so
	holds report.json '.regions[0].name | test("^main \\(plugin.so\\+0x[0-9a-f]+\\)$")'
}

@test "plugins that bring their own copies of libgomp each keep theirs" {
	compile host cc plugin_host.c -ldl
	compile first.so gcc omp_scenes.c -fopenmp -shared -fPIC
	# What packagers of Python modules do: the same library under another name.
	sed 's/libgomp\.so\.1/libgom2.so.1/g' "$(gcc -print-file-name=libgomp.so)" >libgom2.so.1
	sed 's/libgomp\.so\.1/libgom2.so.1/g' first.so >second.so
	export LD_LIBRARY_PATH=$PWD
	for list in {,"-./first.so +./second.so ","+./second.so "}"./first.so ./second.so"; do
		read -ra plugins <<<"$list"
		./host "${plugins[@]}" >native
		preloaded ./host "${plugins[@]}" >printed
		diff native printed
		holds report.json '([.regions[].count] | add) == 56'
	done
}

@test "the application's own OMPT tool keeps working" {
	need_libomp
	compile tool.so clang ompt_tool.c -shared -fPIC
	build clang-libomp
	LD_PRELOAD=$LIBRARY:$PWD/tool.so run -0 ./app
	contains "$output" "the tool saw 28 regions"
	report
	holds report.json 'warns("openmp_other_tool")'

	OMP_TOOL_LIBRARIES=$PWD/tool.so run -0 preloaded ./app
	contains "$output" "the tool saw 28 regions"

	compile app clang omp_scenes.c -fopenmp "$SOURCE/tests/programs/ompt_tool.c"
	LD_PRELOAD=$LIBRARY run -0 ./app
	contains "$output" "the tool saw 28 regions"
}
