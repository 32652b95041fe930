#!/usr/bin/env bats
# The simulator, against counts worked out on paper. Each count is asked of every engine.
# shellcheck disable=SC2016 # jq's variables

load ../lib/common

N=$((1 << 20))

setup() {
	enter_scratch
	find_engines
	compile kernels cc paper_kernels.c
}

find_engines() {
	ENGINES=()
	! has_feature ZYDIS || ENGINES+=(translator)
	! has_feature VALGRIND || ENGINES+=(valgrind)
	((${#ENGINES[@]})) || skip "built without a simulator"
}

# simulated ARGUMENT...: the report of one run, in report.json. It is by $ENGINE, if that is set.
simulated() {
	rm -rf dramtally-out
	dramtally simulate --engine "${ENGINE:-auto}" "$@" >out 2>err || fail "$(<err)"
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

# The decoder's own test covers every encoding on any processor.
need_avx512() {
	need_translator
	need_feature LIBDW
	grep -qw avx512vl /proc/cpuinfo || skip "needs AVX-512 (optional)"
	compile traps cc counting_traps.c
}

# In all of these, filling an array reads it as well as writing it, and so does storing a result.

@test "a triad, scalar or vectorised, is simulated and has no rates" {
	for ENGINE in "${ENGINES[@]}"; do
		simulated --cache 1M ./kernels triad $N 4
		counted "4 * 2 * N" "(2 * 8 + 4 * 24) * N" "(2 * 8 + 4 * 8) * N"
		[[ $(<out) == 7 ]]
		holds report.json '[.metrics | .flops, .dram_bytes, .arithmetic_intensity | .quality]
			| unique == ["simulated"]'
		holds report.json '.metrics.dram_bytes.source | contains("1 MiB")'
		holds report.json '.metrics.dram_bytes_per_second | unavailable'
	done

	need_avx2
	compile kernels cc paper_kernels.c -O3 -mavx2 -mfma
	for ENGINE in "${ENGINES[@]}"; do
		simulated --cache 1M ./kernels triad $N 4
		counted "4 * 2 * N" "(2 * 8 + 4 * 24) * N" "(2 * 8 + 4 * 8) * N"
	done
}

@test "a dot product" {
	for ENGINE in "${ENGINES[@]}"; do
		simulated --cache 1M ./kernels dot $N 4
		counted "4 * 2 * N" "(2 * 8 + 4 * 16) * N" "2 * 8 * N"
	done
}

@test "a stencil, in a cache whose size is no power of two" {
	for ENGINE in "${ENGINES[@]}"; do
		simulated --cache 1.375M ./kernels stencil 1024 4
		counted "4 * 5 * 1022 * 1022" "(2 * 8 + 4 * 16) * N" "(2 * 8 + 4 * 8) * N"
	done
}

@test "a sparse matrix-vector product" {
	# A row has 16 values and 16 indices, a start, and an element each of x and y.
	local rows=$((N / 4)) inputs=$((16 * 8 + 16 * 4 + 4 + 8))
	for ENGINE in "${ENGINES[@]}"; do
		simulated --cache 512K ./kernels spmv $rows 3
		counted "3 * 32 * rows" "($inputs + 3 * ($inputs + 8)) * rows" "($inputs + 3 * 8) * rows"
	done
}

@test "a triad inside the cache moves almost nothing" {
	for ENGINE in "${ENGINES[@]}"; do
		simulated --cache 1M ./kernels triad 32768 500
		holds report.json '.metrics.flops.value | near(2 * 32768 * 500; 0.001)'
		holds report.json '.metrics.dram_bytes.value < 0.005 * 32 * 32768 * 500'
	done
}

@test "each thread has its own counts" {
	compile kernels cc paper_kernels.c -fopenmp
	for ENGINE in "${ENGINES[@]}"; do
		OMP_NUM_THREADS=4 simulated --cache 1M ./kernels triad $N 4
		counted "4 * 2 * N" "(2 * 8 + 4 * 24) * N" "(2 * 8 + 4 * 8) * N"
		dramtally report --format json --by thread >report.json
		holds report.json "[.threads[].metrics.flops.value | near(2 * $N; 0.001)] == [true, true, true, true]"
	done
}

@test "instructions that Valgrind takes apart count as what they are" {
	local expected='{"addsubpd": 2, "vaddsubps": 8, "haddps": 4, "dpps": 7, "vdpps": 14, "dppd": 3,
		"fma_sd": 2, "fma_pd128": 4, "fma_ps256": 16, "overwritten": 1, "x87": 2, "no_arithmetic": 0}'
	need_avx2
	need_feature LIBDW
	compile traps cc counting_traps.c
	mapfile -t traps < <(jq -r 'keys[]' <<<"$expected")
	for ENGINE in "${ENGINES[@]}"; do
		simulated --functions ./traps "${traps[@]}"
		holds report.json "(.functions | map({(.name): .metrics.flops.value}) | add) as \$got
			| $expected | to_entries | every(.value * 100000 == (\$got[.key] // 0))"
	done
}

@test "an FMA keeps its width, its precision and its single rounding" {
	need_avx2
	compile traps cc counting_traps.c
	for ENGINE in "${ENGINES[@]}"; do
		simulated ./traps fma_sd fma_pd128 fma_ps256 fused_results
		holds report.json '.metrics | (.scalar_share.value | near(2 / 22; 0.001))
			and (.vector_128_share.value | near(4 / 22; 0.001))
			and (.vector_256_share.value | near(16 / 22; 0.001))
			and (.single_precision_share.value | near(16 / 22; 0.001))'
		[[ $(<out) == "0x1p-60 0x1p-26" ]]
	done
}

@test "streaming stores are not read first, and odd accesses touch the right lines" {
	# Read and written, in units of the array's 8 MiB.
	local expected='{"plain_stores": [1, 1], "streaming_stores": [0, 1], "streaming_words": [0, 1],
		"straddling_loads": [1, 0], "spaced_loads": [0.5, 0], "masked_out": [0, 0], "atomics": [1, 1]}'
	need_avx2
	need_feature LIBDW
	compile traps cc counting_traps.c
	mapfile -t traps < <(jq -r 'keys[]' <<<"$expected")
	for ENGINE in "${ENGINES[@]}"; do
		simulated --functions --cache 256K ./traps "${traps[@]}"
		holds report.json "(.functions | map({(.name): [.metrics | .dram_read_bytes, .dram_write_bytes
			| .value / 8388608 * 100 | round / 100]}) | add) as \$got
			| $expected | to_entries | every(.value == (\$got[.key] // [0, 0]))"
	done
}

@test "an instruction that Valgrind lacks is told with how to rebuild, and a deliberate trap is not" {
	need_avx2
	need_feature VALGRIND
	compile traps cc counting_traps.c
	ulimit -c 0
	run -132 dramtally simulate --engine valgrind ./traps avx512
	contains "$output" "/traps uses an AVX-512 instruction"
	contains "$output" "rebuild that file with -march=haswell"
	for ENGINE in "${ENGINES[@]}"; do
		run -132 dramtally simulate --engine "$ENGINE" ./traps trap
		lacks "$output" rebuild
	done
}

@test "AVX-512 counts the lanes that its mask selects" {
	local expected='{"avx512": 8, "fma_ps512": 32, "masked_fma": 6, "masked_away": 0, "mask_changes": 8}'
	need_avx512
	mapfile -t traps < <(jq -r 'keys[]' <<<"$expected")
	simulated --functions ./traps "${traps[@]}"
	holds report.json "(.functions | map({(.name): .metrics.flops.value}) | add) as \$got
		| $expected | to_entries | every(.value * 100000 == (\$got[.key] // 0))"
	holds report.json '.metrics.vector_512_share.value == 1'
}

@test "gathers, scatters, masks and string copies touch the lines that they select" {
	# In eighths of the array. Of the two lines that its vector spans, a masked store selects one.
	local expected='{"gathers": [3, 0], "scatters": [3, 3], "masked_stores": [4, 4],
		"compressed_stores": [4, 4], "broadcasts": [4, 0], "string_copies": [8, 4]}'
	need_avx512
	mapfile -t traps < <(jq -r 'keys[]' <<<"$expected")
	simulated --functions --cache 256K ./traps "${traps[@]}"
	holds report.json "(.functions | map({(.name): [.metrics | .dram_read_bytes, .dram_write_bytes
		| .value / 1048576 * 20 | round / 20]}) | add) as \$got
		| $expected | to_entries | every(.value == \$got[.key])"
}

