#!/usr/bin/env bats
# --estimate. How near it comes depends on the machine's load, and is for "make bench" to say. These
# tests ask what does not: the ratios that bursts count exactly, and the totals within a factor.
# shellcheck disable=SC2016 # jq's variables

load ../lib/common

N=$((1 << 21))

setup() {
	enter_scratch
	need_translator
	compile bare cc without_counters.c
	compile kernels cc paper_kernels.c
}

# estimated ARGUMENT...: the report of one run on a node without counters, in report.json.
estimated() {
	rm -rf dramtally-out
	./bare dramtally run --estimate "$@" >out 2>err || fail "$(<err)"
	dramtally report --format json >report.json
}

ESTIMATE='.quality == "estimated" and .bound == null and (.error | above(0))'

@test "one run gives FLOPs, bytes, rates and a timeline, each with its error" {
	estimated --cache 2M ./kernels triad $N 800
	[[ $(<out) == 7 ]]
	holds report.json ".metrics | every(.flops, .flops_per_second, .dram_bytes, .dram_read_bytes,
		.dram_write_bytes, .dram_bytes_per_second, .arithmetic_intensity; $ESTIMATE)"
	holds report.json ".metrics | (.flops.value | near(800 * 2 * $N; 0.5))
		and (.arithmetic_intensity.value | near(2 / 32; 0.2))
		and (.dram_write_bytes.value / .dram_bytes.value | near(8 / 32; 0.2))
		and .double_precision_share.value == 1 and .scalar_share.value == 1
		and (.flops_per_second.error / .flops_per_second.value / (.flops.error / .flops.value) | near(1; 0.001))
		and (.cpu_seconds | .quality == \"measured\" and (has(\"error\") | not))"
	holds report.json '.metrics.flops.value as $all
		| every(.timeline[]; .flops_quality == "estimated" and (.flops_error | above(0)))
		and ([.timeline[] | .flops_per_second * .seconds] | add | near($all; 0.1))'
	contains "$(<err)" "estimated +-"
	/usr/bin/python3 -m jsonschema -i report.json "$SOURCE/post/output/report.schema.json"
}

@test "ranks, threads and functions get their own" {
	need_mpi
	need_feature LIBDW
	compile kernels cc paper_kernels.c -fopenmp
	OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive estimated --cache 2M --functions \
		"$MPIRUN" -n 2 ./kernels triad $N 800
	holds report.json ".functions[] | select(.name | startswith(\"triad\")) | select(.metrics.flops.value > 0)
		| .metrics | (.flops | $ESTIMATE) and (.arithmetic_intensity.value | near(2 / 32; 0.2))"
	dramtally report --format json --by thread >report.json
	holds report.json "(.threads | length == 4)
		and every(.threads[].metrics.flops; $ESTIMATE and (.value | near(800 * $N; 0.5)))"
	dramtally report --format json --by rank >report.json
	holds report.json "(.ranks | length == 2) and every(.ranks[].metrics | .flops, .dram_bytes; $ESTIMATE)"
}

@test "a simulated run takes the place of the totals, and leaves the timeline" {
	estimated --cache 2M ./kernels triad $N 200
	dramtally simulate --cache 2M ./kernels triad $N 200
	dramtally report --format json >report.json
	holds report.json ".metrics.flops | .quality == \"simulated\" and .value == 200 * 2 * $N and (has(\"error\") | not)"
	holds report.json 'every(.timeline[]; .flops_quality == "estimated")'
}

@test "loops are counted by their induction variables, whichever way those go" {
	local step
	for step in 'sub $24, %0' 'add $-24, %0' 'dec %0; sub $23, %0' 'lea -24(%0), %0; test %0, %0'; do
		cc -O2 -x c -o steps - <<<"int main(void) { for (long i = 0; i < 300000; i++) { long n = 24 * 1000;
			__asm__ volatile(\"1: addsd %%xmm1, %%xmm0; addsd %%xmm1, %%xmm0; $step; jnz 1b; xor %k0, %k0\"
				: \"+a\"(n) : : \"xmm0\"); } }"
		estimated ./steps
		holds report.json '.metrics.flops.value | near(300000 * 1000 * 2; 0.5)'
	done
}

@test "a run that is too short gets no figure, and is pointed to the simulator" {
	estimated ./kernels dot 8 1
	holds report.json '.metrics.dram_bytes | unavailable and .reason == "too_few_bursts"
		and (.fix | contains("dramtally simulate"))'
}

@test "time in long system calls is not filled with FLOPs" {
	cc -O2 -x c -o populates - <<<'#include <sys/mman.h>
		int main(void) { volatile double x = 0; for (int round = 0; round < 5; round++) {
			for (int i = 0; i < 20000000; i++) x = x + 1;
			munmap(mmap(0, 1 << 29, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), 1 << 29); } }'
	estimated ./populates
	holds report.json '.metrics.flops.value | near(5 * 20000000; 0.6)'
}

@test "a loop of tiny calls gets a wide range, and the simulator is offered" {
	cc -O2 -x c -o calls - <<<'__attribute__((noinline)) double next(double x) { __asm__ volatile(""); return x + 1; }
		int main(void) { for (long i = 0; i < 200000000; i++) { double y = next(1); __asm__("" : : "x"(y)); } }'
	estimated ./calls
	holds report.json '.metrics.flops | (.error / .value | above(0.1))'
	holds report.json '.metrics.dram_bytes | .reason | IN("rough_estimate", "too_few_bursts")'
	contains "$(<err)" "dramtally simulate"
}

@test "it is never on unless asked for, and is offered where counters are missing" {
	run -0 ./bare dramtally run sh -c 'echo "$LD_PRELOAD"; ./kernels dot 1000 200000'
	lacks "$output" translator
	contains "$(tr -s ' \n' ' ' <<<"$output")" "dramtally run --estimate"
	run ./bare dramtally check
	contains "$output" "dramtally run --estimate"
	DRAMTALLY_ESTIMATE=1 run -0 ./bare dramtally run sh -c 'echo "$LD_PRELOAD"'
	contains "$output" libdramtally-translator.so
	run -2 dramtally run --cache 8M ./kernels
	contains "$output" "add --estimate"
}

@test "a bare preload needs the translator beside it, and says so" {
	DRAMTALLY_ALL=1 DRAMTALLY_ESTIMATE=1 ./bare env LD_PRELOAD="$LIBRARY" ./kernels dot 1000 200000
	dramtally report --format json >report.json
	holds report.json 'warns("estimate_unavailable") and (.metrics.flops | unavailable)'
	rm -r dramtally-out
	DRAMTALLY_ALL=1 DRAMTALLY_ESTIMATE=1 ./bare env LD_PRELOAD="$LIBRARY:${LIBRARY%.so}-translator.so" \
		./kernels dot 1000 200000
	dramtally report --format json >report.json
	holds report.json ".metrics.flops | $ESTIMATE"
}

@test "where code may not be written, the job runs without it and is told why" {
	compile confined cc without_writable_code.c
	run -0 ./confined dramtally run --estimate ./kernels dot 8 1
	contains "$output" "without an estimate: the process may not have memory that is both writable and executable"
	[[ ${lines[1]} == 16 ]]
}
