#!/usr/bin/env bats
# One build of the library under every MPI and binding. For an MPI that is not the system's, set
# OTHER_MPI to its prefix: it then stands in for both.

load ../lib/common
load ../lib/reports
load ../lib/wrappers

use_mpi() {
	if [[ -n ${OTHER_MPI-} ]]; then
		MPICC=${OTHER_MPICC:-$OTHER_MPI/bin/mpicc} MPIFC=$OTHER_MPI/bin/mpif90
		MPIRUN=$OTHER_MPI/bin/mpirun
	else
		need_mpi "$1"
	fi
}

# Adds to each call its line in ./app, as objdump has it: gfortran gives some calls another than their own.
with_lines() {
	local name rest
	while read -r name rest; do
		echo "$name $rest $(objdump -dl app | awk -v call="<${name,,}(_f08(ts)?)?_?@plt>$" '
			/^\/.*:[0-9]+/ { place = $1; sub(/.*\//, "", place) } tolower($0) ~ call { print place }')"
	done
}

# binding MPI C|MPIF_H|USE_MPI|USE_MPI_F08
binding() {
	use_mpi "$1"
	if [[ $2 == C ]]; then
		compile app "$MPICC" mpi_bindings.c
	else
		need "$MPIFC" gfortran
		compile app "$MPIFC" mpi_bindings.F90 "-D$2" -fallow-argument-mismatch -w
	fi
	run -0 ranks 2 ./app
	contains "$output" "sum 2"
	diff <(calls_of_bindings) <(mpi_calls)
	holds report.json '.job | .state == "completed" and .ranks == 2 and .threads == 2'

	DRAMTALLY_FUNCTIONS=1 ranks 2 ./app
	diff <(calls_of_bindings) <(mpi_calls)
	grep -q '^#define HAVE_LIBDW' "$BUILD/config.h" || return 0
	dramtally report --by callsite --format json >sites.json
	diff <(calls_of_bindings | with_lines) \
		<(jq -r '.mpi_call_sites[] | "\(.name) \(.count) \(.bytes) \(.file):\(.line)"' sites.json | LC_ALL=C sort)
}

payloads() {
	use_mpi "$1"
	compile app "$MPICC" mpi_payloads.c -w
	ranks 3 ./app >printed
	grep ^MPI_ printed | LC_ALL=C sort >expected
	(($(wc -l <expected) >= 29))
	diff expected <(mpi_calls | LC_ALL=C join - <(cut -d' ' -f1 expected))
}

scene() {
	use_mpi "$1"
	compile app "$MPICC" mpi_scenes.c -pthread
	ranks "$2" ./app "$3" >printed
}

# mock LIBRARY TYPE_HANDLE [FLAG...]
mock() {
	compile "$1" cc mpi_mock.c -shared -fPIC "-DDOUBLE=$2" "${@:3}"
	cc -DPROGRAM "-DDOUBLE=$2" -o app "$SOURCE/tests/programs/mpi_mock.c" "$PWD/$1"
	run -0 preloaded ./app
	[[ $output == $'0\n0\n0' ]]
}

@test "Open MPI, C: exact calls and bytes" { binding openmpi C; }
@test "Open MPI, mpif.h: exact calls and bytes" { binding openmpi MPIF_H; }
@test "Open MPI, use mpi: exact calls and bytes" { binding openmpi USE_MPI; }
@test "Open MPI, use mpi_f08: exact calls and bytes" { binding openmpi USE_MPI_F08; }
@test "MPICH, C: exact calls and bytes" { binding mpich C; }
@test "MPICH, mpif.h: exact calls and bytes" { binding mpich MPIF_H; }
@test "MPICH, use mpi: exact calls and bytes" { binding mpich USE_MPI; }
@test "MPICH, use mpi_f08: exact calls and bytes" { binding mpich USE_MPI_F08; }

@test "Open MPI: the bytes of every kind of call" { payloads openmpi; }
@test "MPICH: the bytes of every kind of call" { payloads mpich; }

@test "no call is lost under MPI_THREAD_MULTIPLE" {
	scene openmpi 1 threads
	[[ $(mpi_calls) == "MPI_Sendrecv 40000 $((40000 * 12))" ]]
	holds report.json '.job.threads == 9'
}

@test "ranks that work for unequal times lose load balance" {
	scene openmpi 2 imbalance
	as_timed . load_balance communication_efficiency parallel_efficiency mpi_share
}

@test "ranks that work one after the other lose communication efficiency" {
	scene openmpi 2 one-by-one
	as_timed . load_balance communication_efficiency parallel_efficiency mpi_share
}

@test "a call that never returns is counted as far as it has got" {
	use_mpi mpich
	compile app "$MPICC" mpi_scenes.c -pthread
	LD_PRELOAD=$LIBRARY nice timeout 30 ./app hang 3>&- &
	await 20 report_holds '.mpi_calls[0] | .name == "MPI_Recv" and .seconds > 0.2'
	kill $!
	wait $! || true
	report
	holds report.json '.job.state == "incomplete" and .mpi_calls[0].count == 1'
}

@test "counting goes on after an error handler jumps out of a call" {
	scene openmpi 1 jump
	[[ $(mpi_calls) == $'MPI_Barrier 2 0\nMPI_Send 1 0' ]]
	as_timed . mpi_share
}

@test "counting goes on after an error handler throws" {
	use_mpi openmpi
	compile app "$MPICC" mpi_throws.cpp -lstdc++
	ranks 1 ./app
	[[ $(mpi_calls) == $'MPI_Barrier 3 0\nMPI_Send 3 0' ]]
}

@test "a datatype that is freed while a call uses it keeps its size for that call" {
	for mpi in openmpi mpich; do
		scene $mpi 1 freed-type
		contains "$(mpi_calls)" "MPI_Ssend 1 32"
	done
}

@test "a partitioned send may have more elements than an int holds" {
	use_mpi mpich
	compile app "$MPICC" mpi_scenes.c -pthread
	preloaded ./app huge-partitions
	contains "$(mpi_calls)" "MPI_Start 1 10000000000"
}

@test "on the way into MPI_Finalize we wait for nothing" {
	need strace
	mock libmpi.so.12 0x4c00080b -DWORLD=0x44000000 '-DVERSION="MPICH Version: 4"'
	strace -qq -o trace -E LD_PRELOAD="$LIBRARY" ./app || skip "needs ptrace"
	[[ $(grep -c ^getppid trace) == 2 ]]
	sed -n '/^getppid/,/^getppid/p' trace >between
	run -1 grep -vE '^(getp?pid|gettid|clock_gettime|rt_sigprocmask|sched_[gs]etscheduler|futex\(.*WAKE)' between
}

@test "the record is whole though MPI_Finalize never returns" {
	mock libmpi.so.12 0x4c00080b -DWORLD=0x44000000 '-DVERSION="MPICH Version: 4"'
	forget_runs
	FINALIZE_HANGS=1 DRAMTALLY_INTERVAL=60 LD_PRELOAD=$LIBRARY ./app 3>&- &
	await 20 report_holds '.job.state == "completed"'
	kill -KILL $!
	wait $! || true
	report
	[[ $(mpi_calls) == "MPI_Send 3 240" ]]
}

@test "sessions without MPI_Init are recorded" {
	use_mpi mpich
	compile app "$MPICC" mpi_scenes.c -pthread -DSESSIONS
	ranks 2 ./app
	contains "$(mpi_calls)" "MPI_Allreduce 4 32"
	holds report.json '.job | .state == "completed" and .ranks == 2'
}

@test "a spawned child is recorded with its parent's job" {
	use_mpi openmpi
	compile app "$MPICC" mpi_scenes.c -pthread
	OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo \
		timeout 60 dramtally run "$MPIRUN" -n 1 ./app spawn
	report
	diff - <(mpi_calls) <<-END
		MPI_Comm_disconnect 2 0
		MPI_Comm_spawn 1 0
		MPI_Recv 1 0
		MPI_Send 1 4
	END
	holds report.json '.job | .state == "completed" and .ranks == 2'
}

@test "two programs in one launch are one job" {
	use_mpi openmpi
	compile ocean "$MPICC" mpi_scenes.c -pthread
	cp ocean atmosphere
	ranks 1 ./ocean barrier : -n 1 env LD_PRELOAD="$LIBRARY" ./atmosphere barrier
	[[ $(mpi_calls) == "MPI_Barrier 2 0" ]]
	holds report.json '.job | .state == "completed" and .ranks == 2'
}

@test "a job in which only one rank is preloaded does not hang" {
	use_mpi openmpi
	compile app "$MPICC" mpi_scenes.c -pthread
	ranks 1 ./app barrier : -n 1 env -u LD_PRELOAD ./app barrier
	holds report.json '.job | .ranks == 1 and .ranks_expected == 2'
}

@test "an MPI that is loaded by dlopen is found" {
	compile host cc plugin_host.c -ldl
	for mpi in openmpi mpich; do
		use_mpi $mpi
		compile app.so "$MPICC" mpi_bindings.c -shared -fPIC
		ranks 2 ./host ./app.so
		diff <(calls_of_bindings) <(mpi_calls)
	done
}

@test "a function that the MPI lacks stays missing for those who ask" {
	use_mpi openmpi
	compile host cc plugin_host.c -ldl
	compile early.so "$MPICC" mpi_weak.c -shared -fPIC -Wl,-z,relro,-z,now
	compile late.so "$MPICC" mpi_weak.c -shared -fPIC -Wl,-z,norelro
	"$MPIRUN" -n 1 ./host ./early.so ./late.so >native
	grep -q "MPI_Barrier 1" native
	ranks 1 ./host ./early.so ./late.so >recorded
	diff native recorded
}

@test "another PMPI tool works before and after us" {
	use_mpi openmpi
	compile app "$MPICC" mpi_bindings.c
	compile tool.so "$MPICC" mpi_tool.c -shared -fPIC

	for order in "$LIBRARY:$PWD/tool.so" "$PWD/tool.so:$LIBRARY"; do
		PRELOAD=$order run -0 ranks 2 ./app
		contains "$output" "the tool saw 10 sends"
		diff <(calls_of_bindings) <(mpi_calls)
	done
}

@test "the standard ABI is known by its library's name" {
	mock libmpi_abi.so.1 0x214 -DWORLD=0x101 '-DVERSION="MPICH Version: 5.0.0"'
	[[ $(mpi_calls) == "MPI_Send 3 240" ]]
}

@test "MPICH's relatives get MPICH's handles" {
	for version in "Intel(R) MPI Library 2021.9" "MPI VERSION : CRAY MPICH version 8" "MVAPICH2 Version: 2.3"; do
		mock libmpi.so.12 0x4c00080b -DWORLD=0x44000000 "-DVERSION=\"$version\""
		[[ $(mpi_calls) == "MPI_Send 3 240" ]]
	done
}

@test "an unknown MPI gets counts, and none of its handles is touched" {
	mock libmpi.so.9 1 '-DWORLD=7' '-DVERSION="Homegrown MPI"' -DTOUCHABLE=0
	[[ $(mpi_calls) == "MPI_Send 3 null" ]]
}

@test "a serial stub, with no PMPI layer, gets counts" {
	mock libmpi_stubs.so 1
	[[ $(mpi_calls) == "MPI_Send 3 null" ]]
}

@test "an MPI_Abort that returns, as MPICH 5's does, leaves the job incomplete though it goes on to finalize" {
	mock libmpi.so.12 0x4c00080b -DWORLD=0x44000000 '-DVERSION="MPICH Version: 5.0.2"'
	holds report.json '.job.state == "completed"'
	preloaded ./app abort
	holds report.json '.job.state == "incomplete" and any(.warnings[]; .message | test("called MPI_Abort"))'
}

@test "each call site has its own count and size, and beyond 768 of them only the totals do" {
	use_mpi mpich
	need_feature LIBDW
	need_python jsonschema
	compile app "$MPICC" mpi_sites.c -w
	DRAMTALLY_FUNCTIONS=1 ranks 1 ./app
	[[ $(mpi_calls) == "MPI_Sendrecv $((300 + 20 + 2000)) $((300 * 8 + 20 * 4096 + 2000))" ]]
	dramtally report --by callsite --format json >report.json
	holds report.json '[.mpi_call_sites[] | [.function, .count, .mean_message_bytes]] | sort
		== [["crowd", 2 * (768 - 2), 1], ["field", 20, 4096], ["halo", 300, 8]]'
	"$PYTHON" -m jsonschema -i report.json "$SOURCE/post/output/report.schema.json"

	ranks 1 ./app
	contains "$(dramtally report --by callsite)" "No MPI call was recorded with its site"
}
