#!/usr/bin/env bats
# Each entry of the processor table, on a described machine. The codes that are expected here are
# the vendors', as whole perf_event configs.
# shellcheck disable=SC2016,SC2154 # descriptions are expanded later; machine() sets "checked"

load ../lib/common
load ../lib/described

INTEL_256='0x1c7*1 0x2c7*1 0x4c7*2 0x10c7*4 0x8c7*4 0x20c7*8'
INTEL_512='0x1c7*1 0x2c7*1 0x4c7*2 0x10c7*4 0x8c7*4 0x20c7*8 0x40c7*8 0x80c7*16'
FABRIC_8='b0x100003807*64 b0x100003847*64 b0x100003887*64 b0x1000038c7*64 b0x3807*64 b0x3847*64 b0x3887*64 b0x38c7*64'

# entry NAME FLOP-EVENTS MEMORY-EVENTS COUNT: each event as CONFIG*WEIGHT, memory's after r, w or b
# (both); and how many memory events the machine has in all. A sum of FLOP events is given by its parts.
entry() {
	gives '.table_entry' "$1"
	gives '[.thread_events[] | select(.role == "flop_part").weight] as $summed
		| [.thread_events[] | select(.role == "flop_part" or (.role == "flops" and (.weight | IN($summed[]) | not)))]
		| sort_by(.weight, .config)[] | "\(.config)*\(.weight)"' "$2"
	gives '([.socket_events[] | "\(.role[:1])\(.config)*\(.weight)"] | unique[]),
		(.socket_events | length)' "${3:+$3 }$4"
}

# fills EVENTS: as CONFIG/CONFIG1
fills() {
	gives '.thread_events[] | select(.role == "read_bytes") | "\(.config)/\(.config1)"' "$1"
}

# has ROLE EVENTS: as CONFIG/CONFIG1:DUTY
has() {
	gives ".thread_events[] | select(.role | test(\"$1\")) | \"\\(.config)/\\(.config1):\\(.duty)\"" "$2"
}

NUMA='nodes 0 0 1 1; file /sys/devices/system/node/has_memory 0-1'

@test "sums stand for Intel's FLOP events only where that spares counters" {
	local sums='0x4c7/0x0:always 0x80c7/0x0:always 0x3c7/0x0:always 0x18c7/0x0:always 0x60c7/0x0:always'
	local ice_lake='intel 0x6a; imc 0,2 uncore_imc_0' counters
	for counters in 'standin counters 8' 'file /proc/sys/kernel/nmi_watchdog 1'; do
		machine "$ice_lake; $counters"
		has ^flops "$sums"
		has read_bytes '0x1b7/0x73c000477:turns 0x1b7/0x94002380:turns'
		finds flops measured
	done
	machine "$ice_lake; standin counters 6"
	has ^flops "$sums"
	finds flops measured
	for counters in 'standin counters 10' 'standin dead 0x18c7' 'intel 0x4f; standin counters 4'; do
		machine "$ice_lake; $counters"
		has flop_part ''
	done
}

@test "local and remote reads are counted where there are NUMA nodes, and never cost the FLOPs their counters" {
	local row
	for row in '0x55 4|0x1b7/0x604000491|0x1bb/0x63b800491' '0x55 7|0x1b7/0x6040007f7|0x1bb/0x63b8007f7' \
		'0x6a|0x1b7/0x70c000477|0x1b7/0x730000477' '0x8f|0x12a/0x70c004477|0x12a/0x730004477' \
		'0xad|0x12a/0x70c004477|0x12a/0x730004477' '0xaf|0x1b7/0x184000001|0x2b7/0x730000001' \
		'0xdd|0x1b7/0x784000001|0x2b7/0x730000001'; do
		IFS='|' read -r model near far <<<"$row"
		machine "intel $model; $NUMA; imc 0,2 uncore_imc_0"
		has 'local|remote' "$near:glimpses $far:glimpses"
	done
	machine "amd 0x19 0x01; $NUMA; fabric 0,2 old"
	has 'local|remote' '0x844/0x0:glimpses 0x4044/0x0:glimpses'
	machine "amd 0x19 0x01; $NUMA; fabric 0,2 old; standin held 1"
	has 'local|remote' '0x844/0x0:glimpses 0x4044/0x0:glimpses'
	finds flops measured
	machine 'amd 0x19 0x01; fabric 0,2 old'
	has 'local|remote' ''
}

