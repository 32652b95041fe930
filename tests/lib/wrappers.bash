# For the tests of the MPI, OpenMP and region wrappers. Load it after common.

export OMP_WAIT_POLICY=passive KMP_BLOCKTIME=0

# Writes report.json, of the newest job.
report() {
	dramtally report --format json >report.json
}

# A run that recorded nothing must not be judged by the report of the run before it.
forget_runs() {
	rm -rf dramtally-out report.json
}

# preloaded COMMAND...: runs it with the library alone, and makes the report.
preloaded() {
	forget_runs
	timeout 60 env LD_PRELOAD="$LIBRARY${LD_PRELOAD:+:$LD_PRELOAD}" "$@" && report
}

# ranks N COMMAND...: the same under $MPIRUN. PRELOAD replaces the library.
ranks() {
	forget_runs
	timeout 60 "$MPIRUN" -n "$1" env LD_PRELOAD="${PRELOAD:-$LIBRARY}" "${@:2}" && report
}

# as_timed ROW METRIC...: each of these shares, in that row of the report, is the one that follows
# from the times that the program took itself and left in ./printed. The program cannot time the
# window's edges, which a busy machine stretches, so the tolerance grows by their share.
as_timed() {
	local expected metric tolerance
	expected=$(grep '^{' printed | jq -cs -f "$SOURCE/tests/lib/textbook.jq") || return
	tolerance=$(jq "0.03 + ([1 - $expected.seconds / .job.elapsed_seconds, 0] | max)" report.json)
	for metric in "${@:2}"; do
		holds report.json "$1 | .metrics.$metric.value | within($expected.$metric; $tolerance)" || return
	done
}

# Prints the report's MPI calls as "NAME COUNT BYTES".
mpi_calls() {
	jq -r '.mpi_calls[] | "\(.name) \(.count) \(.bytes)"' report.json | LC_ALL=C sort
}

# What tests/programs/mpi_bindings.* do, on two ranks.
calls_of_bindings() {
	cat <<-END
		MPI_Allreduce 2 $((2 * 7 * 8))
		MPI_Barrier 2 0
		MPI_Bcast 2 $((25 * 4))
		MPI_File_close 2 0
		MPI_File_open 2 0
		MPI_File_write_at_all 2 $((2 * 25 * 4))
		MPI_Irecv 6 0
		MPI_Isend 6 $((6 * 50 * 8))
		MPI_Recv 10 0
		MPI_Send 10 $((10 * 100 * 8))
		MPI_Waitall 6 0
	END
}

# report_holds FILTER: makes the report of a job that still runs, for await.
report_holds() {
	report 2>/dev/null && holds report.json "$1" 2>/dev/null
}
