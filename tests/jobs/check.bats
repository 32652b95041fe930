#!/usr/bin/env bats
# What "dramtally check" says when counters are out of reach, on described machines.
# shellcheck disable=SC2154 # machine() sets "checked"

load ../lib/common
load ../lib/described

VM='intel 0x55 4 hypervisor; paranoid 2'

@test "all is well: exit 0, and metrics without values" {
	machine "$SKYLAKE"
	((checked == 0))
	finds dram_bytes measured
	finds arithmetic_intensity scaled
	gives '[.metrics[].value] | unique' '[null]'
}

@test "paranoid 1 or 2: an estimate, and both fixes" {
	machine "$SKYLAKE; paranoid 1; standin broker 2"
	((checked == 1))
	finds dram_bytes 'estimated lower paranoid'
	finds arithmetic_intensity 'estimated upper paranoid'
	finds dram_write_bytes 'unavailable paranoid'
	finds flops scaled
	says dram_bytes cause 'leaves out writes'
	says dram_bytes fix 'sysctl -w kernel.perf_event_paranoid=0' 'setcap cap_perfmon=ep dramtally-broker'
	gives .metrics.dram_bytes.needs_administrator true
}

@test "the broker serves, or the obstacle is named" {
	local obstacle=3 name
	machine "$SKYLAKE; paranoid 2; standin broker 0"
	finds dram_bytes measured
	says dram_bytes source broker
	for name in 'not in its group' 'user namespace' no_new_privs nosuid 'bounding set' traced; do
		machine "$SKYLAKE; paranoid 2; standin broker $((obstacle++))"
		finds dram_bytes 'estimated lower paranoid'
		says dram_bytes cause "$name"
	done
}

@test "paranoid 3: times only" {
	machine "$SKYLAKE; paranoid 3; standin broker 0"
	finds dram_bytes 'unavailable paranoid'
	finds flops 'unavailable paranoid'
	finds cpu_seconds measured
	says dram_bytes cause 'broker does not help' 'Debian 12'
	says flops fix perf_event_paranoid=0 'dramtally simulate'
}

@test "AMD without amd_df: the module, the kernel, the firmware or the hypervisor" {
	machine 'amd 0x19 0x01'
	finds dram_bytes 'estimated lower module_not_loaded'
	says dram_bytes fix 'modprobe amd-uncore' /etc/modules-load.d/
	machine 'amd 0x19 0x01; file /boot/config-6.1.0 "# CONFIG_PERF_EVENTS_AMD_UNCORE is not set"'
	finds dram_bytes 'estimated lower kernel_config'
	machine 'amd 0x19 0x01 topoext'
	finds dram_bytes 'estimated lower no_pmu'
	says dram_bytes evidence perfctr_nb
	machine 'amd 0x19 0x01 hypervisor'
	says dram_bytes cause 'virtual machine'
}

@test "Intel without uncore PMUs: what the kernel's configuration says" {
	local option=CONFIG_PERF_EVENTS_INTEL_UNCORE
	machine "intel 0x55; paranoid 2; file /boot/config-6.1.0 '# $option is not set'"
	finds dram_bytes 'estimated lower kernel_config'
	says dram_bytes cause "built without $option" intel-uncore
	machine "intel 0x55; file /lib/modules/6.1.0/config $option=y"
	says dram_bytes fix 'newer kernel'
	machine 'intel 0x55'
	says dram_bytes evidence 'cannot be read'
	echo $option=m | gzip >prefix/etc/dramtally/machine/proc/config.gz
	dramtally check --format json >check.json || true
	finds dram_bytes 'estimated lower kernel_config'
	says dram_bytes evidence "/proc/config.gz has $option=m"
	says dram_bytes fix 'modprobe intel-uncore'
}

@test "a module that loads itself and has not: the kernel's age, unless its file is missing" {
	local module='intel 0xdd; file /boot/config-6.1.0 CONFIG_PERF_EVENTS_INTEL_UNCORE=m'
	machine "$module; file /lib/modules/6.1.0/modules.dep kernel/arch/x86/events/intel/intel-uncore.ko.xz:"
	says dram_bytes cause 'older than the processor'
	says dram_bytes fix 'newer kernel' 'No such device'
	machine "$module; file /lib/modules/6.1.0/modules.dep kernel/fs/xfs/xfs.ko:"
	says dram_bytes cause 'not installed'
}

