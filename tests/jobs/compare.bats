#!/usr/bin/env bats
# Beside the usual job, the slower one runs 10% longer at the same rates; the leaner moves half.

load ../lib/common
load ../lib/reports

compare() {
	make_up "$1" "$2"
	dramtally compare "$JOBS/$1" "$JOBS/$2" "${@:3}"
}

@test "it shows what changed, for the job and its regions" {
	run -0 compare usual leaner
	fits_the_width "$output"
	grep -Ex 'DRAM traffic +20.6 TB +10.3 TB +-50.0% +measured' <<<"$output"
	grep -Ex 'FLOP/byte +0.109 +0.217 +\+100% +measured' <<<"$output"
	lacks "$output" Note
	run -0 compare usual slower
	grep -Ex 'Elapsed time +60.0 s +66.0 s +\+10.0% +measured' <<<"$output"
	grep -A1 -x solve <<<"$output" | grep -E 'Time +30.0 s +33.0 s +\+10.0%'
}

@test "a tenfold rise or more is shown as a factor" {
	run -0 compare usual killed
	grep -Ex 'Elapsed time +60.0 s +10 min 00 s +x10.0 +measured' <<<"$output"
}

@test "a run is a path, a job or a step" {
	make_up usual steps
	mkdir dramtally-out
	cp -r "$JOBS"/usual/* "$JOBS"/steps/* dramtally-out
	dramtally compare 101 110 --format json >job.json
	holds job.json '.changes[] | select(.name == "dram_bytes" and .scope == "job") | .relative_change == 1'
	dramtally compare 101 110.1 --format json >step.json
	holds step.json '.b.id == "110.1" and every(.changes[] | select(.name == "dram_bytes" and .scope == "job");
		[.a.value, .b.value] == [20600e9, 20600e9])'
	run -1 dramtally compare 101 999
	contains "$output" 999
}

@test "it notes differences in ranks, machine and quality" {
	run -0 compare usual single
	contains "$output" "differ in ranks: 4 in A, 1 in B"
	compare usual hostile --format json >machine.json
	holds machine.json '[.notes[].code] == ["machine"]'
	run -0 compare usual blind
	grep -Ex 'DRAM traffic +20.6 TB +- +- +measured' <<<"$output"
	contains "$output" "the quality of their bytes"
}

@test "a figure that one whole run lacks is shown for the job, and not again for each place" {
	run -0 compare usual usual
	(($(grep -c '^ *FLOPs ' <<<"$output") == 2))
	run -0 compare usual blind
	(($(grep -c '^ *FLOPs ' <<<"$output") == 1))
	grep -A1 -x solve <<<"$output" | grep -E 'Time +30.0 s'
}

@test "a region that one run lacks is listed once, with nothing on that side" {
	compare usual hostile --format json >regions.json
	holds regions.json '[.changes[] | select(.name == "seconds") | [.a.value, .b.value]] == [[30, null], [null, 30]]'
	run -0 compare usual slower --format csv
	[[ $(grep -c '^region,solve,seconds,30,33,0.1,' <<<"$output") == 1 ]]
}

@test "functions are compared by name" {
	run -0 compare profiled-simulated profiled-simulated
	grep -A1 -Fx solver+0x1000 <<<"$output" | grep -E 'DRAM traffic +6.40 TB +6.40 TB +0% +simulated'
}

@test "--fail-above fails above its limit, and not at it" {
	run -1 compare usual slower --fail-above 9.9%
	grep -E '^FAILED +elapsed_seconds rose by 10%' <<<"$output"
	run -0 compare usual slower --fail-above 10
	run -0 compare slower usual --fail-above 0
}

@test "a limit that names its metric knows which way is worse" {
	run -1 compare leaner usual --fail-above dram_bytes=50%
	run -0 compare usual leaner --fail-above dram_bytes=5%
	run -1 compare leaner usual --fail-above arithmetic_intensity=49%
	run -0 compare usual leaner --fail-above ARITHMETIC_INTENSITY=5%
	run -0 compare leaner usual --fail-above dram_bytes=100% --fail-above 1%
}

@test "a gate that cannot judge does not pass" {
	run -1 compare blind blind --fail-above flops=5%
	contains "$output" "unavailable in both"
	run -1 compare usual simulated --fail-above 1000%
	run -1 compare usual killed --fail-above 100000%
	contains "$output" "run B is incomplete"
}

@test "a general limit makes do with what both runs have" {
	compare blind blind --fail-above 5% --format json >blind.json
	holds blind.json '[.gates[].outcome] == ["passed", "skipped", "skipped"] and .failed == false'
	compare simulated simulated --fail-above 0% --format json >simulated.json
	holds simulated.json '[.gates[].outcome] == ["skipped", "passed", "passed"]'
}

@test "a bad limit is bad usage" {
	for limit in five -1 5x nan flops= =5; do
		run -2 dramtally compare a b --fail-above="$limit"
	done
	run -2 dramtally compare a b --fail-above dram_byte=5
	contains "$output" dram_bytes
}

@test "several runs of a side are repeats, by which a change is told from noise" {
	make_up usual slower leaner
	dramtally compare "$JOBS"/{usual,leaner} vs "$JOBS"/{slower,usual} --format json >repeats.json
	holds repeats.json '.changes[0] | .a.value == 60 and .b.value == 63 and .verdict == "noise"'
	run -0 dramtally compare "$JOBS"/{usual,leaner} VS "$JOBS"/{slower,usual} --fail-above elapsed_seconds=1%
	contains "$output" "within the noise"
	contains "$output" "No time has changed by more than its noise."
	fits_the_width "$output"
	run -1 dramtally compare "$JOBS"/{usual,leaner} vs "$JOBS"/slower --fail-above elapsed_seconds=1%
	grep -Ex 'Slower +region solve, from 30.0 s to 33.0 s' <<<"$output"

	mkdir both
	cp -r "$JOBS"/{usual,leaner}/* both
	dramtally compare --all both "$JOBS"/slower --format json >all.json
	holds all.json '(.a.runs | length == 2) and .changes[0].verdict == "real"'
	dramtally compare both "$JOBS"/slower --format json >newest.json
	holds newest.json '(.a.runs | length == 1) and .changes[0].verdict == null'
}

@test "sides that are not clear, and a run that is named twice, are refused" {
	run -2 dramtally compare a b c
	contains "$output" "write 'vs'"
	make_up usual
	run -1 dramtally compare "$JOBS"/{usual,usual} vs "$JOBS"/usual
	contains "$output" "named twice"
}
