#!/usr/bin/env bats
# When the counters are not there at all: what "check" says, and what a job still gets.
# shellcheck disable=SC2016 # jq and sh expand these

load guest

guest_amd() {
	plug cpu
	# As Ubuntu builds its kernels.
	sed -i 's/^\(CONFIG_PERF_EVENTS_AMD_UNCORE\)=.*/\1=m/' "$KERNEL_CONFIG"
	measure unloaded
	plug amd_df
	measure loaded
}

@test "AMD without amd_df: modprobe, and how to keep it over a reboot" {
	boot zen3 guest_amd
	after unloaded
	is dram_bytes estimated module_not_loaded
	explains dram_bytes 'modprobe amd-uncore' /etc/modules-load.d
	counts_at dram_bytes '12 * 64'
	counts_at flops 500
	after loaded
	has_traffic 2 308
}

guest_intel() {
	plug cpu
	measure module
	sed -i 's/^\(CONFIG_PERF_EVENTS_INTEL_UNCORE\)=.*/# \1 is not set/' "$KERNEL_CONFIG"
	measure not-built
	rm "$KERNEL_CONFIG"
	measure unreadable
}

@test "Intel on bare metal without an uncore PMU: the kernel's option and module" {
	boot skylake-sp guest_intel
	after not-built
	is dram_bytes estimated kernel_config
	explains dram_bytes CONFIG_PERF_EVENTS_INTEL_UNCORE
	contains "$(<check.txt)" 'does not set'
	counts_at flops 732
	after module
	is dram_bytes estimated kernel_config
	explains dram_bytes 'modprobe intel-uncore'
	contains "$(<check.txt)" CONFIG_PERF_EVENTS_INTEL_UNCORE=m
	after unreadable
	is dram_bytes estimated kernel_config
	explains dram_bytes CONFIG_PERF_EVENTS_INTEL_UNCORE intel-uncore
}

guest_vm() {
	paranoid 2
	measure no-pmu
	paranoid 3
	measure no-pmu-forbidden
	paranoid 2
	plug cpu
	measure cores-only
	dead cpu '*le'
	measure dead-flops
	dead cpu '*'
	measure dead-counters
}

advises_nothing_useless() {
	local advice
	advice=$(cat check.txt && jq -r '.metrics[].fix' check.json report.json)
	lacks "$advice" sysctl
	lacks "$advice" modprobe
	lacks "$advice" setcap
}

@test "a VM without a PMU, with core counters only, or with dead ones: never 0, and no advice that cannot help" {
	boot skylake-vm guest_vm
	for scene in no-pmu no-pmu-forbidden; do
		after $scene
		is dram_bytes unavailable no_pmu
		is flops unavailable no_pmu
		advises_nothing_useless
	done
	after cores-only
	is dram_bytes 'estimated|unavailable' no_pmu
	counts_at flops 732
	advises_nothing_useless

	after dead-flops
	is flops unavailable no_event
	is arithmetic_intensity unavailable
	explains flops hypervisor
	counts_at instructions 3000
	after dead-counters
	is flops unavailable no_event
	is cycles unavailable no_event
	is dram_bytes unavailable
}

guest_haswell_job() {
	local -x OMP_NUM_THREADS=4 OMP_PROC_BIND=true
	as_user dramtally check --format json >check.json || true
	as_user dramtally run triad
	as_user dramtally report --format json >native.json
	as_user dramtally simulate --cache 1M triad
}

guest_haswell() {
	plug
	scene haswell guest_haswell_job
	scene estimate dramtally run --estimate work spin 0.5
}

@test "Haswell: measured bytes and simulated FLOPs give an intensity" {
	need_feature VALGRIND
	guest_program triad cc triad.c -fopenmp
	boot haswell-ep guest_haswell
	after haswell
	for file in check.json native.json; do
		holds $file '.metrics | .dram_bytes.quality == "measured"
			and (.flops | .value == null and .reason == "no_event" and (.fix | contains("simulate")))'
	done
	holds report.json '.metrics.flops | .quality == "simulated" and (.value | near(2e6; 0.001))'
	holds report.json '.metrics | .dram_bytes.quality == "measured" and (2e6 / .dram_bytes.value) as $known
		| .arithmetic_intensity | .quality == "simulated" and (.value | near($known; 0.001))'

	# Counters that work win, and only the rest is estimated.
	has_feature ZYDIS || return 0
	after estimate
	holds report.json '.metrics | (.dram_bytes | (.quality == "measured" or .reason == "shared_socket") and (has("error") | not))
		and .cycles.quality == "measured" and (.flops | .quality == "estimated" and has("error"))'
}

guest_unknown() {
	plug
	measure unknown
	mkdir -p "$PREFIX/etc/dramtally"
	cat >"$PREFIX/etc/dramtally/site.table" <<'END'
[processor ours]
match  = vendor=GenuineIntel family=6 model=251
flops  = our-flops
memory = our-controllers

[flops our-flops]
event = OUR_FLOPS event=0xd9,umask=0x01 weight=2

[memory our-controllers]
pmu   = uncore_imc_N
read  = OUR_READS  event=0x18,umask=0x01 weight=32
write = OUR_WRITES event=0x18,umask=0x02 weight=32
END
	measure added
	install_broker
	paranoid 2
	USER_GROUPS=2000 measure added-broker
}

@test "an unknown processor: bytes by the kernel's aliases, all by a site's file, which the broker ignores" {
	boot unknown-intel guest_unknown
	after unknown
	is dram_bytes measured
	has_traffic 2 92 38
	is flops unavailable unknown_processor
	explains flops /opt/dramtally/etc/dramtally
	counts_at cycles 2000

	after added
	counts_at flops '2 * 160'
	has_traffic 2 92 38
	same "$(awk '$6 == "work" && $4 >= 0 { print $2 }' opens | sort -u | xargs)" "0x118 0x218"

	after added-broker
	counts_at flops '2 * 160'
	is dram_bytes unavailable paranoid
	explains dram_bytes broker site.table
}
