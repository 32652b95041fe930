#!/usr/bin/env bats
# The simulator, against counts worked out on paper.
# shellcheck disable=SC2016 # jq's variables

load ../lib/common

N=$((1 << 20))

setup() {
	enter_scratch
	need_feature VALGRIND
	compile kernels cc paper_kernels.c
}

# simulated ARGUMENT...: the report of one run, in report.json.
simulated() {
	rm -rf dramtally-out
	dramtally simulate "$@" >out 2>err || fail "$(<err)"
	dramtally report --format json >report.json
}

# counted FLOPS READ WRITTEN: three sums for the shell.
counted() {
	holds report.json ".metrics.flops.value | near($(($1)); 0.001)"
	holds report.json ".metrics.dram_read_bytes.value | near($(($2)); 0.02)"
	holds report.json ".metrics.dram_write_bytes.value | near($(($3)); 0.02)"
}

need_avx2() {
	grep -qw avx2 /proc/cpuinfo || skip "needs an x86-64 processor with AVX2"
}

# In all of these, filling an array reads it as well as writing it, and so does storing a result.

@test "a triad, scalar or vectorised, is simulated and has no rates" {
	simulated --cache 1M ./kernels triad $N 4
	counted "4 * 2 * N" "(2 * 8 + 4 * 24) * N" "(2 * 8 + 4 * 8) * N"
	[[ $(<out) == 7 ]]
	holds report.json '[.metrics | .flops, .dram_bytes, .arithmetic_intensity | .quality]
		| unique == ["simulated"]'
	holds report.json '.metrics.dram_bytes.source | contains("1 MiB")'
	holds report.json '.metrics.dram_bytes_per_second | unavailable'

	need_avx2
	compile kernels cc paper_kernels.c -O3 -mavx2 -mfma
	simulated --cache 1M ./kernels triad $N 4
	counted "4 * 2 * N" "(2 * 8 + 4 * 24) * N" "(2 * 8 + 4 * 8) * N"
}

@test "a dot product" {
	simulated --cache 1M ./kernels dot $N 4
	counted "4 * 2 * N" "(2 * 8 + 4 * 16) * N" "2 * 8 * N"
}

@test "a stencil, in a cache whose size is no power of two" {
	simulated --cache 1.375M ./kernels stencil 1024 4
	counted "4 * 5 * 1022 * 1022" "(2 * 8 + 4 * 16) * N" "(2 * 8 + 4 * 8) * N"
}

@test "a sparse matrix-vector product" {
	# A row has 16 values and 16 indices, a start, and an element each of x and y.
	local rows=$((N / 4)) inputs=$((16 * 8 + 16 * 4 + 4 + 8))
	simulated --cache 512K ./kernels spmv $rows 3
	counted "3 * 32 * rows" "($inputs + 3 * ($inputs + 8)) * rows" "($inputs + 3 * 8) * rows"
}

@test "a triad inside the cache moves almost nothing" {
	simulated --cache 1M ./kernels triad 32768 500
	holds report.json '.metrics.flops.value | near(2 * 32768 * 500; 0.001)'
	holds report.json '.metrics.dram_bytes.value < 0.005 * 32 * 32768 * 500'
}

@test "each thread has its own counts" {
	compile kernels cc paper_kernels.c -fopenmp
	OMP_NUM_THREADS=4 simulated --cache 1M ./kernels triad $N 4
	counted "4 * 2 * N" "(2 * 8 + 4 * 24) * N" "(2 * 8 + 4 * 8) * N"
	dramtally report --format json --by thread >report.json
	holds report.json "[.threads[].metrics.flops.value | near(2 * $N; 0.001)] == [true, true, true, true]"
}