@test "the energy driver has its name of that release, and may not know the processor" {
	machine "$SKYLAKE"
	says energy_joules fix 'newer kernel' 'modprobe rapl'
	machine "$SKYLAKE; release 5.4.0"
	says energy_joules fix 'modprobe intel-rapl-perf'
	machine "$SKYLAKE; release 4.18.0-477; file /lib/modules/4.18.0-477/modules.dep events/rapl.ko.xz:"
	says energy_joules fix 'modprobe rapl'
}

@test "NVIDIA's driver is advised on Grace alone, by the name that the kernel has for it" {
	local grace='arm 0xd4f; file /sys/devices/soc0/soc_id jep106:036b:0241'
	local new=CONFIG_NVIDIA_CORESIGHT_PMU_ARCH_SYSTEM_PMU old=CONFIG_ARM_CORESIGHT_PMU_ARCH_SYSTEM_PMU
	machine "$grace; release 6.8.0; file /boot/config-6.8.0 $new=m"
	says dram_bytes fix 'modprobe nvidia_cspmu'
	machine "$grace; release 6.5.0; file /boot/config-6.5.0 $old=m"
	finds dram_bytes 'estimated lower module_not_loaded'
	says dram_bytes fix 'modprobe arm_cspmu_module'
	machine "$grace; release 6.5.0; file /boot/config-6.5.0 $new=m"
	says dram_bytes fix 'modprobe nvidia_cspmu'
	machine 'arm 0xd4f; file /sys/class/dmi/id/sys_vendor Supermicro'
	says dram_bytes fix 'modprobe arm-cmn'
}

@test "a virtual machine is never told to change paranoid or load a module" {
	machine "$VM"
	finds dram_bytes 'estimated lower no_pmu'
	run -1 dramtally check
	[[ $output != *paranoid* && $output != *modprobe* ]]
	machine "$VM; without cpu; paranoid 4"
	finds flops 'unavailable no_pmu'
	run -1 dramtally check
	[[ $output != *paranoid* && $output != *modprobe* ]]
}

@test "a virtual machine's dead fill events give way to the next, and never to a 0" {
	machine "$VM; standin dead 0x1b7"
	gives '.thread_events[] | select(.role == "read_bytes").config' 0x412e
	finds dram_bytes 'estimated lower no_pmu'
	machine "$VM; standin dead -1"
	finds dram_bytes 'unavailable no_pmu'
}

@test "FLOP events that count nothing give no 0, and one alone gives a lower bound" {
	machine "$VM; standin dead_select 0xc7"
	finds flops 'unavailable no_event'
	says flops cause hypervisor
	finds cycles measured
	machine 'amd 0x19 0x01; standin dead_select 0x03'
	finds flops 'unavailable no_event'
	machine "$VM; standin dead 0x08c7"
	finds flops 'estimated lower no_event'
	says flops cause 128B_PACKED_SINGLE
	machine "$VM; standin dead -1"
	finds flops 'unavailable no_event'
	finds cycles 'unavailable no_event'
}

@test "seccomp, whichever errno it gives, is told from a security module and a bare kernel" {
	local errno
	for errno in 1 13 38; do
		machine "$SKYLAKE; filtered; standin refusal $errno"
		finds dram_bytes 'unavailable seccomp'
		says flops fix '--cap-add PERFMON'
	done
	machine "$SKYLAKE; filtered; paranoid 2"
	finds dram_bytes 'estimated lower paranoid'
	machine "$SKYLAKE; filtered; standin refusal 13; standin filter_allows 1"
	finds flops 'unavailable security_policy'
	machine "$SKYLAKE; standin refusal 13"
	finds flops 'unavailable security_policy'
	machine "$SKYLAKE; standin refusal 38"
	finds flops 'unavailable kernel_config'
}

