#!/usr/bin/env bats
# Which processes get a record.

load ../lib/common
load ../lib/harm

setup() {
	enter_scratch
	compile process cc process_habits.c -fopenmp
}

programs() {
	dramtally report --by rank --format csv >ranks.csv
	(($(wc -l <ranks.csv) == $1 + 1)) || fail "not $1 processes: $(<ranks.csv)"
}

@test "a serial program is left alone, unless it is run through dramtally" {
	run -8 env LD_PRELOAD="$LIBRARY" ./process after serial
	[[ ! -e dramtally-out ]]
	run -8 dramtally run ./process after serial
	completed '.job.ranks == 1 and .metrics.cpu_seconds.value >= 0.1'
}

@test "behind a wrapper script only the program that works is recorded" {
	printf '#!/bin/bash\nls | sort >/dev/null\nsleep 0.1\nnice ./process after serial\ndate >/dev/null\n' >wrapper
	chmod +x wrapper
	dramtally run ./wrapper
	completed '.job.ranks == 1 and .metrics.cpu_seconds.value >= 0.1'
	programs 1
	contains "$(<ranks.csv)" process
}

@test "a short-lived utility is not recorded, but one of the system's that works is" {
	dramtally run ls
	is_silent find . -name '*.dump'
	dramtally run sh -c 'awk "BEGIN { for (i = 0; i < 2e7; i++) s += i }"; true'
	completed '.job.ranks == 1'
}

@test "DRAMTALLY_ALL records even a utility" {
	DRAMTALLY_ALL=1 LD_PRELOAD=$LIBRARY /bin/true
	completed '.job.ranks == 1'
}

@test "DRAMTALLY_DISABLE and DRAMTALLY_EXCLUDE record nothing" {
	run -3 preloaded env DRAMTALLY_DISABLE=1 ./process plain
	run -3 preloaded env DRAMTALLY_EXCLUDE=process ./process plain
	[[ ! -e dramtally-out ]]
}

@test "without counters the job runs, and bytes and FLOPs are unavailable with a reason" {
	compile no-pmu cc without_counters.c
	need_mpi
	compile endings "$MPICC" endings.c
	touch go
	run -0 --separate-stderr ./no-pmu dramtally run "$MPIRUN" -n 2 ./endings well
	[[ $output == finished ]]
	completed '.job.threads == 2 and ([.metrics | .dram_bytes, .flops, .arithmetic_intensity] |
		every(unavailable and .reason != null and .fix != null))'
}
