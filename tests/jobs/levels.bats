#!/usr/bin/env bats
# The traffic of L1, L2 and L3, against paper. A triad loads and stores 24 bytes for each element,
# and moves 32 between any two levels that it overflows.

load ../lib/common
load ../lib/reports

setup() {
	enter_scratch
	need_translator
	need_feature LIBDW
	L1=$(getconf LEVEL1_DCACHE_SIZE) L2=$(getconf LEVEL2_CACHE_SIZE)
	((L1 > 0 && L2 >= 8 * L1)) || skip "needs the sizes of the caches"
	compile kernels cc paper_kernels.c
}

levels() {
	dramtally report --by level --format json >report.json
}

# moves ELEMENTS L1 L2 L3 DRAM: the triad's bytes for each element, to a tenth of a level's 32.
moves() {
	local level metric elements=$1
	for level in l1 l2 l3 dram; do
		shift
		metric=".levels[0] | select(.name == \"triad\") | .metrics.${level}_bytes.value"
		holds report.json "$metric / $elements | within($1; 3.2)" || return
	done
}

# triad_moves BYTES L1 L2 L3 DRAM: of a simulated triad whose arrays have that size together.
triad_moves() {
	local length=$(($1 / 24)) passes
	passes=$((100000000 / length))
	rm -rf dramtally-out
	dramtally simulate --cache $((8 * L2)) ./kernels triad $length $passes 2>/dev/null
	levels
	moves $((length * passes)) "${@:2}"
}

@test "a kernel has traffic at each level that its data overflows, and at no other" {
	triad_moves $((L1 / 3)) 24 0 0 0
	triad_moves $((2 * L1)) 24 32 0 0
	triad_moves $((4 * L2)) 24 32 32 0
	triad_moves $((24 * L2)) 24 32 32 32
	need_python jsonschema
	"$PYTHON" -m jsonschema -i report.json "$SOURCE/post/output/report.schema.json"
}

@test "an estimate has them too, with their errors" {
	compile bare cc without_counters.c
	./bare dramtally run --estimate ./kernels triad $((L1 / 12)) $((8000000000 / L1)) 2>/dev/null
	levels
	holds report.json '.levels[0] | .name == "triad" and (.metrics
		| (.l2_bytes.value / .l1_bytes.value | near(32 / 24; 0.1))
		and every(.l1_bytes, .l2_bytes; .quality == "estimated" and (.error | above(0))))'
}

@test "a kernel is held to the nearest of the roofs that calibrate has measured" {
	((EUID == 0 || $(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "needs perf_event_open"
	dramtally calibrate --seconds 0.1 --output measured.json >/dev/null
	holds measured.json 'every(.points[] | .l1_bytes_per_second, .l2_bytes_per_second, .l3_bytes_per_second; above(1e8))'
	jq '.points[] += {l1_bytes_per_second: 8e10, l2_bytes_per_second: 2e10}' measured.json >roofs.json
	for command in run simulate; do
		dramtally $command ./kernels triad $((L1 / 12)) $((3000000000 / L1)) 2>/dev/null
	done
	dramtally report --by level --roofs roofs.json --format json >report.json
	holds report.json '.levels[0] | .name == "triad" and .level == "L2"
		and (.roof_share / .metrics.l2_bytes_per_second.value | near(1 / 2e10; 0.001))'

	jq 'del(.points[] | .l1_bytes_per_second, .l2_bytes_per_second, .l3_bytes_per_second)' measured.json >old.json
	dramtally report --roofs old.json --format json >report.json
	holds report.json '.roofs | .l2_bytes_per_second.reason == "no_roofs" and (.dram_bytes_per_second.value | above(0))'
}

@test "a run that has not counted them says how to" {
	dramtally run ./kernels triad 1000 200000 2>/dev/null
	contains "$(dramtally report --by level)" "--estimate"
}
