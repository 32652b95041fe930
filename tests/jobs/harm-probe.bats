#!/usr/bin/env bats
# Whatever is wrong with the probe, the job runs on, its times are recorded, and the report says why.

load ../lib/common
load ../lib/harm

setup() {
	enter_scratch
	compile process cc process_habits.c -fopenmp
	mkdir -p prefix/lib prefix/libexec/dramtally
	cp "$LIBRARY" prefix/lib
	PRELOAD=$PWD/prefix/lib/libdramtally.so
}

replace_probe() {
	printf '#!/bin/sh\nPATH=/usr/bin:/bin\n%s\n' "$1" >prefix/libexec/dramtally/dramtally-probe
	chmod +x prefix/libexec/dramtally/dramtally-probe
}

gives_only_times() {
	unharmed ./process waits-for-any-child
	# shellcheck disable=SC2154 # unharmed sets it
	contains "$said" "$1"
	completed ".job.elapsed_seconds > 0 and (.metrics.flops |
		.value == null and .quality == \"unavailable\" and .reason == \"probe_failed\" and .fix != null)"
}

@test "the probe is missing" {
	gives_only_times "is missing"
	completed '.roofs.dram_bytes_per_second.fix == "Give --roof-bandwidth and --roof-flops."'
}

@test "the probe crashes" {
	replace_probe 'ulimit -c 0; echo noise >&2; kill -SEGV $$'
	gives_only_times "killed by signal 11"
}

@test "the probe lacks a library, as in a container without hwloc" {
	cc -shared -x c -o libgone.so /dev/null
	cc -x c -o prefix/libexec/dramtally/dramtally-probe - -L. -Wl,--no-as-needed -lgone <<<'int main(void) {}'
	gives_only_times "lacks a library"
	holds report.json '.metrics.flops.fix | contains("hwloc and libpfm4")'
}

@test "the probe prints something else" {
	replace_probe 'echo hello'
	gives_only_times "no plan that this release can read"
}

@test "the probe is of another release" {
	local version
	version=$(dramtally --version | grep -oE '[0-9]+\.[0-9]+\.[0-9]+')
	replace_probe "'$BUILD/libexec/dramtally/dramtally-probe' | LC_ALL=C sed '1s/$version/9${version:1}/'"
	gives_only_times "another release"
}

@test "the probe hangs, and is not left behind" {
	replace_probe "echo \$\$ >'$PWD/pid'; exec sleep 600"
	gives_only_times "did not answer in time"
	await 5 bash -c "! grep -qs '^State:.[RS]' /proc/$(<pid)/status"
}

@test "one process of a node runs the probe, and one speaks for all" {
	need_mpi
	compile endings "$MPICC" endings.c
	replace_probe "echo ran >>'$PWD/runs'; exit 1"
	touch go
	run -0 --separate-stderr "$MPIRUN" -n 4 env LD_PRELOAD="$PRELOAD" ./endings well
	[[ $output == finished && $(<runs) == ran ]]
	# shellcheck disable=SC2154 # run sets it
	((${#stderr_lines[@]} == 1))
	completed '.job.ranks == 4'
}