@test "the estimate has writes from Ice Lake to Granite Rapids, unless their event is dead" {
	machine 'intel 0x6a; paranoid 2'
	has write_bytes 0x1b7/0xfbff80822:turns
	finds dram_write_bytes 'estimated kernel_config'
	finds flops measured
	machine 'intel 0xad; paranoid 2'
	has write_bytes 0x12a/0xfbff80822:always
	machine 'intel 0xad; paranoid 2; standin dead 0x12a'
	has write_bytes ''
	machine 'intel 0xad; imc 0,2 uncore_imc_0'
	has write_bytes ''
}

@test "Sandy Bridge-EP and Ivy Bridge-EP: FLOPs are an upper bound" {
	local issued='0x110*1 0x2010*1 0x8010*1 0x1010*2 0x211*4 0x4010*4 0x111*8'
	machine 'intel 0x2d; imc 0,2 uncore_imc_{0..3}'
	entry sandy-bridge-ep "$issued" 'r0x304*64 w0xc04*64' 16
	fills 0x1b7/0x3fffc20077
	finds flops 'estimated upper approximate'
	machine 'intel 0x3e; imc 0,2 uncore_imc_{0..7}'
	entry ivy-bridge-ep "$issued" 'r0x304*64 w0xc04*64' 32
	fills 0x1b7/0x3fffc203f7
}

@test "Haswell-EP has no FLOPs, and Broadwell no AVX-512; channels may have gaps" {
	machine 'intel 0x3f; imc 0,2 uncore_imc_{0,1,4,5}'
	entry haswell-ep '' 'r0x304*64 w0xc04*64' 16
	fills 0x1b7/0x3fbfc007f7
	finds dram_bytes measured
	finds flops 'unavailable no_event'
	says flops fix 'dramtally simulate'
	((checked == 1))
	machine 'intel 0x4f; imc 0,2 uncore_imc_{0..7}'
	entry broadwell-ep "$INTEL_256" 'r0x304*64 w0xc04*64' 32
	((checked == 0))
}

@test "Knights Landing keeps DDR and MCDRAM apart, and leaves the uclk units alone" {
	machine 'intel 0x57; sockets 0 0; standin counters 2
		imc 0 uncore_imc_{0..5} uncore_imc_uclk_{0,1} uncore_edc_{e,u}clk_{0..7}'
	entry knights-landing '0x20c2*1 0x40c2*8' 'r0x101*64 r0x103*64 w0x102*64 w0x203*64' 28
	gives '[.socket_events[] | "\(.channel | sub("_[0-9]$"; ""))=\(.memory)"] | unique[]' \
		'uncore_edc_eclk=hbm uncore_imc=ddr'
	finds dram_bytes 'estimated upper approximate'
	finds hbm_bytes 'estimated upper approximate'
	finds flops 'estimated approximate'
}

@test "Skylake-SP and Cascade Lake differ by stepping" {
	machine "$SKYLAKE"
	entry skylake-sp "$INTEL_512" 'r0x304*64 w0xc04*64' 24
	fills '0x1b7/0x3fbc000491 0x1bb/0x3fbc000122'
	machine "$SKYLAKE; intel 0x55 7"
	entry cascade-lake "$INTEL_512" 'r0x304*64 w0xc04*64' 24
	fills 0x1b7/0x3fbc0007f7
}

@test "Ice Lake-SP ignores wrong aliases and the free-running PMUs" {
	machine 'intel 0x6a; paranoid 0; imc 0,2 uncore_imc_{0..11} uncore_imc_free_running_{0..3}
		alias_of_lines uncore_imc_0 cas_count_write event=0x04,umask=0x0c'
	entry ice-lake-sp "$INTEL_512" 'r0xf04*64 w0x3004*64' 48
}

@test "Sapphire and Emerald Rapids, with PMUs that the kernel cannot name, and Xeon Max" {
	machine 'intel 0x8f; imc 0,2 uncore_type_6_{0..7} uncore_type_12_0'
	entry sapphire-rapids "$INTEL_512" 'r0xcf05*64 w0xf005*64' 32
	finds dram_bytes measured
	machine 'intel 0x8f; imc 0,2 uncore_imc_{0..7} uncore_hbm_{0..31}'
	entry sapphire-rapids "$INTEL_512" 'r0xcf05*32 r0xcf05*64 w0xf005*32 w0xf005*64' 160
	gives '[.socket_events[] | "\(.memory)*\(.weight)"] | unique[]' 'ddr*64 hbm*32'
	finds dram_bytes 'estimated approximate'
	finds hbm_bytes 'estimated approximate'
	machine 'intel 0xcf; standin counters 10; imc 0,2 uncore_imc_{0..7}'
	entry emerald-rapids "$INTEL_512" 'r0xcf05*64 w0xf005*64' 32
	fills '0x12a/0x73c004477 0x12a/0x94002380'
}

