#!/usr/bin/env bats
# A job that ends badly still has a report, which says so.

load ../lib/common
load ../lib/harm

# ends_badly MPI HOW WARNING: the last of two ranks does so, once the dump shows half a second.
ends_badly() {
	local native=0 ours=0
	need_mpi "$1"
	compile endings "$MPICC" endings.c
	timeout 60 "$MPIRUN" -n 2 env LD_PRELOAD="$LIBRARY" ./endings "$2" >ours.out 2>&1 &
	await 30 has_run_for 0.5
	touch go
	wait $! || ours=$?
	timeout 60 "$MPIRUN" -n 2 env -u LD_PRELOAD ./endings "$2" >native.out 2>&1 || native=$?
	# Which rank's status MPICH passes on varies from run to run.
	((ours != 0 && ours != 124)) || fail "the exit status is $ours"
	[[ $ours == "$native" || $1 == mpich ]] || fail "the exit status is $ours, not $native"
	reported '.job | .state == "incomplete" and .ranks == 2 and .elapsed_seconds >= 0.5'
	holds report.json '.mpi_calls[] | select(.name == "MPI_Barrier") | .count >= 2'
	holds report.json "any(.warnings[]; .message | test(\"$3\"))"
}

@test "MPI_Abort" {
	ends_badly openmpi abort "Rank 1 called MPI_Abort"
}

@test "MPI_Abort under MPICH, which runs destructors" {
	ends_badly mpich abort "Rank 1 called MPI_Abort"
}

@test "exit without MPI_Finalize" {
	ends_badly openmpi exit "Rank 1 exited without MPI_Finalize"
}

@test "a rank crashes" {
	ends_badly openmpi crash "Ranks 0.1 did not finish"
}

@test "a rank gets SIGKILL" {
	ends_badly openmpi kill "Ranks 0.1 did not finish"
}

@test "a crash without MPI keeps its signal" {
	local status=0
	compile process cc process_habits.c -fopenmp
	LD_PRELOAD=$LIBRARY ./process crashes &
	await 30 has_run_for 0.2
	touch go
	wait $! || status=$?
	((status == 128 + 11))
	reported '.job.state == "incomplete"'
}

@test "a running job has a report, and SIGKILL takes nothing from it" {
	compile process cc process_habits.c -fopenmp
	LD_PRELOAD=$LIBRARY ./process waits &
	await 30 has_run_for 1
	kill -KILL $!
	wait $! || true
	reported '.job.state == "incomplete" and .job.elapsed_seconds >= 1'
	run -0 dramtally report
	contains "$output" incomplete
}
