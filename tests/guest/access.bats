#!/usr/bin/env bats
# When permissions keep the counters out of reach: what "check" says, and what a job still gets.

load guest

# guest_fed NAME
guest_fed() {
	rates off
	scene "$1" env LD_PRELOAD="$LIBRARY" work move 0,2 \
		feed-once 'read 70001 0' feed-once 'write 30011 0' feed-once 'read 11 1'
	rates on
}

# A table that would have the broker open the energy counter, in every place that might be read.
guest_hostile_caller() {
	local directory
	for directory in . .config/dramtally "$PREFIX/etc/dramtally"; do
		mkdir -p "$directory"
		printf '%s\n' '[processor mine]' 'match = vendor=GenuineIntel family=6 model=0x55' \
			'memory = mine' '[memory mine]' 'pmu = power' 'read = energy event=0x02' \
			>"$directory/mine.table"
	done
	as_user call-broker env HOME="$PWD" XDG_CONFIG_HOME="$PWD/.config" LD_PRELOAD="$LIBRARY" \
		DRAMTALLY_ALL=1 DRAMTALLY_EVENTS=power/energy-pkg/ LIBPFM_FORCE_PMU=knl HWLOC_FSROOT="$PWD" \
		"$BROKER"
	rm -r "$PREFIX/etc/dramtally"
}

# Prints the status of each call.
guest_bad_calls() {
	set +e
	as_user call-broker "$BROKER" power/energy-pkg/; echo $?
	as_user call-broker "$BROKER" --table /tmp/mine.table; echo $?
	as_user "$BROKER" >file; echo $?
	as_user "$BROKER" <&- >&- 2>&-; echo $?
	as_user "$BROKER" | cat; echo "${PIPESTATUS[0]}"
}

guest_broker_scenes() {
	install_broker
	measure outsider
	scene outsider-call call-broker "$BROKER"

	local -x USER_GROUPS=2000
	measure broker
	guest_fed fed-broker
	scene plain-call call-broker "$BROKER"
	scene hostile-call guest_hostile_caller
	scene bad-calls guest_bad_calls

	measure no-new-privs setpriv --no-new-privs
	measure user-namespace unshare --user --map-current-user
	mount --bind -o nosuid "$PREFIX" "$PREFIX"
	measure nosuid
	umount "$PREFIX"
	BOUNDING_SET=-perfmon measure bounding-set
	measure traced strace -f -e trace=none -o /dev/null

	paranoid 3
	measure paranoid-3
	paranoid 4
	measure paranoid-4
}

guest_scenes() {
	plug
	guest_fed fed-directly
	measure seccomp refuse-perf
	paranoid 1
	measure paranoid-1
	paranoid 2
	measure paranoid-2
	guest_broker_scenes
}

setup_file() {
	need setcap strace
	guest_program call-broker cc call-broker.c
	guest_program refuse-perf cc refuse-perf.c
	boot skylake-sp guest_scenes
}

falls_back_to_fills() {
	same "$(<check.status)" 1
	counts_at flops 732
	counts_at dram_bytes '12 * 64'
	is dram_bytes estimated paranoid
	holds report.json '.metrics | .dram_bytes.bound == "lower" and .arithmetic_intensity.bound == "upper"'
}

has_times_only() {
	same "$(<check.status)" 1
	is dram_bytes unavailable "$1"
	is flops unavailable "$1"
	holds report.json ".metrics.cpu_seconds.value | near($(worked_microseconds) / 1e6; 0.02)"
}

broker_opens() {
	awk '$6 ~ /^dramtally-brok/ { print $1, $2, $3, $4 }' opens | sort
}

memory_events() {
	printf '%s\n' uncore_imc_{0..5}' '{0x304,0xc04}' 0x0 '{0,1} | sort
}

@test "at paranoid 1 and 2, FLOPs are counted, bytes are estimated, and both fixes are given" {
	for level in 1 2; do
		after paranoid-$level
		falls_back_to_fills
		explains dram_bytes kernel.perf_event_paranoid=0 'setcap cap_perfmon'
	done
}

@test "a user in the broker's group gets measured bytes at paranoid 2" {
	after broker
	same "$(<check.status)" 0
	is dram_bytes measured
	has_traffic 2 150 63
	counts_at flops 732
	is energy_joules unavailable
}

@test "those bytes equal the ones at paranoid 0" {
	for scene in fed-directly fed-broker; do
		after $scene
		holds report.json '[.sockets[].metrics | .dram_read_bytes.value, .dram_write_bytes.value]
			== ([70001, 30011, 11, 0] | map(. * 6 * 64))'
	done
}

@test "the broker hands over the memory controllers' events, disabled, and nothing else" {
	after plain-call
	same "$(broker_opens)" "$(memory_events)"
	same "$(sort stdout | uniq -c | xargs)" "12 0x304 disabled 12 0xc04 disabled"
}

@test "a user outside the group gets nothing from it, and is told which group to join" {
	after outsider-call 1
	same "$(cat stdout opens)" ""
	after outsider
	falls_back_to_fills
	explains dram_bytes 'usermod -aG counters user'
	same "$(broker_opens)" ""
}

@test "no environment, file or request makes the broker open more" {
	after hostile-call
	same "$(broker_opens)" "$(memory_events)"
	same "$(sort stdout | uniq -c | xargs)" "12 0x304 disabled 12 0xc04 disabled"
}

@test "with an argument, or without its socket, the broker opens nothing" {
	after bad-calls
	same "$(xargs <stdout)" "2 2 2 2 2"
	same "$(cat opens file)" ""
	contains "$(<stderr)" 'dramtally check'
}

@test "a broker that no_new_privs makes powerless is named as that" {
	after no-new-privs
	falls_back_to_fills
	explains dram_bytes no_new_privs
}

@test "so is one on a nosuid mount" {
	after nosuid
	falls_back_to_fills
	explains dram_bytes nosuid
}

@test "so is one in a user namespace" {
	after user-namespace
	falls_back_to_fills
	explains dram_bytes 'user namespace'
}

@test "so is one whose capability is outside the bounding set" {
	after bounding-set
	falls_back_to_fills
	explains dram_bytes 'bounding set' --cap-add
}

@test "so is one that is traced" {
	after traced
	is dram_bytes estimated paranoid
	explains dram_bytes traced
}

@test "at paranoid 3 and 4 there are only times, the broker is no help, and simulate is" {
	for level in 3 4; do
		after paranoid-$level
		has_times_only paranoid
		explains dram_bytes broker 'Debian 12' simulate
	done
}

@test "a seccomp filter is named, with the container's option" {
	after seccomp
	has_times_only seccomp
	explains dram_bytes --cap-add
}
