#!/usr/bin/env bats
# The README's first command.

load ../lib/common

@test "./quickstart ends with the example's bandwidth and intensity, a verdict and a page" {
	[[ $BUILD == "$SOURCE/build" ]] || skip "needs the build in ./build"
	need_mpi
	need_feature VALGRIND
	run -0 "$SOURCE/quickstart"
	[[ $output =~ Bandwidth\ +[0-9.]+\ [GM]B/s && $output =~ Intensity\ +[0-9.]+\ FLOP/byte ]]
	[[ $output =~ $'\n'(Bound\ by|No\ verdict) ]]
	contains "${lines[-1]}" "dramtally run"
	[[ -s $BUILD/example/report.html ]]
	# The example's comment works out 5 FLOPs for 24 bytes, which holds only beyond the cache.
	dramtally report --format json "$BUILD/example/dramtally-out" >report.json
	holds report.json '.metrics.arithmetic_intensity
		| if .quality == "simulated" then .value | near(5 / 24; 0.02) else counted end'
	holds report.json '(.metrics.dram_bytes | counted) or (.verdict.kind | test("^(memory|compute|communication|imbalance|serial|none)$"))'
}
