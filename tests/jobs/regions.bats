#!/usr/bin/env bats
# Marked regions, and the counts of regions of both kinds.

load ../lib/common
load ../lib/wrappers

# In a filter: region("name").
# shellcheck disable=SC2016
REGION='def region($name): .regions[] | select(.name == $name);'

nests() {
	run -0 env -u LD_PRELOAD ./app
	[[ $output == "done" && ! -e dramtally-out ]]
	preloaded ./app
	holds report.json "$REGION"'(.regions | length == 2 and every(.kind == "user"))
		and (region("inner") | .count == 3 and .seconds >= 0.06)
		and region("outer").count == 1
		and region("outer").seconds >= region("inner").seconds + 0.039
		and region("outer").seconds <= .job.elapsed_seconds
		and (warns("region.*") | not)'
	rm -r dramtally-out
}

@test "C marks regions with nothing to link, with and without PIE" {
	for flags in "-fPIE -pie" "-fno-PIE -no-pie"; do
		# shellcheck disable=SC2086
		compile app cc marked.c -pthread $flags
		nests
	done
}

@test "C++ marks regions" {
	need c++
	compile app c++ marked.c -pthread
	nests
}

@test "Fortran marks regions, with and without PIE" {
	need gfortran
	for flags in "-fPIE -pie" "-fno-PIE -no-pie"; do
		# shellcheck disable=SC2086
		gfortran -std=f2008 -Wall -Werror $flags -o app "$SOURCE/preload/lib/regions/dramtally.f90" \
			"$SOURCE/tests/programs/marked.f90"
		nests
	done
}

@test "the header is clean in strict C and C++" {
	need c++
	printf '#include <dramtally.h>\n#include <link.h>\nint main(void) { dramtally_begin("a"); return 0; }\n' >strict.c
	strict=(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wcast-qual -Werror -I"$SOURCE/preload/lib/regions")
	cc -std=c89 "${strict[@]}" strict.c
	c++ -std=c++11 -Wold-style-cast "${strict[@]}" -x c++ strict.c
}

@test "other languages find the functions by name" {
	need python3
	preloaded python3 -c 'import ctypes
for edge in "begin", "end": getattr(ctypes.CDLL(None), "dramtally_" + edge)(b"solve")'
	holds report.json '[.regions[] | [.name, .count]] == [["solve", 1]]'
}

@test "times are right where the kernel distrusts the processor's counter" {
	sources=/sys/devices/system/clocksource/clocksource0/available_clocksource
	[[ -e $sources ]] && unshare -rm true || skip "needs a mount namespace"
	compile app cc marked.c -pthread
	echo "hpet acpi_pm " >sources
	unshare -rm sh -c "mount --bind sources $sources && LD_PRELOAD='$LIBRARY' ./app"
	report
	holds report.json "$REGION"'region("outer").seconds >= 0.1
		and region("outer").seconds <= .job.elapsed_seconds'
}

@test "any thread may mark a region" {
	compile app cc marked.c -pthread
	preloaded ./app threads
	holds report.json '[.regions[] | [.name, .count]] == [["shared", 2000]]'
}

@test "regions may recur and overlap, and no time counts twice" {
	compile app cc marked.c -pthread
	preloaded ./app recursion
	holds report.json "$REGION"'region("recursive").count == 100
		and region("recursive").seconds <= .job.elapsed_seconds
		and region("overlapping").seconds >= 0.1
		and (warns("region.*") | not)'
}

@test "misuse is a warning in the report" {
	compile app cc marked.c -pthread
	run -0 preloaded ./app misuse
	[[ $output == "done" ]]
	diff - <(jq -r '.warnings[].code | select(startswith("region"))' report.json | sort -u) <<-END
		region_long_name
		region_no_name
		region_too_deep
		region_too_many
		region_unbalanced
	END
	holds report.json '.regions | length | between(100; 2048)'
	run -0 dramtally report --verbose
	contains "$output" 'never ?[2Jbegun'
	contains "$output" "'never ended'"
}

@test "regions get their own FLOPs, with those of the teams that they start" {
	need_feature VALGRIND
	compile app gcc marked.c -pthread -fopenmp
	dramtally simulate ./app flops
	report
	holds report.json "$REGION"'region("part").metrics.flops.value == 7000
		and region("share").metrics.flops.value == 4000000
		and (region("whole").metrics.flops.value | near(4010000; 0.0001))
		and (.regions[] | select(.kind == "openmp").metrics.flops.value | near(4000000; 0.0001))'
}
