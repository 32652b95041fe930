#!/usr/bin/env bats
# Real programs get the verdict that they were built for.
# Judges shares of time: see tests/run.

load ../lib/common

# The portable kernels use the instructions that the compiler gives our programs.
setup_file() {
	dramtally calibrate --kernels portable --seconds 1 -o "$BATS_FILE_TMPDIR/roofs.json" || true
}

# Others may take a part of our core, so its roofs are cut to the part that the program had.
report_on_one_core() {
	local part roofs
	need_feature VALGRIND
	compile bound cc bound.c -fopenmp
	dramtally run ./bound "$1" 2>/dev/null
	dramtally simulate --cache 8M ./bound "$1" 2>/dev/null
	part=$(dramtally report --format json | jq '.metrics.cpu_seconds.value / .job.elapsed_seconds')
	roofs=$(jq ".points[] |= with_entries(if .key == \"cores\" then . else .value *= $part end)" \
		"$BATS_FILE_TMPDIR/roofs.json")
	echo "$roofs" >roofs.json
	dramtally report --format json --roofs roofs.json >report.json
	jq .verdict report.json
}

@test "a sweep over a large array is bound by memory" {
	report_on_one_core memory
	holds report.json '.verdict.kind == "memory" and (.verdict.advice | length) <= 3'
	holds report.json '.verdict.quality != "simulated" or (.verdict.sentence | test("simulated"))'
}

@test "arithmetic in registers is bound by compute" {
	report_on_one_core compute
	holds report.json '.verdict.kind == "compute"'
}

@test "ranks that only pass messages are bound by communication" {
	need_mpi
	compile bound "$MPICC" bound.c -DUSE_MPI
	run -0 dramtally run "$MPIRUN" -n 2 ./bound communication
	contains "$output" "Bound by communication"
	contains "$output" MPI_Bcast
}

@test "a rank that waits for another is bound by imbalance" {
	need_mpi
	compile bound "$MPICC" bound.c -DUSE_MPI
	run -0 dramtally run "$MPIRUN" -n 2 ./bound imbalance
	contains "$output" "Bound by imbalance"
}

@test "threads that wait for another are bound by imbalance" {
	compile bound cc bound.c -fopenmp
	run -0 dramtally run ./bound imbalance
	contains "$output" "Bound by imbalance"
	contains "$output" "schedule(dynamic)"
}

@test "a long stretch outside parallel regions is bound by serial code" {
	compile bound cc bound.c -fopenmp
	run -0 dramtally run ./bound serial
	contains "$output" "Bound by serial code"
}

@test "the manual has the thresholds that the code has" {
	awk '/^#define [A-Z_]+ +0\./ { printf "%s %.0f%%\n", $2, 100 * $3 }' \
		"$SOURCE/post/analysis/verdict/evidence.h" >code
	awk -F ' *[|`]+ *' '/^\| `[A-Z_]+` \|/ { print $3, $5 }' "$SOURCE/docs/user/verdict.md" >manual
	[[ -s code ]]
	diff code manual
}