@test "Granite Rapids and Sierra Forest count both sub-channels" {
	local both='r0xcf05*64 r0xcf06*64 w0xf005*64 w0xf006*64'
	machine 'intel 0xad; imc 0,2 uncore_imc_{0..11}'
	entry granite-rapids "$INTEL_512" "$both" 96
	finds dram_bytes measured
	machine 'intel 0xaf; imc 0,2 uncore_imc_{0..7}'
	entry sierra-forest '0x1c8*1 0x2c8*1' "$both" 64
	fills '0x1b7/0x3fbfc00001 0x2b7/0x3fbfc00002'
	finds flops 'estimated approximate'
}

@test "Clearwater Forest has Sierra Forest's FLOPs and channels, but masks of its own" {
	machine 'intel 0xdd; imc 0,2 uncore_imc_{0..11}'
	entry clearwater-forest '0x1c8*1 0x2c8*1' 'r0xcf05*64 r0xcf06*64 w0xf005*64 w0xf006*64' 96
	fills '0x1b7/0x33fbfc00001 0x2b7/0x33fbfc00002'
}

@test "Intel's client parts" {
	machine 'intel 0x9e; sockets 0 0; imc 0 uncore_imc'
	entry skylake-client "$INTEL_256" 'r0x1*64 w0x2*64' 2
	fills 0x412e/0x0
	machine 'intel 0x7e; sockets 0 0; imc 0 uncore_imc'
	entry ice-lake-client "$INTEL_512" 'r0x1*64 w0x2*64' 2
	machine 'intel 0x8c; sockets 0 0; imc 0 uncore_imc_free_running_{0,1}'
	entry tiger-lake "$INTEL_512" 'r0x20ff*64 w0x30ff*64' 4
}

@test "Alder Lake counts FLOPs on its performance cores only, and says so" {
	local memory='sockets 0 0 0 0; imc 0 uncore_imc_{0,1} uncore_imc_free_running_{0,1}'
	machine "intel 0x97; hybrid 0-1 2-3; $memory"
	entry alder-lake "$INTEL_256" 'r0x20ff*64 w0x30ff*64' 4
	gives '[.thread_events[] | select(.role == "flops").type] | unique[]' 4
	gives '.thread_events[] | select(.role == "cycles").config' '0xa00000000 0x400000000'
	finds flops 'estimated lower no_event'
	machine "intel 0x97; $memory"
	finds flops measured
}

@test "Meteor Lake has other FLOP events on each kind of core" {
	machine 'intel 0xaa; sockets 0 0 0 0; hybrid 0-1 2-3; imc 0 uncore_imc_free_running_{0,1}'
	entry meteor-lake '0x1c7*1 0x1c8*1 0x2c7*1 0x2c8*1 0x4c7*2 0x10c7*4 0x8c7*4 0x20c7*8' \
		'r0x20ff*64 w0x30ff*64' 4
	gives '.thread_events[] | select(.role == "flops" and .type == 10).config' '0x1c8 0x2c8'
	finds dram_bytes 'estimated upper approximate'
}

@test "Zen 1 is read on every die, and says when the kernel hides some" {
	local naples='amd 0x17 0x01; sockets 0 0 0 0 1 1 1 1; caches 0 1 2 3 4 5 6 7'
	machine "$naples; fabric 0,2,4,6 old"
	entry zen1 '0xf003*1 0xf03*1' 'b0x3807*64 b0x3847*64' 8
	gives '.socket_events[] | select(.socket == 1).channel' \
		'die0/amd_df_0 die0/amd_df_1 die1/amd_df_0 die1/amd_df_1'
	finds dram_bytes 'estimated approximate'
	machine "$naples; fabric 0,4 old"
	finds dram_bytes 'estimated lower kernel_config'
}

@test "Zen 2 and Zen 3 have eight channels as EPYC, and two as Ryzen" {
	machine 'amd 0x17 0x31; fabric 0,2 old'
	entry zen2-epyc '0xf03*1' "$FABRIC_8" 16
	fills '0x4843/0x0 0x485a/0x0'
	machine 'amd 0x17 0x71; sockets 0 0; fabric 0 old'
	entry zen2-ryzen '0xf03*1' 'b0x3807*64 b0x3847*64' 2
	machine 'amd 0x19 0x30; fabric 0,2 old'
	entry zen3-epyc '0xf03*1' "$FABRIC_8" 16
	fills 0x4844/0x0
	finds dram_bytes 'estimated approximate'
	finds dram_write_bytes 'unavailable no_event'
	((checked == 0))
	machine 'amd 0x19 0x21; sockets 0 0; fabric 0 old'
	entry zen3-ryzen '0xf03*1' 'b0x3807*64 b0x3847*64' 2
}

