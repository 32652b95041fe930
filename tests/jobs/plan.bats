#!/usr/bin/env bats
# The probe's readers, groups, site tables and further events, on described machines.
# shellcheck disable=SC2016 # backquotes of Markdown

load ../lib/common
load ../lib/described

readers() {
	gives '[.socket_events[] | "\(.socket)@\(.cpu)"] | unique[]' "$1"
}

sockets() {
	gives '.sockets[] | "\(.socket)=\(.cpus)"' "$1"
}

group_sizes() {
	gives '.thread_events | group_by(.group)[] | length' "$1"
}

# counted NAME: where the event is counted, as CONFIG or CONFIG@SOCKET:CHANNEL
counted() {
	gives "(.thread_events[], .socket_events[]) | select(.role == \"user\" and .name == \"$1\") |
		.config + if .channel then \"@\\(.socket):\\(.channel)\" else \"\" end" "$2"
}

warned() {
	local messages part
	messages=$(jq -r '.warnings[].message' check.json)
	for part; do contains "$messages" "$part" || return; done
}

@test "readers: interleaved CPUs, and sub-NUMA nodes" {
	machine 'intel 0x55; sockets 0 1 0 1 0 1 0 1; nodes 0 1 2 3 0 1 2 3; imc 0-1 uncore_imc_0'
	sockets '0=0,2,4,6 1=1,3,5,7'
	readers '0@0 1@1'
	gives '.socket_events | length' 4
}

@test "readers: two dies in a socket" {
	machine 'intel 0x55 7; sockets 0 0 0 0 1 1 1 1; caches 0 0 1 1 2 2 3 3; imc 0,2,4,6 uncore_imc_0'
	readers '0@0 0@2 1@4 1@6'
	gives '[.socket_events[].channel] | unique[]' 'die0/uncore_imc_0 die1/uncore_imc_0'
	gives '.sockets[].cache_bytes' '16777216 16777216'
}

@test "readers: CPUs of a cpumask that share their counters are read once" {
	local chiplets='sockets 0 0 0 0 1 1 1 1; dies 0 0 1 1 2 2 3 3; rapl 0,2,4,6'
	machine "amd 0x19 0x11; $chiplets; fabric 0,2,4,6 new" --events power/energy-pkg/
	readers '0@0 1@4'
	counted power/energy-pkg/ '0x2@0:power 0x2@1:power'
	machine "amd 0x19 0x11; $chiplets"'; for cpu in 0 2 4 6; do umc $cpu amd_umc_{$cpu,$((cpu + 1))}; done'
	gives '[.socket_events[].channel] | unique[]' 'amd_umc_0 amd_umc_1 amd_umc_4 amd_umc_5 power'
	# Zen 1 has a fabric on each die, and one energy counter.
	machine "amd 0x17 0x01; $chiplets; fabric 0,2,4,6 old"
	readers '0@0 0@2 1@4 1@6'
	gives '.socket_events[] | select(.channel == "power").cpu' '0 4'
	machine "intel 0x55 7; $chiplets; rapl 0-7"
	readers '0@0 0@2 1@4 1@6'
}

@test "readers: offline CPUs, a socket with none online, and sparse package ids" {
	machine 'intel 0x55; sockets 7 - 7 - - - 36 2; imc 0,6,7 uncore_imc_0'
	sockets '2=7 7=0,2 36=6'
	readers '2@7 36@6 7@0'
}

@test "readers: a cpuset that hides a socket" {
	machine "$SKYLAKE; nodes 0 0 1 1; cpuset 0-1 0"
	if command -v hwloc-calc; then
		[[ $(HWLOC_FSROOT=prefix/etc/dramtally/machine HWLOC_COMPONENTS=linux,stop \
			hwloc-calc --number-of pu all) == 2 ]]
	fi
	sockets '0=0-1 1=2-3'
	readers '0@0 1@2'
}

@test "energy is counted where the power PMU is open to us" {
	machine "$SKYLAKE; rapl 0,2 ram"
	finds energy_joules measured
	gives '.socket_events[] | select(.channel == "power") | "\(.role)=\(.config)@\(.socket)"' \
		'package_joules=0x2@0 dram_joules=0x3@0 package_joules=0x2@1 dram_joules=0x3@1'
	holds check.json 'last(.socket_events[]).weight * 4294967296 | near(1; 1e-9)'
	machine "$SKYLAKE; rapl 0,2; paranoid 2; standin broker 0"
	finds dram_bytes measured
	finds energy_joules 'unavailable paranoid'
}

