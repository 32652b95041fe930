#!/usr/bin/env bats
# All that is asked of a core's eight counters at once, on Sapphire Rapids: the FLOPs and their shares,
# fills, writes, local and remote reads, and the counts of each function.
# shellcheck disable=SC2016 # jq and sh expand these

load guest

# Keeps how often the kernel found no counter while it ran.
guest_job() {
	as_user env LD_PRELOAD="$LIBRARY" work announce ready await go spin 4 &
	await_file ready
	echo 0 >"$STANDIN/cpu/refusals"
	: >go
	wait $!
	cat "$STANDIN/cpu/refusals" >refusals
}

# The watchdog's cycles take the fixed counter, so that ours need a general one.
guest_watchdog() {
	pin-counters cpu 0x003c 1 work announce pinned await unpin >/dev/null &
	await_file pinned
	guest_job
	: >unpin
}

guest_scenes() {
	plug '!(uncore_hbm)'
	scene alone guest_job
	scene watchdog guest_watchdog
	scene loop sh -c 'dramtally run sweep && dramtally report --by loop --format json >loops.json &&
		dramtally report --roof-bandwidth 1.5 --format json >findings.json'
	scene bundle dramtally check --bundle
	dead cpu remote_fill
	scene local env LD_PRELOAD="$LIBRARY" work spin 1
	dead cpu none
	paranoid 2
	measure estimate
	scene sampled env DRAMTALLY_FUNCTIONS=1 LD_PRELOAD="$LIBRARY" work spin 3
	paranoid 0
	counters cpu 4
	scene multiplexed env DRAMTALLY_FUNCTIONS=1 LD_PRELOAD="$LIBRARY" work spin 3
	room_for_all
	rates off
	scene functions sh -c 'dramtally run two-functions && dramtally report --by function --format json >functions.json'
}

setup_file() {
	guest_program pin-counters cc pin-counters.c
	guest_program two-functions cc two-functions.c
	guest_program sweep cc sweep.c
	boot sapphire-rapids guest_scenes
}

@test "five events give the FLOPs without multiplexing, beside the NMI watchdog too, and the shares stay" {
	for scene in alone watchdog; do
		after $scene
		is flops measured
		counts_at flops 732
		same "$(<refusals)" 0
		for share in double_precision:430 single_precision:302 scalar:140 vector_128:140 vector_256:180 \
			vector_512:272; do
			holds report.json ".metrics.${share%:*}_share | .quality == \"estimated\" and (.value | near(${share#*:} / 732; 0.02))"
		done
		dramtally report --by rank --format json >ranks.json
		holds ranks.json ".ranks[0].metrics.dram_read_bytes.value | near(12 * 64 * $(worked_microseconds); 0.02)"
	done
}

@test "three reads in four are remote, which is a finding; none is none" {
	after alone
	holds report.json '.metrics.remote_share | .quality == "estimated" and (.value | near(0.75; 0.02))'
	holds report.json '.metrics | .remote_dram_bytes.value / .local_dram_bytes.value | near(3; 0.05)'
	holds report.json '.findings[] | select(.kind == "remote_memory") | .evidence | contains("75%")'
	after local
	holds report.json '.metrics.remote_share.value == 0'
	holds report.json '[.findings[].kind] | index("remote_memory") == null'
}

@test "without the controllers the estimate has writes, is no lower bound, and leaves the FLOPs their counters" {
	after estimate
	counts_at dram_read_bytes '12 * 64'
	counts_at dram_write_bytes '5 * 64'
	counts_at dram_bytes '17 * 64'
	is dram_bytes estimated
	is dram_write_bytes estimated
	holds report.json '.metrics | .dram_bytes.bound == null and .dram_read_bytes.bound == "lower"'
	is flops measured
}

# has NAME FLOPS FILLS CYCLES: in each of the function's 4000 rounds.
has() {
	holds functions.json ".functions[] | select(.name == \"$1\") | .metrics
		| (.flops.value | near(4000 * $2; 0.1)) and (.dram_read_bytes.value | near(4000 * $3 * 64; 0.1))
		and (.cycles.value | near(4000 * $4; 0.1))"
}

@test "two functions get their own FLOPs, fills and cycles" {
	after functions
	has heavy 10000 30 500
	has light 1000 200 700
}

@test "a loop's bandwidth comes from its function's fills and its write-backs, and settles a finding" {
	need_feature ZYDIS
	after loop
	holds loops.json ".loops[0] | .dram_bytes_per_second * .seconds
		| near($(jq '.functions[] | select(.name == "sweep") | .metrics.dram_read_bytes.value' findings.json) * 4 / 3; 0.05)"
	holds findings.json '.findings[] | select(.kind == "memory_bound") | .evidence | contains("of the memory roof")'
}

# On a busy host the turns are few and uneven. Counts that were not scaled would be half, or less.
@test "sampling leaves the totals as they are, and the functions add up to them, however the groups take turns" {
	for scene in sampled multiplexed; do
		after $scene
		counts_at flops 732
		dramtally report --by function --format json >functions.json
		for rate in flops:732 cycles:2000 dram_read_bytes:768; do
			holds functions.json "[.functions[].metrics.${rate%:*}] | every(.quality == \"estimated\")
				and (map(.value) | add | near(${rate#*:} * $(worked_microseconds); 0.25))"
		done
	done
}

@test "a bundle from a real kernel replays to the same plan, and names nobody" {
	after bundle
	contains "$(<dramtally.bundle)" 'plan entry sapphire-rapids'
	lacks "$(<dramtally.bundle)" /opt/dramtally
	"$SOURCE/tests/probe/replay" "$BUILD" dramtally.bundle
}
