#!/usr/bin/env bats
# Real programs get the verdict that they were built for, from the figures of the whole job alone.
# findings.bats has the runs with samples.

load ../lib/common

# Sets "bandwidth" and "flop_rate" to the program's own. The roofs are made from those, because a
# calibration would hold only for as long as the machine's other work stayed the same.
run_both_ways() {
	need_feature VALGRIND
	compile bound cc bound.c -fopenmp
	dramtally run --no-functions ./bound "$1" rates 2>/dev/null
	read -r bandwidth flop_rate <rates
	dramtally simulate --cache 8M ./bound "$1" rates 2>/dev/null
}

# verdict_is KIND MEMORY-ROOF COMPUTE-ROOF: each roof is a sum for jq.
verdict_is() {
	dramtally report --format json --roof-bandwidth "$(jq -n "$2")" --roof-flops "$(jq -n "$3")" >report.json
	holds report.json ".verdict.kind == \"$1\"" || fail "$(jq .verdict report.json)"
}

@test "a sweep over a large array is bound by memory, unless the roof is far above it" {
	run_both_ways memory
	verdict_is memory "$bandwidth" "100 * $flop_rate"
	holds report.json '.verdict | (.advice | length | between(1; 3))
		and (.quality | IN("measured", "scaled", "estimated", "simulated"))
		and (.quality == "simulated") == (.sentence | test("simulated"))'
	verdict_is none "10 * $bandwidth" "100 * $flop_rate"
}

@test "arithmetic in registers is bound by compute, unless the roof is far above it" {
	run_both_ways compute
	verdict_is compute 10 "$flop_rate"
	verdict_is none 10 "1000 * $flop_rate"
}

@test "ranks that only pass messages are bound by communication" {
	need_mpi
	compile bound "$MPICC" bound.c -DUSE_MPI
	run -0 dramtally run --no-functions "$MPIRUN" -n 2 ./bound communication
	contains "$output" "Bound by communication"
	contains "$output" MPI_Bcast
}

@test "a rank that waits for another is bound by imbalance" {
	need_mpi
	compile bound "$MPICC" bound.c -DUSE_MPI
	run -0 dramtally run --no-functions "$MPIRUN" -n 2 ./bound imbalance
	contains "$output" "Bound by imbalance"
}

@test "threads that wait for another are bound by imbalance" {
	compile bound cc bound.c -fopenmp
	run -0 dramtally run --no-functions ./bound imbalance
	contains "$output" "Bound by imbalance"
	contains "$output" "schedule(dynamic"
}

@test "a long stretch outside parallel regions is bound by serial code" {
	compile bound cc bound.c -fopenmp
	run -0 dramtally run --no-functions ./bound serial
	contains "$output" "Bound by serial code"
}

@test "the manual has the thresholds that the code has" {
	awk '/^#define [A-Z_]+ +0\./ { printf "%s %.0f%%\n", $2, 100 * $3 }' \
		"$SOURCE/post/analysis/verdict/evidence.h" >code
	awk -F ' *[|`]+ *' '/^\| `[A-Z_]+` \|/ { print $3, $5 }' "$SOURCE/docs/user/verdict.md" >manual
	[[ -s code ]]
	diff code manual
}