# always_sizes SIZES: of the groups that never give up their counters.
always_sizes() {
	gives '.thread_events | map(select(.duty == "always")) | group_by(.group)[] | length' "$1"
}

@test "groups: what fits is not multiplexed, not even for the fills" {
	machine 'intel 0x6a; imc 0,2 uncore_imc_0; standin counters 10'
	group_sizes 12
	finds flops measured
	machine 'intel 0x6a; imc 0,2 uncore_imc_0; standin counters 6'
	always_sizes 7
	finds flops measured
	machine 'intel 0x6a; imc 0,2 uncore_imc_0; standin counters 6; paranoid 2'
	always_sizes '8 2'
	finds flops scaled
}

@test "groups are split around the NMI watchdog, which is not blamed" {
	machine "$SKYLAKE"
	always_sizes '6 3'
	machine "$SKYLAKE; file /proc/sys/kernel/nmi_watchdog 1"
	always_sizes '5 4'
	finds flops scaled
}

@test "groups shrink to the counters that another tool leaves" {
	machine "$SKYLAKE; file /proc/sys/kernel/nmi_watchdog 1; standin held 2"
	always_sizes '3 2 2 2'
	finds flops 'scaled counters_busy'
}

@test "the manual's example of a site's table works, and is for no real processor" {
	sed -n '/^```ini/,/^```$/{/^```/!p}' "$SOURCE/docs/dev/adding-a-processor.md" >prefix/etc/dramtally/site.table
	machine 'intel 1; x86 MadeUpVendor 6 1 0 ""; imc 0,2 made_up_imc_0'
	gives '.table_entry, .warnings, (.socket_events | length)' 'made-up [] 4'
	machine 'intel 0xdd; imc 0,2 uncore_imc_0'
	gives .table_entry clearwater-forest
}

@test "on a hybrid, every set has a group on each kind of core" {
	machine 'intel 0x97; sockets 0 0 0 0; hybrid 0-1 2-3; standin counters 4; standin allowed_cpus 3'
	gives '.thread_events | group_by(.group)[][0] | "\(.set):\(.role)"' \
		'0:cycles 0:cycles 1:none 1:flops'
}

@test "a site adds a processor, as people type" {
	printf '\xef\xbb\xbf# ours\r\n[Processor Next]\r\n  MATCH= vendor=genuineintel family = 6 model=0xfd, 254\r\n\tflops\xc2\xa0= intel-512\rmemory=ours # below\r\n\r\n[memory ours]\r\npmu = uncore_imc_N\r\nread = R Event=0x7, UMask=0xCF weight=32\r\nwrite = W event=7 umask=0xf0' \
		>prefix/etc/dramtally/site.table
	machine 'intel 0xfe; imc 0,2 uncore_imc_0'
	gives '.table_entry, .warnings' 'Next []'
	gives '.socket_events[:2][] | "\(.config)*\(.weight)"' '0xcf07*32 0xf007*64'
	finds flops measured
	machine 'intel 0xfe; imc 0,2 uncore_imc_0; paranoid 2'
	says dram_bytes cause 'broker cannot serve' site.table
	run dramtally check
	contains "$output" 'built-in table alone'
}

@test "a site corrects a set, and a later file an earlier one" {
	printf '[flops intel-512]\nevent = ONLY config=0x%sc7\n' 1 >prefix/etc/dramtally/10-first.table
	printf '[flops intel-512]\nevent = ONLY config=0x%sc7\n' 3 >prefix/etc/dramtally/20-second.table
	machine "$SKYLAKE"
	gives '.table_entry, (.thread_events[] | select(.role == "flops").config)' 'skylake-sp 0x3c7'
}

@test "a bad site file gets its line and cause, and changes nothing" {
	printf '[processor skylake-sp]\nmatch = any\nflop = intel-256\n' >prefix/etc/dramtally/a.table
	printf '[\0p\0' >prefix/etc/dramtally/b.table
	mkfifo prefix/etc/dramtally/c.table
	machine "$SKYLAKE"
	warned "a.table:3: a [processor] section has no key 'flop'; it has title" \
		'b.table: it is not plain text' 'c.table: a table is a plain file'
	finds dram_bytes measured
}

@test "a site's event or PMU that this node lacks gets its line too" {
	printf '%s\n' '[memory imc-sandy-bridge]' 'pmu = uncore_imc_N' 'both = A event=4 wieght=32' \
		'[flops intel-512]' 'event = NO_SUCH_EVENT' >prefix/etc/dramtally/a.table
	machine "$SKYLAKE"
	finds dram_bytes 'estimated lower bad_table'
	says dram_bytes cause a.table:3
	says flops cause a.table:5
	machine 'intel 0x55; imc 0,2 uncore_cha_0'
	says dram_bytes cause 'a.table:1: this node lacks the PMU'
}