@test "the translator runs what Valgrind cannot, and Valgrind says what it would change" {
	local cause
	need_feature VALGRIND
	need_translator
	compile limits cc valgrind_limits.c -frounding-math -lm
	compile large cc valgrind_limits.c -frounding-math -lm -DSTATIC_BYTES=1800000000
	for cause in "rounding mode" denormals "long double" "many GiB" mappings; do
		simulated ./limits "$cause"
		diff out <(./limits "$cause")
		run dramtally simulate --engine valgrind ./limits "$cause"
		contains "$(grep '^dramtally: ' <<<"$output")" "$cause"
	done
	simulated ./large none
	run -1 dramtally simulate --engine valgrind ./large none
	contains "$output" "COMMON blocks"
}

@test "where code may not be written, Valgrind stands in, and the translator says why not" {
	need_translator
	compile confined cc without_writable_code.c
	run -1 ./confined dramtally simulate --engine translator ./kernels dot 8 1
	contains "$output" "both writable and executable"
	run ./confined dramtally simulate ./kernels dot 8 1
	contains "$output" "Valgrind"
	contains "$output" "both writable and executable"
	run -0 dramtally simulate ./confined ./kernels dot 8 1
	contains "$output" "./kernels is not simulated"
}

@test "a cache that calibrate has found to be smaller is modelled so" {
	local stored=$XDG_DATA_HOME/dramtally/roofs/small.json
	reported=$(lscpu --bytes --caches=ONE-SIZE | tail -n 1)
	dramtally calibrate --seconds 0.2 -o measured.json >/dev/null
	# Neighbours that sweep memory can leave no cache to be found.
	holds measured.json ".last_level_cache | . == null
		or (.reported_bytes == $reported and (.measured_bytes | between(65536; $reported)))"
	mkdir -p "${stored%/*}"
	jq ".last_level_cache = {reported_bytes: $reported, measured_bytes: 786432}" measured.json >"$stored"
	simulated ./kernels dot 8 1
	holds report.json '.metrics.dram_bytes.source == "768 KiB cache model"'
	need_translator
	rm -r dramtally-out
	compile bare cc without_counters.c
	./bare dramtally run --estimate ./kernels dot 4000000 100
	dramtally report --format json >report.json
	holds report.json '.metrics.dram_bytes.source | contains("768 KiB cache model")'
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
	for ENGINE in "${ENGINES[@]}"; do
		simulated ./deep
	done
}

@test "it works in a moved prefix, with no Valgrind at hand" {
	mkdir -p "moved here"
	cp -r "$BUILD"/{bin,lib,libexec} "moved here"
	for ENGINE in "${ENGINES[@]}"; do
		rm -rf dramtally-out
		env -i "moved here/bin/dramtally" simulate --engine "$ENGINE" --cache 1M ./kernels dot $N 1 2>err
		lacks "$(<err)" ERROR
		dramtally report --format json >report.json
		counted "2 * N" "(2 * 8 + 16) * N" "2 * 8 * N"
	done
}
