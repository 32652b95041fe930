#!/usr/bin/env bats
# Counters that are shared with others, and the counts beyond bytes and FLOPs, on Skylake-SP.
# shellcheck disable=SC2016 # jq and sh expand these

load guest

# guest_beside PMU CONFIG COUNT: a check and a job while another tool has pinned those events.
guest_beside() {
	measure "$1" pin-counters "${@:2}"
}

# The other tool arrives after the plan has been proved, and takes every general counter.
guest_latecomer() {
	as_user env LD_PRELOAD="$LIBRARY" work spin 0.3 announce started await taken spin 1.5 \
		announce finished &
	await_file started
	pin-counters cpu 0x00c4 4 work announce taken await finished >/dev/null
	wait $!
}

guest_scenes() {
	plug
	measure alone
	# The watchdog's cycles take the fixed counter, so that ours need a general one.
	guest_beside watchdog cpu 0x003c 1
	guest_beside three-taken cpu 0x00c4 3
	# All that shows of VTune's driver is its name among the modules.
	mount -t tmpfs none /sys/module && mkdir /sys/module/sep5
	guest_beside all-taken cpu 0x00c4 4
	umount /sys/module
	: >/run/likwid.lock
	guest_beside channel-taken uncore_imc_2 0x0001 4
	rm /run/likwid.lock
	guest_beside channel-shared uncore_imc_2 0x0001 3
	scene latecomer guest_latecomer

	scene misspelt env DRAMTALLY_EVENTS='UNC_M_CAS_COUNT UNC_M_CAS_CUONT:RD' LD_PRELOAD="$LIBRARY" \
		work spin 1
	scene list dramtally events cas_count

	rates off
	room_for_all
	scene fed-events env LD_PRELOAD="$LIBRARY" \
		DRAMTALLY_EVENTS='skx_unc_imc0::unc_m_cas_count:wr:cpu=0 UNC_M_CAS_COUNT:RD br_inst_retired:all_branches CPU/Event=0x2e,Umask=0x41/' \
		work move 0,2 feed 'branches 1234' feed 'cache_misses 77' \
		feed-once 'read 1000 0' feed-once 'read 5000 1' feed-once 'write 30 0' feed-once 'write 7 1'
}

setup_file() {
	guest_program pin-counters cc pin-counters.c
	boot skylake-sp guest_scenes
}

@test "energy is 100 W and 20 W on socket 0, and twice that on socket 1" {
	after alone
	holds report.json '[.sockets[] | .metrics.energy_joules.value / .read_seconds]
		| (.[0] | near(120; 0.02)) and (.[1] | near(240; 0.02))'
	holds report.json '.metrics | .dram_energy_joules.value / .package_energy_joules.value | near(0.2; 0.02)'
	is energy_joules measured
}

@test "precisions and vector widths have their known shares" {
	after alone
	for share in double_precision:430 single_precision:302 scalar:140 vector_128:140 vector_256:180 \
		vector_512:272; do
		holds report.json ".metrics.${share%:*}_share.value | near(${share#*:} / 732; 0.02)"
	done
}

@test "--by channel has the reads and writes of every channel" {
	after alone
	dramtally report --by channel --format json >channels.json
	holds channels.json '.channels | length == 12'
	run -0 dramtally report --by channel
	contains "$output" uncore_imc_5
}

@test "the NMI watchdog's counter costs nothing" {
	after watchdog
	counts_at flops 732
	counts_at cycles 2000
	counts_at instructions 3000
}

@test "with one general counter left, groups are split until they run" {
	after three-taken
	counts_at flops 732
	is flops scaled
}

@test "with none left, FLOPs are counters_busy, VTune's driver is named, and all else is counted" {
	after all-taken
	is flops unavailable counters_busy
	explains flops rmmod-sep
	contains "$(<check.txt)" "VTune's driver sep5"
	same "$(<check.status)" 1
	counts_at cycles 2000
	counts_at instructions 3000
	has_traffic 2 150 63
}

@test "a channel whose counters are all taken is counters_busy, never idle; LIKWID's lock is named" {
	after channel-taken
	holds check.json '.metrics.dram_bytes.reason == "counters_busy"'
	holds report.json '.metrics.dram_bytes | .reason == "counters_busy"
		and (.quality != "measured" or .coverage < 1)'
	contains "$(<check.txt)" LIKWID
	counts_at flops 732
}

@test "a channel with one counter left is multiplexed" {
	after channel-shared
	has_traffic 2 150 63
	holds report.json '.metrics.dram_bytes.quality == "scaled"'
}

@test "counters that are taken during the job leave a stated gap, not a low count" {
	after latecomer
	holds report.json ".metrics.flops | .coverage < 0.9 and .reason == \"counters_busy\"
		and (.value / .coverage | near(732 * $(worked_microseconds); 0.05))"
	has_traffic 2 150 63
}

@test "the user's events are counted by socket and by thread, however they are spelt" {
	after fed-events
	# The first, as in a PAPI script, is one channel of one socket; the second is all of them.
	holds report.json '[.events[].count] == [30, 6 * 6000, 2 * 1234, 2 * 77]'
	holds report.json '[.sockets[].events["UNC_M_CAS_COUNT:RD"].value] == [6000, 30000]'
	run -0 dramtally report --verbose
	contains "$output" UNC_M_CAS_COUNT:RD
	dramtally report --by thread --format json >threads.json
	holds threads.json '[.threads[].events["br_inst_retired:all_branches"].value] == [1234, 1234]'
}

@test "a name without its mask gets the masks, a misspelt one the nearest, and the job is measured" {
	after misspelt
	has_traffic 2 150 63
	holds report.json '[.warnings[].message] | any(test("UNC_M_CAS_COUNT\\b.*\\bRD\\b.*\\bWR\\b"))
		and any(test("CUONT.*UNC_M_CAS_COUNT"))'
}

@test "dramtally events lists each of the node's memory events once" {
	after list
	same "$(grep -c '^UNC_M_CAS_COUNT:RD$' stdout)" 1
	contains "$(<stdout)" cas_count_read
}