@test "UNC_M_CAS_COUNT means every channel of every socket, once, on any processor" {
	machine 'intel 0xad; imc 0,2 uncore_imc_0' --events 'unc_m_cas_count:rd,UNC_M_CAS_COUNT.RD'
	counted unc_m_cas_count:rd \
		'0xcf05@0:uncore_imc_0 0xcf06@0:uncore_imc_0 0xcf05@1:uncore_imc_0 0xcf06@1:uncore_imc_0'
	counted UNC_M_CAS_COUNT.RD ''
	machine 'amd 0x19 0x11; umc 0 amd_umc_0; umc 2 amd_umc_1' --events UNC_M_CAS_COUNT:WR
	counted UNC_M_CAS_COUNT:WR '0x20a@0:amd_umc_0 0x20a@1:amd_umc_1'
	machine 'amd 0x19 0x01; fabric 0,2 old' --events UNC_M_CAS_COUNT:RD
	warned 'does not tell reads from writes'
}

@test "a channel, a cpu= and modifiers from a PAPI script are followed" {
	local name=skx_unc_imc4::UNC_M_CAS_COUNT:WR:e=0:cpu=3:t=0
	machine "$SKYLAKE" --events "$name skx_unc_imc9::UNC_M_CAS_COUNT:WR UNC_M_CAS_COUNT:RD:cpu=99"
	counted $name 0xc04@1:uncore_imc_4
	warned 'no such channel' 'no such CPU'
}

@test "perf's forms, in any letter case" {
	machine 'intel 0x55; imc 0,2 uncore_imc_0 uncore_imc_free_running_0
		alias_of_lines uncore_imc_0 cas_count_read event=0x04,umask=0x03' \
		--events 'CPU/Event=0x24,UMASK=0x3F/u,imc/event=1, umask=2/;r412e cas_count_read,page-faults'
	gives .warnings '[]'
	counted CPU/Event=0x24,UMASK=0x3F/u 0x3f24
	counted 'imc/event=1, umask=2/' '0x201@0:uncore_imc_0 0x201@1:uncore_imc_0'
	counted r412e 0x412e
	counted cas_count_read '0x304@0:uncore_imc_0 0x304@1:uncore_imc_0'
	counted page-faults 0x2
}

@test "a wrong name gets advice, and the rest is counted" {
	machine "$SKYLAKE" --events \
		'UNC_M_CAS_COUNT,UNC_M_CAS_CONT:RD,cpu/evnt=1/,cpu/umask=0x100/,uncore_icm/event=1/,r1c7,cpu/event=1'
	warned 'The masks are ALL, RD' 'Did you mean UNC_M_CAS_COUNT' 'Its terms are event and umask' \
		'too large' 'Did you mean uncore_imc' 'closing slash'
	counted r1c7 0x1c7
	run dramtally check --events r1c7,UNC_M_CAS_COUNT:RD,nonsense
	contains "$output" $'Also counted  r1c7, UNC_M_CAS_COUNT:RD\n'
	finds dram_bytes measured
}

@test "too many events, or forbidden ones, cost only themselves" {
	machine "$SKYLAKE; paranoid 2" --events "UNC_M_CAS_COUNT:RD $(echo r{100..170})"
	warned 'perf_event_paranoid is 2' "'r170' is not counted. There are too many"
	counted r100 0x100
	finds dram_bytes 'estimated lower paranoid'
}

@test "events lists what the node offers, and every name that it lists is taken" {
	machine 'intel 0x8f; imc 0,2 uncore_imc_0; rapl 0,2'
	run -0 dramtally events --names 'unc_m_cas_count:??'
	[[ $output == $'UNC_M_CAS_COUNT:RD\nUNC_M_CAS_COUNT:WR' ]]
	run -0 dramtally events ENERGY-pkg
	contains "$output" $'power/energy-pkg/\n  per socket'
	run -1 dramtally events UNC_M_CAS_CUONT
	contains "$output" 'did you mean UNC_M_CAS_COUNT?'
	dramtally check --format json --events \
		"$(dramtally events --names | grep -E '^(UNC_M_CAS_COUNT:..$|FP_ARITH.*:[125].*PACKED_|power/|PAGE-)')" >check.json
	gives .warnings '[]'
}
