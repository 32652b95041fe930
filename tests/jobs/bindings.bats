#!/usr/bin/env bats
# Every call goes where the loader would have sent it without us, and is recorded all the same.

load ../lib/common
load ../lib/harm

setup() {
	enter_scratch
	compile host cc loader_habits.c -ldl -pthread
	export LD_LIBRARY_PATH=$PWD OMP_WAIT_POLICY=passive
}

# plugin NAME FLAG...
plugin() {
	compile "$1" gcc plugin.c -shared -fPIC -Wl,--no-as-needed "${@:2}"
}

mpich_plugin() {
	need_mpi mpich
	plugin "$1" -l:libmpich.so.12
}

# As the packagers of Python's modules do, second.so gets the same libgomp under another name.
plugins_with_two_libgomps() {
	plugin first.so -fopenmp -DSUMMER=in_first
	plugin second.so -fopenmp -DSUMMER=in_other
	sed 's/libgomp\.so\.1/libgom2.so.1/g' "$(gcc -print-file-name=libgomp.so)" >libgom2.so.1
	sed -i 's/libgomp\.so\.1/libgom2.so.1/g' second.so
}

counted() {
	completed "[.mpi_calls[] | [.name, .count]] == [[\"$1\", $2]] and .metrics.mpi_share.quality == \"measured\""
}

@test "in 200 random graphs of libraries, every call reaches the same definition" {
	need python3 gcc
	python3 "$SOURCE/tests/lib/library_graphs.py" "$LIBRARY" 0 200 | tee log
	tail -n 1 log >summary.json
	holds summary.json '.graphs == 200 and .differ == 0'
	holds summary.json '.ran_to_the_end > 120 and .calls > 2000 and .wrapped_mpi > 400 and .wrapped_openmp > 400'
}

@test "a program that has no MPI and no OpenMP runtime finds none" {
	unharmed ./host asks-for-runtimes
	[[ $(<ours.out) == "0 0 0 0 0" ]]
}

@test "a plugin keeps its copy of libgomp when another is made global" {
	plugins_with_two_libgomps
	unharmed ./host sums-in-two-runtimes ./first.so ./second.so
	[[ $(sort -u ours.out) == "sum: 500500" ]]
	completed '([.regions[].count] | sort) == [1, 2]'
}

@test "a plugin at the address of an unloaded one has its own runtime, and its regions their own names" {
	need_feature LIBDW
	plugins_with_two_libgomps
	unharmed ./host sums-in-turn ./first.so ./second.so ./second.so
	[[ $(sort -u ours.out) == "sum: 500500" ]]
	completed '(.regions | group_by(.name) | map([(.[0].name | split(" ")[0]), (map(.count) | add)])) ==
		[["in_first", 1], ["in_other", 2]]'
}

@test "a stub MPI and a real one each get their own calls, and the real one's are counted" {
	compile libstub.so cc mpi_mock.c -shared -fPIC
	plugin serial.so -L. -lstub
	mpich_plugin parallel.so
	unharmed ./host uses-stub-and-real-mpi ./serial.so ./parallel.so
	counted MPI_Send 3
}

@test "a library between the program and its MPI keeps its place" {
	need_mpi openmpi
	compile libtool.so "$MPICC" mpi_tool.c -shared -fPIC
	compile app.so "$MPICC" mpi_bindings.c -shared -fPIC -L. -ltool
	compile runner cc plugin_host.c -ldl
	run -0 timeout 60 "$MPIRUN" -n 2 env LD_PRELOAD="$LIBRARY" ./runner ./app.so
	contains "$output" "the tool saw 10 sends"
	completed 'any(.mpi_calls[]; .name == "MPI_Send" and .count == 10 and .bytes == 8000)'
}

@test "MPI is counted under RTLD_DEEPBIND" {
	mpich_plugin parallel.so
	unharmed ./host binds-deeply ./parallel.so
	counted MPI_Send 3
}

@test "MPI is counted when it is called through dlsym, as by Julia" {
	need_mpi mpich
	unharmed ./host calls-mpi-by-handle
	counted MPI_Barrier 5
}

@test "MPI in a namespace of its own is said to be unrecorded" {
	compile libmpi.so.12 cc mpi_mock.c -shared -fPIC
	plugin first.so -fopenmp
	plugin parallel.so -L. -l:libmpi.so.12
	unharmed ./host opens-a-namespace ./first.so ./parallel.so
	completed 'warns("mpi_unrecorded") and .metrics.mpi_share.reason == "mpi_unrecorded"'
}

@test "MPI that is linked into the program is said to be unrecorded" {
	local flags=(-DWORLD=1 -DDOUBLE=2 '-DVERSION="Homegrown"')
	cc -c "${flags[@]}" -o mpi.o "$SOURCE/tests/programs/mpi_mock.c"
	cc -DPROGRAM -DDOUBLE=2 -rdynamic -o app "$SOURCE/tests/programs/mpi_mock.c" mpi.o
	dramtally run ./app
	completed 'warns("mpi_unrecorded") and .metrics.mpi_share.reason == "mpi_unrecorded"'
}

@test "a plugin that has called MPI is unloaded, and starts afresh" {
	mpich_plugin parallel.so
	unharmed ./host reloads-a-plugin ./parallel.so
	[[ $(grep -cxE 'send_three: 3|loaded: 0' ours.out) == 6 ]]
	counted MPI_Send 9
}

@test "a function has one address, which dladdr finds in its own library" {
	mpich_plugin parallel.so
	unharmed ./host asks-where-mpi-is ./parallel.so
	contains "$(<ours.out)" $'MPI_Send\n1 1'
	contains "$(<ours.out)" /libmpich.so.12
}

@test "a program that is built for gprof keeps its profile, and its plugins are seen" {
	compile host cc loader_habits.c -ldl -pthread -pg
	mpich_plugin parallel.so
	preloaded ./host binds-deeply ./parallel.so
	[[ -s gmon.out ]]
	counted MPI_Send 3
}

@test "a constructor's team may call another OpenMP library for the first time" {
	plugin libinner.so -fopenmp -Wl,-z,now
	plugin outer.so -fopenmp -DWHILE_LOADING -L. -linner -Wl,-z,now
	unharmed ./host opens-plugins ./outer.so
	[[ $(<ours.out) == $((4 * 500500)) ]]
	completed '([.regions[].count] | sort) == [1, 1, 3]'
}

@test "a child that was forked while the loader's lock was held can start a team" {
	plugin first.so -fopenmp
	unharmed ./host forks-under-the-lock ./first.so
	[[ $(<ours.out) == 5 ]]
	completed '.job.ranks == 2'
}
