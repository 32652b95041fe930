#!/usr/bin/env bats
# Counters around a part of a program: marked regions and OpenMP regions.

load guest

guest_scenes() {
	plug
	scene openmp env LD_PRELOAD="$LIBRARY" work spin 2

	rates off
	room_for_all
	scene marked env DRAMTALLY_EVENTS=BR_INST_RETIRED:ALL_BRANCHES LD_PRELOAD="$LIBRARY" marked
}

setup_file() {
	guest_program marked cc marked.c
	boot skylake-sp guest_scenes
}

# region NAME FILTER
region() {
	holds report.json ".regions[] | select(.name == \"$1\") | $2"
}

@test "amounts fed inside a marked region of under a millisecond come back exact" {
	after marked
	# The quickest of 20 rounds, in microseconds: a busy host cannot hold up all of them.
	(($(<stdout) < 1000))
	region kernel '.count == 20'
	region kernel '.metrics.flops | .value == 20 * 4 * 31251 and .quality == "measured"'
	region kernel '.metrics.socket_dram_read_bytes.value == 20 * 1013 * 6 * 64'
	region kernel '.metrics.socket_dram_write_bytes.value == 20 * 509 * 6 * 64'
	region kernel '.events["BR_INST_RETIRED:ALL_BRANCHES"].value == 20 * 41'
}

@test "a region includes those inside it, and its bytes are labelled as the whole socket's" {
	after marked
	region outer '.metrics.flops.value == 20 * (4 * 31251 + 5)'
	region outer '.metrics.socket_dram_bytes | .value == 20 * (1013 + 509) * 6 * 64 and (.source | test("socket"))'
}

@test "a long OpenMP region has its threads' FLOPs, and bytes estimated from their fills" {
	after openmp
	holds report.json ".regions[0] | .kind == \"openmp\"
		and (.metrics.flops.value | near(732 * $(worked_microseconds); 0.02))
		and (.metrics.dram_bytes | .quality == \"estimated\" and (.value | near(12 * 64 * $(worked_microseconds); 0.02)))"
}
