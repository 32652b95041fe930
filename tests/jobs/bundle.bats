#!/usr/bin/env bats
# "dramtally check --bundle", and the bundles of the machines that we have met.

load ../lib/common
load ../lib/described

replay() {
	"$SOURCE/tests/probe/replay" "$BUILD" "$1"
}

@test "every stored bundle gives the plan that it gave on its machine" {
	local bundles=("$SOURCE"/tests/probe/bundles/*.bundle) bundle
	for bundle in "${bundles[@]}"; do is_silent replay "$bundle"; done
	((${#bundles[@]} > 0))
}

@test "a bundle replays, whatever the processor and the access" {
	local description
	for description in "$SKYLAKE; rapl 0,2 ram" "$SKYLAKE; paranoid 2; standin broker 0" \
		'amd 0x17 0x01; sockets 0 0 0 0; caches 0 1 2 3; fabric 0,2 old' \
		'intel 0x97; hybrid 0-1 2-3; sockets 0 0 0 0' 'arm 0x001 0x46; standin vector_bits 512'; do
		machine "$description"
		dramtally check --bundle one.bundle
		contains "$(<one.bundle)" 'plan thread cycles'
		is_silent replay one.bundle
	done
}

@test "a replay shows what has changed, and takes a bundle that has been through Windows" {
	machine "$SKYLAKE"
	dramtally check --bundle
	sed 's/$/\r/' dramtally.bundle >mailed.bundle
	is_silent replay mailed.bundle
	sed -i 's/cpuinfo model: 85/cpuinfo model: 106/' dramtally.bundle
	run -1 replay dramtally.bundle
	contains "$output" '> plan entry ice-lake-sp'
	echo 'file /sys/../../elsewhere text' >>dramtally.bundle
	run -2 replay dramtally.bundle
	contains "$output" "names the file"
}

@test "a bundle names no host, user, path or serial number" {
	local word
	machine "$SKYLAKE; paranoid 2; file /sys/class/dmi/id/product_serial SN4711
		file /proc/sys/kernel/hostname node4711; files[/proc/cpuinfo]+='Serial : 4711'"
	printf '[processor adas]\nmatch = any\n' >prefix/etc/dramtally/site.table
	run -0 dramtally check --bundle -
	contains "$output" 'plan entry skylake-sp'
	for word in 4711 ada hpc "$PWD"; do lacks "$output" "$word"; done
}

@test "a file is for --bundle alone, and one that cannot be written is named" {
	machine "$SKYLAKE"
	run -2 dramtally check some.bundle
	run -1 dramtally check --bundle nowhere/some.bundle
	contains "$output" 'cannot write nowhere/some.bundle'
}