@test "the evidence names the event that was refused, not the first of its group" {
	machine "$SKYLAKE; standin absent 1"
	finds instructions 'unavailable no_event'
	says instructions evidence 'Opening instructions'
}

@test "pinned counters: what still fits is counted, and the likely holder named" {
	machine "$SKYLAKE; standin held 4; file /sys/module/sep5/refcnt 1; file /run/likwid.lock ''"
	finds flops 'unavailable counters_busy'
	says flops cause VTune LIKWID
	finds cycles measured
	finds dram_bytes measured
	machine "$SKYLAKE; standin pinned_type -1"
	finds dram_bytes 'estimated lower counters_busy'
	gives '.socket_events | length' 0
	machine "$SKYLAKE; pmu uncore_imc_3 type=99; standin pinned_type 99"
	finds dram_bytes 'estimated lower counters_busy'
	says dram_bytes cause '2 of the 12'
}

@test "too few descriptors for the sockets; the threads have tables of their own" {
	machine "$SKYLAKE"
	(ulimit -n 30 && dramtally check --format json >check.json)
	finds dram_bytes 'measured descriptor_limit'
	holds check.json '.metrics.dram_bytes.coverage | . > 0 and . < 1'
	says dram_bytes fix 'ulimit -n 1024'
	finds flops scaled
}

@test "the text fits 80 columns but for commands, and ends with a paragraph for a ticket" {
	machine "$SKYLAKE; paranoid 2; standin broker 2"
	run -1 dramtally check
	contains "$output" $'\n              sysctl -w kernel.perf_event_paranoid=0\n'
	contains "${output#*For a ticket}" 'sysctl -w'
	contains "$output" 'An administrator'
	run -1 grep -E '.{81}' < <(grep -v setcap <<<"$output")
}

@test "under a launcher, one node answers in full and each other in a line" {
	machine "$SKYLAKE; paranoid 2"
	export SLURM_JOB_ID=1 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=16 SLURM_NTASKS=16
	SLURM_PROCID=0 SLURM_LOCALID=0 run -1 dramtally check
	contains "$output" 'For a ticket'
	SLURM_PROCID=1 SLURM_LOCALID=1 run -0 dramtally check
	[[ -z $output ]]
	SLURM_PROCID=2 SLURM_LOCALID=0 run -1 dramtally check
	[[ $output == "$(uname -n): bytes estimated (paranoid), FLOPs scaled" ]]
	SLURM_PROCID=2 SLURM_LOCALID=0 run -1 dramtally check --every-node
	contains "$output" 'For a ticket'
}

@test "a probe that is missing or foreign is named" {
	printf '#!/bin/sh\necho nonsense\n' >prefix/libexec/dramtally/dramtally-probe
	run -1 dramtally check
	contains "$output" 'of another release'
	rm prefix/libexec/dramtally/dramtally-probe
	run -1 dramtally events
	contains "$output" 'install dramtally again'
}

@test "on this machine, with the real kernel, every gap has a cause, evidence and a fix" {
	"$BUILD/bin/dramtally" check --format json >check.json || true
	holds check.json '.sockets != [] and every(.metrics.dram_bytes, .metrics.flops, .metrics.cycles;
		.quality != "unavailable" or every(.reason, .cause, .evidence, .fix; length > 0))'
}

@test "the messages in the manual are the real ones" {
	local description shown count=0
	while read -r description; do
		machine "${description/SKYLAKE/$SKYLAKE}"
		shown=$(awk -v mark="<!-- check: $description -->" '$0 == mark { on = 1; next }
			on && /^```/ { if (fences++) exit; next } on' "$SOURCE"/docs/*/access*.md | tr -s ' \n' ' ')
		contains "$(dramtally check | sed "s|$(pwd -P)/prefix|/opt/dramtally|" | tr -s ' \n' ' ')" "${shown% }"
		count=$((count + (${#shown} > 100)))
	done < <(sed -n 's/^<!-- check: \(.*\) -->$/\1/p' "$SOURCE"/docs/*/access*.md)
	((count >= 10))
}