@test "instructions that Valgrind takes apart count as what they are" {
	local expected='{"addsubpd": 2, "vaddsubps": 8, "haddps": 4, "dpps": 7, "vdpps": 14, "dppd": 3,
		"fma_sd": 2, "fma_pd128": 4, "fma_ps256": 16, "overwritten": 1, "x87": 2, "no_arithmetic": 0}'
	need_avx2
	need_feature LIBDW
	compile traps cc counting_traps.c
	mapfile -t traps < <(jq -r 'keys[]' <<<"$expected")
	simulated --functions ./traps "${traps[@]}"
	holds report.json "(.functions | map({(.name): .metrics.flops.value}) | add) as \$got
		| $expected | to_entries | every(.value * 100000 == (\$got[.key] // 0))"
}

@test "an FMA keeps its width, its precision and its single rounding" {
	need_avx2
	compile traps cc counting_traps.c
	simulated ./traps fma_sd fma_pd128 fma_ps256 fused_results
	holds report.json '.metrics | (.scalar_share.value | near(2 / 22; 0.001))
		and (.vector_128_share.value | near(4 / 22; 0.001))
		and (.vector_256_share.value | near(16 / 22; 0.001))
		and (.single_precision_share.value | near(16 / 22; 0.001))'
	[[ $(<out) == "0x1p-60 0x1p-26" ]]
}

@test "streaming stores are not read first, and odd accesses touch the right lines" {
	# Read and written, in units of the array's 8 MiB.
	local expected='{"plain_stores": [1, 1], "streaming_stores": [0, 1], "streaming_words": [0, 1],
		"straddling_loads": [1, 0], "spaced_loads": [0.5, 0], "masked_out": [0, 0], "atomics": [1, 1]}'
	need_avx2
	need_feature LIBDW
	compile traps cc counting_traps.c
	mapfile -t traps < <(jq -r 'keys[]' <<<"$expected")
	simulated --functions --cache 256K ./traps "${traps[@]}"
	holds report.json "(.functions | map({(.name): [.metrics | .dram_read_bytes, .dram_write_bytes
		| .value / 8388608 * 100 | round / 100]}) | add) as \$got
		| $expected | to_entries | every(.value == (\$got[.key] // [0, 0]))"
}

@test "an instruction that Valgrind lacks is told with how to rebuild, and a deliberate trap is not" {
	need_avx2
	compile traps cc counting_traps.c
	ulimit -c 0
	run -132 dramtally simulate ./traps avx512
	contains "$output" "/traps uses an AVX-512 instruction"
	contains "$output" "rebuild that file with -march=haswell"
	run -132 dramtally simulate ./traps trap
	lacks "$output" rebuild
}

@test "it pairs with the native run, also from behind a wrapper script" {
	printf '#!/bin/sh\ndate | sort >/dev/null\nenv ./kernels "$@"\nexit 3\n' >wrapper
	chmod +x wrapper
	run -3 dramtally run ./wrapper dot 1000 100000
	run -3 dramtally simulate --cache 1M ./wrapper dot 1000 100000
	dramtally report --format json >report.json
	holds report.json '.metrics.flops.value | near(2 * 1000 * 100000; 0.001)'
	holds report.json '.job.ranks == 1 and .metrics.dram_bytes_per_second.value > 0'
}

@test "ranks divide the cache between them, and say nothing" {
	local alone
	need_mpi
	simulated ./kernels triad 64 1
	alone=$(jq '.metrics.dram_bytes.source | split(" ")[0] | tonumber' report.json)
	# As many ranks as make each one's part less than one cache, however many the node has.
	OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=4096 OMPI_COMM_WORLD_LOCAL_SIZE=4096 \
		simulated ./kernels triad 64 1
	holds report.json "$alone >= 1 and (.metrics.dram_bytes.source | contains(\"KiB\"))"

	compile waiting "$MPICC" waiting.c
	run -0 "$MPIRUN" -n 2 dramtally simulate -o ranks ./waiting
	[[ -z $output ]]
	dramtally report --format json ranks >report.json
	holds report.json '.job | .ranks == 2 and .state == "completed"'
}

@test "Open MPI starts its helper for a program that has no launcher" {
	need_mpi
	compile waiting "$MPICC" waiting.c
	simulated ./waiting
	holds report.json '.job.ranks == 1 and .metrics.flops.quality == "simulated"'
}

@test "a launcher is refused, and told of if a script has it" {
	run -2 dramtally simulate mpirun -n 2 ./kernels
	contains "$output" "mpirun [ITS OPTIONS] dramtally simulate"
	printf '#!/bin/sh\necho launched\n' >srun
	chmod +x srun
	run -0 dramtally simulate sh -c './srun ./kernels'
	contains "$output" "put 'dramtally simulate' after srun"
	contains "$output" launched
}

@test "bad sizes and commands are refused" {
	local size
	for size in 0 4K 1T big; do
		run -2 dramtally simulate --cache $size ./kernels
		contains "$output" --cache
	done
	run -127 dramtally simulate ./missing
	contains "$output" "was not found"
}

@test "the program gets the stack that its limit allows" {
	ulimit -s 131072 || skip "needs a higher limit on the stack"
	cc -x c -o deep - <<<'int main(void) { volatile char big[100 << 20];
		for (int i = sizeof(big) - 1; i >= 0; i -= 4096) big[i] = 0; return big[4095]; }'
	simulated ./deep
}

@test "it works in a moved prefix, with no Valgrind at hand" {
	mkdir -p "moved here"
	cp -r "$BUILD"/{bin,lib,libexec} "moved here"
	env -i "moved here/bin/dramtally" simulate --cache 1M ./kernels dot $N 1 2>err
	lacks "$(<err)" ERROR
	dramtally report --format json >report.json
	counted "2 * N" "(2 * 8 + 16) * N" "2 * 8 * N"
}