@test "Zen 4 and Zen 5 prefer amd_umc, and place each by its cpumask" {
	local umcs='fabric 0,2 new; umc 0 amd_umc_{0..9}; umc 2 amd_umc_{10..21}'
	machine "amd 0x19 0x11; $umcs"
	entry zen4-epyc '0x1f03*1' 'r0x10a*64 w0x20a*64' 44
	gives '.socket_events | group_by(.socket)[] | length' '20 24'
	finds dram_bytes measured
	machine "amd 0x19 0x61; $umcs"
	entry zen4 '0x1f03*1' 'r0x10a*64 w0x20a*64' 44
	machine "amd 0x1a 0x02; $umcs"
	entry zen5-epyc '0xf03*1' 'r0x10a*64 w0x20a*64' 44
	fills 0x100004865/0x0
	machine "amd 0x1a 0x44; $umcs"
	entry zen5 '0xf03*1' 'r0x10a*64 w0x20a*64' 44
}

@test "Zen 6 has amd_umc, and no fabric to fall back on" {
	machine 'amd 0x1a 0x50; fabric 0,2 new; umc 0 amd_umc_{0..15}; umc 2 amd_umc_{16..31}'
	entry zen6 '0xf03*1' 'r0x10a*64 w0x20a*64' 64
	fills 0x100004865/0x0
	machine 'amd 0x1a 0xd8; fabric 0,2 new'
	entry zen6 '0xf03*1' '' 0
}

@test "Zen 4 and Zen 5 fall back on amd_df, unless its formats are too narrow" {
	local on='.socket_events[] | select(.socket == 0 and .channel == "amd_df_'
	machine 'amd 0x19 0x11; fabric 0,2 new'
	gives "${on}0\").config" '0x700fe1f 0x700ff1f 0xb00fe1f 0xb00ff1f'
	gives "${on}11\" and .role == \"read_bytes\").config" '0x20700fedf 0x20b00fedf'
	gives '.socket_events | length' 96
	finds dram_bytes scaled
	machine 'amd 0x19 0x11; sockets 0 0; fabric 0 new'
	gives '.socket_events | length' 24
	machine 'amd 0x1a 0x11; fabric 0,2 new'
	gives "${on}11\").config" '0x20f00fedf 0x20f00ffdf'
	machine 'amd 0x19 0x11; fabric 0,2 old'
	finds dram_bytes 'estimated lower kernel_config'
}

@test "AMD's FLOPs are in doubt on an old kernel, unless it pairs the counters" {
	machine 'amd 0x17 0x31; release 5.4.0-42-generic; standin paired -1'
	finds flops 'estimated old_kernel'
	machine 'amd 0x17 0x31; release 4.18.0-305.el8.x86_64'
	finds flops measured
	machine 'amd 0x17 0x31; release 5.14.0'
	finds flops measured
}

@test "Graviton 2, 3 and 4; Altra is not taken for one" {
	local mesh='cpumask=0 format/type=config:0-15 format/eventid=config:16-26'
	machine "arm 0xd0c; sockets 36 36; pmu arm_cmn_0 $mesh"
	entry neoverse-n1 '' 'b0xd0005*64' 1
	finds flops 'unavailable no_event'
	machine "arm 0xd0c; pmu arm_cmn_0 $mesh; pmu arm_dmc620_10008c"
	finds dram_bytes 'estimated lower unknown_processor'
	machine "arm 0xd40; sockets 0 0; standin vector_bits 256; pmu arm_cmn_0 $mesh"
	entry neoverse-v1 '0x80c1*1 0x80c0*2' 'b0xd0005*64' 1
	fills 0x37/0x0
	finds flops 'estimated upper approximate'
	machine "arm 0xd4f; pmu 'arm_cmn_0 arm_cmn_1' $mesh; pmu arm_cmn_0 cpumask=2"
	entry neoverse-v2 '0x80c0*1 0x80c1*1' 'b0xd0200*64' 2
	gives '.socket_events[] | "\(.channel)@\(.socket)"' 'arm_cmn_0@1 arm_cmn_1@0'
}

@test "Grace, and a small Arm instance whose FLOP events count nothing" {
	machine 'arm 0xd4f; pmu nvidia_scf_pmu_0 cpumask=0 format/event=config:0-32
		pmu nvidia_scf_pmu_1 cpumask=2 format/event=config:0-32'
	entry neoverse-v2 '0x80c0*1 0x80c1*1' 'r0x1a5*32 w0x1db*1' 4
	finds dram_bytes 'estimated lower approximate'
	says dram_bytes cause GPU
	machine 'arm 0xd4f; standin dead 0x80c1; file /sys/class/dmi/id/sys_vendor "Amazon EC2"
		file /sys/class/dmi/id/product_name c8g.large'
	finds flops 'unavailable no_event'
	finds dram_bytes 'estimated lower no_pmu'
}

