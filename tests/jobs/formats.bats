#!/usr/bin/env bats
# The outputs for programs. tests/lib/known_job.c works out the figures.

load ../lib/common
load ../lib/reports

agree() {
	need_python jsonschema
	SCHEMA=$SOURCE/post/output/report.schema.json "$PYTHON" "$SOURCE/tests/lib/agreement.py" \
		dramtally report "$@"
}

@test "the JSON has the figures worked out on paper" {
	report usual --format json "${ROOFS[@]}" >usual.json
	holds usual.json '.schema == 1 and (.job | .id == "101" and .state == "completed"
		and .elapsed_seconds == 60 and [.nodes, .ranks, .ranks_expected, .threads] == [2, 4, 4, 32])'
	holds usual.json '.metrics | .dram_read_bytes.value == 14400e9 and .dram_write_bytes.value == 6200e9
		and .flops.value == 2240e9 and (.arithmetic_intensity.value | near(2240 / 20600; 1e-9))'
	holds usual.json '[.sockets[] | [.host, .socket, .metrics.dram_bytes.value]][3] == ["node002", 1, 5150e9]'
	holds usual.json '.mpi_calls[0] | [.name, .count, .bytes] == ["MPI_Allreduce", 4000, 32000]'
	holds usual.json '.events[0] | [.name, .count] == ["LLC_MISSES", 1920000]'
	holds usual.json '.verdict.kind == "memory" and (.roofs.bandwidth_share.value | near(20600 / 60 / 440; 1e-9))'
	holds usual.json '[.timeline[] | .seconds * .dram_bytes_per_second] | add | near(20600e9; 1e-6)'
}

@test "rows for ranks, threads and channels come only on request" {
	report usual --format json >usual.json
	holds usual.json 'has("sockets") and (has("ranks") or has("threads") or has("channels") | not)'
	report usual --format json --by thread >threads.json
	holds threads.json '(.threads | length == 32) and .threads[31].events.LLC_MISSES.value == 60000'
}

@test "all formats agree on a job with counters, and its JSON is valid" {
	make_up usual
	agree "$JOBS/usual" "${ROOFS[@]}"
}

@test "all formats agree on killed, blind, simulated and hostile jobs" {
	for kind in killed blind simulated hostile; do
		make_up $kind
		agree "$JOBS/$kind"
	done
}

@test "all formats agree on a real run" {
	dramtally run --functions -- awk 'BEGIN { for (i = 0; i < 5e6; i++) sum += i }' 2>/dev/null
	agree
}

@test "the schema rejects a missing figure that is given as 0" {
	need_python jsonschema
	report blind --format json | jq '.metrics.flops.value = 0' >wrong.json
	run -1 "$PYTHON" -m jsonschema -i wrong.json "$SOURCE/post/output/report.schema.json"
	contains "$output" "0 is not of type 'null'"
}

@test "a spreadsheet gets a name that is a formula as text" {
	run -0 report hostile --format csv --by region
	[[ ${lines[1]} == "\"'=$HOSTILE\"\""* ]]
}

@test "the line is short and plain, and leaves out what is missing" {
	run -0 report usual --format line "${ROOFS[@]}"
	[[ $output == "dramtally=1 job=101 state=completed nodes=2 ranks=4 seconds=60 GB=20600 GB/s=343.3 GFLOP=2240 GFLOP/s=37.33 FLOP/byte=0.1087 efficiency=0.955 bytes=measured flops=measured verdict=memory" ]]
	run -0 report blind --format line
	lacks "$output" GB
	contains "$output" "bytes=unavailable"
	run -0 report killed --format line
	contains "$output" "bytes=measured,partial"
}

@test "Prometheus gets no series for what was not measured" {
	run -0 report usual --format prometheus
	contains "$output" 'dramtally_job_dram_bytes{jobid="101",quality="measured"} 20600000000000'
	contains "$output" 'dramtally_socket_dram_read_bytes{jobid="101",host="node002",socket="1",quality="measured"} 3600000000000'
	run -0 report blind --format prometheus
	contains "$output" dramtally_job_elapsed_seconds
	lacks "$output" _dram_
	lacks "$output" flops
}

@test "-o picks the format, and replaces the file in one step" {
	mkdir collector
	echo old >collector/job.prom
	chmod 640 collector/job.prom
	exec 5<collector/job.prom
	report usual -o collector/job.prom
	[[ $(cat <&5) == old ]]
	grep -q '^dramtally_job_flops' collector/job.prom
	[[ $(ls -A collector) == job.prom && $(stat -c %a collector/job.prom) == 640 ]]
	(umask 022 && report usual -o new.json)
	[[ $(stat -c %a new.json) == 644 ]]
	holds new.json '.schema == 1'
}

@test "a write that fails leaves the old file" {
	make_up usual
	mkdir out
	echo old >out/report.html
	run -1 bash -c "trap '' XFSZ; ulimit -f 4; dramtally report '$JOBS/usual' -o out/report.html"
	[[ $(ls -A out) == report.html && $(<out/report.html) == old ]]
}
