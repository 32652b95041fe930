#!/usr/bin/env bats
# Each processor's bytes and FLOPs against the rates in its description, which has the traps that have
# misled other tools. A guest has one model of CPU, so each test boots its own.
# shellcheck disable=SC2016 # jq expands these

load guest

# guest_scenes MACHINE EVENTS [MORE]: MORE is a function with further scenes for this machine.
guest_scenes() {
	plug '!(uncore_hbm)'
	measure "$1"
	scene "$1-events" env DRAMTALLY_EVENTS="$2" LD_PRELOAD="$LIBRARY" work spin 1
	${3-}
}

# [MORE=FUNCTION] run_on MACHINE EVENT...
run_on() {
	boot "$1" guest_scenes "$1" "${*:2}" "${MORE-}"
	after "$1"
}

counts_nothing() {
	local name
	for name; do
		holds report.json "[.events[] | select(.name == \"$name\") | .count] == [0]"
	done
}

# counts_reads SOCKETS READS ALL: UNC_M_CAS_COUNT:RD has READS of ALL lines that each socket moved.
counts_reads() {
	holds report.json "(.sockets | length) == $1 and every(.sockets[];
		(.metrics.dram_bytes.value / 64 * $2 / $3) as \$known
		| .events[\"UNC_M_CAS_COUNT:RD\"].value | near(\$known; 0.02))"
}

# Plausible, and wrong on every processor here.
NO_FLOPS=cpu/event=0xc8,umask=0x01/

@test "Haswell-EP: channels with a gap in their numbers, and no FLOP event" {
	run_on haswell-ep UNC_M_CAS_COUNT:RD uncore_imc/event=0x05,umask=0xcf/
	has_traffic 2 100 42
	is dram_bytes measured
	is flops unavailable no_event
	counts_at cycles 2000
	after haswell-ep-events
	has_traffic 2 100 42
	counts_reads 2 100 142
	counts_nothing uncore_imc/event=0x05,umask=0xcf/
}

@test "Knights Landing in flat mode: DDR and MCDRAM add up, and FLOPs are an estimate" {
	run_on knights-landing UNC_M_CAS_COUNT:RD uncore_imc/event=0x04,umask=0x03/
	has_traffic 1 '(150 + 484)' '(63 + 216)'
	holds report.json '.metrics | .hbm_bytes.value / .ddr_bytes.value | near(700 / 213; 0.02)'
	is dram_bytes estimated
	counts_at flops '(100 + 8 * 50)'
	is flops estimated
	after knights-landing-events
	counts_reads 1 150 913
	counts_nothing uncore_imc/event=0x04,umask=0x03/
}

@test "Skylake-SP: FLOPs of both precisions on four counters" {
	run_on skylake-sp UNC_M_CAS_COUNT:RD uncore_imc/event=0x05,umask=0xcf/ $NO_FLOPS
	has_traffic 2 150 63
	is dram_bytes measured
	counts_at flops 732
	after skylake-sp-events
	has_traffic 2 150 63
	counts_reads 2 150 213
	counts_nothing uncore_imc/event=0x05,umask=0xcf/ $NO_FLOPS
}

@test "Ice Lake: wrong aliases, idle channels, and free-running PMUs that see the traffic again" {
	run_on ice-lake UNC_M_CAS_COUNT:RD uncore_imc/cas_count_write/ $NO_FLOPS
	has_traffic 2 216 92
	is dram_bytes measured
	counts_at flops 732
	is flops measured
	holds report.json 'warns("lopsided_channels") | not'
	after ice-lake-events
	has_traffic 2 216 92
	counts_reads 2 216 308
	counts_nothing uncore_imc/cas_count_write/ $NO_FLOPS
}

guest_xeon_max() {
	plug
	measure flat
	mount -t tmpfs none /sys/devices/system/node/node0
	mkdir /sys/devices/system/node/node0/memory_side_cache
	measure cache
}

# intensity_and_timeline_follow: they rest on the same bytes as the total.
intensity_and_timeline_follow() {
	holds report.json '.metrics | (.flops.value / .dram_bytes.value) as $known
		| .arithmetic_intensity.value | near($known; 1e-6)'
	holds report.json '.metrics.dram_bytes_per_second.value as $mean
		| [.timeline[].dram_bytes_per_second] | max | above($mean / 2)'
}

@test "Sapphire Rapids: no aliases, and free-running PMUs that count cycles; HBM in both modes" {
	MORE=guest_xeon_max run_on sapphire-rapids UNC_M_CAS_COUNT:RD uncore_imc/event=0x04,umask=0x0f/ $NO_FLOPS
	has_traffic 2 216 92
	is dram_bytes measured
	counts_at flops 732
	after sapphire-rapids-events
	has_traffic 2 216 92
	counts_reads 2 216 308
	counts_nothing uncore_imc/event=0x04,umask=0x0f/ $NO_FLOPS

	after flat
	has_traffic 2 '(216 + 4240 / 2)' '(92 + 2160 / 2)'
	is dram_bytes estimated
	intensity_and_timeline_follow
	after cache
	has_traffic 2 '(4240 / 2)' '(2160 / 2 - 216)'
	intensity_and_timeline_follow
}

@test "Granite Rapids: two sub-channels, of which the aliases see one" {
	run_on granite-rapids UNC_M_CAS_COUNT:RD uncore_imc/event=0x04,umask=0x0f/ $NO_FLOPS
	has_traffic 2 408 186
	is dram_bytes measured
	counts_at flops 732
	after granite-rapids-events
	has_traffic 2 408 186
	counts_reads 2 408 594
	counts_nothing uncore_imc/event=0x04,umask=0x0f/ $NO_FLOPS
}

@test "Zen 3: eight channels on four counters, and FLOPs on a pair" {
	run_on zen3 amd_df/event=0x1f,umask=0xfe/ $NO_FLOPS
	has_traffic 2 308
	is dram_bytes estimated
	holds report.json '.metrics.dram_read_bytes | .value == null and .quality == "unavailable"'
	counts_at flops 500
	is flops measured
	after zen3-events
	has_traffic 2 308
	counts_nothing amd_df/event=0x1f,umask=0xfe/ $NO_FLOPS
}

@test "Zen 4: amd_umc, and not amd_df as well; each socket's energy once" {
	run_on zen4 amd_df/event=0x07,umask=0x38/ $NO_FLOPS
	has_traffic 2 92 40
	is dram_bytes measured
	counts_at flops 500
	holds report.json '[.sockets[] | .metrics.energy_joules.value / .read_seconds]
		| (.[0] | near(100; 0.02)) and (.[1] | near(200; 0.02))'
	after zen4-events
	counts_nothing amd_df/event=0x07,umask=0x38/ $NO_FLOPS
}

guest_hybrid_scenes() {
	plug
	scene p-cores env LD_PRELOAD="$LIBRARY" taskset -c 0,1 work spin 2
	scene both-kinds env LD_PRELOAD="$LIBRARY" taskset -c 0,1 work spin 2 lap on_p_cores move 2,3 spin 1
}

@test "Alder Lake: counts are never scaled from one kind of core to the other" {
	boot alder-lake guest_hybrid_scenes
	after p-cores
	has_traffic 1 42 17
	counts_at flops 460
	after both-kinds
	counts_at cycles 2000
	is cycles measured
	holds report.json ".metrics.flops | (.value | near(460 * $(worked_microseconds on_p_cores); 0.02))
		and .bound == \"lower\" and .coverage < 0.9"
}
