#!/usr/bin/env bats
# The README's first command.

load ../lib/common

@test "./quickstart ends with the example's figures, a finding, its mending and a page" {
	[[ $BUILD == "$SOURCE/build" ]] || skip "needs the build in ./build"
	need_mpi
	need_feature ZYDIS
	run -0 "$SOURCE/quickstart"
	[[ $output =~ Bandwidth\ +[0-9.]+\ [GM]B/s && $output =~ Intensity\ +[0-9.]+\ FLOP/byte ]]
	[[ $output =~ $'\n'(Bound\ by|No\ verdict) ]]
	grep -E '^Gone +needless_copies in advance' <<<"$output"
	[[ $(grep '^After .* sweeps' <<<"$output" | sort -u | wc -l) == 1 ]]
	contains "${lines[-1]}" "dramtally run"
	[[ -s $BUILD/example/report.html ]]
	# The example's comment works out 5 FLOPs for 24 bytes, which holds only beyond the cache.
	dramtally report --format json "$BUILD/example/dramtally-out" >report.json
	holds report.json '.functions[] | select(.name == "sweep") | .metrics.arithmetic_intensity
		| .quality != "simulated" or (.value | near(5 / 24; 0.02))'
	holds report.json '.metrics.arithmetic_intensity.value | above(0)'
}