@test "Neoverse N2 and V3 read only a mesh that the kernel's files describe, or Yitian's controllers" {
	local mesh='pmu arm_cmn_0 cpumask=0 format/type=config:0-15 format/eventid=config:16-26'
	machine "arm 0xd49; sockets 0 0; $mesh identifier=43c01"
	entry neoverse-n2 '0x80c0*1 0x80c1*1' 'b0xd0005*64' 1
	machine "arm 0xd49; sockets 0 0; $mesh identifier=43c01; pmu 'ali_drw_21000 ali_drw_21080' cpumask=0 \
		format/event=config:0-7 events/hif_rd=event=0x2 events/hif_wr=event=0x1 events/hif_rmw=event=0x3"
	entry neoverse-n2 '0x80c0*1 0x80c1*1' 'r0x2*64 w0x1*64 w0x3*64' 6
	machine "arm 0xd84; sockets 0 0; $mesh identifier=43e00"
	entry neoverse-v3 '0x80c0*1 0x80c1*1' '' 0
	fills 0x37/0x0
	gives '.metrics.dram_bytes | .quality, .bound, .reason' 'estimated lower unknown_processor'
}

@test "A64FX has FLOPs by precision, and lines of 256 bytes from its cores alone" {
	machine 'arm 0x001 0x46; sockets 0 0; standin counters 8; standin vector_bits 512'
	entry a64fx '0x80c3*1 0x80c5*1 0x80c7*1 0x80c2*4 0x80c4*4 0x80c6*4' '' 0
	gives '.thread_events | sort_by(.role)[] | select(.role | test("_bytes")) | "\(.config)*\(.weight)"' \
		'0x17*256 0x325*-256 0x326*-256 0x18*256'
	gives '.metrics.dram_write_bytes.quality' estimated
	says dram_bytes cause 'no PMU'
}

@test "Kunpeng 920 is read at each die's home agents, and has no FLOPs" {
	machine 'arm 0xd01 0x48; sockets 0 0 0 0; pmu "hisi_sccl1_hha2 hisi_sccl1_hha3 hisi_sccl1_ddrc0" cpumask=0
		pmu "hisi_sccl3_hha0 hisi_sccl3_hha1 hisi_sccl3_l3c0" cpumask=2'
	entry kunpeng-920 '' 'r0x1c*64 r0x1e*128 w0x1d*64 w0x1f*128' 16
	finds dram_bytes measured
	finds flops 'unavailable no_event'
}

@test "an unknown processor gets the kernel's aliases, scaled once" {
	local imcs='intel 0xfe; imc 0,2 uncore_imc_{0,1}; both="uncore_imc_0 uncore_imc_1"'
	machine "$imcs"'; alias_of_lines "$both" cas_count_read event=0x05,umask=0xcf
		alias_of_lines "$both" cas_count_write event=0x05,umask=0xf0'
	entry null '' 'r0xcf05*64 w0xf005*64' 8
	finds dram_bytes measured
	finds flops 'unavailable unknown_processor'
	says flops fix 'match = vendor=GenuineIntel family=0x6 model=0xfe' prefix/etc/dramtally/
	machine "$imcs"'; for sub in 0 1; do
		alias_of_lines "$both" cas_count_read_sch$sub event=$((5 + sub)),umask=0xcf
		alias_of_lines "$both" cas_count_write_sch$sub event=$((5 + sub)),umask=0xf0; done'
	entry null '' 'r0xcf05*64 r0xcf06*64 w0xf005*64 w0xf006*64' 16
	machine "$imcs"
	finds dram_bytes 'estimated lower unknown_processor'
}

@test "every entry of the table is tested here" {
	local names name
	names=$(sed -n '/unknown/d; s/^\[processor \(.*\)\]/\1/p' "$SOURCE/preload/libexec/table/processors.table")
	contains "$names" skylake-sp
	for name in $names; do
		grep -q "^	entry $name " "$BATS_TEST_FILENAME" || fail "$name has no test"
	done
}

@test "docs/reference/processors.md is current" {
	"$BUILD/tests/probe/table-manual" <"$SOURCE/docs/reference/processors.md" >made.md
	diff "$SOURCE/docs/reference/processors.md" made.md || fail "run 'make update-docs'"
}
