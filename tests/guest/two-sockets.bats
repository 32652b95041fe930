#!/usr/bin/env bats
# The main job on two Skylake sockets: an ordinary user, perf_event_paranoid=0 and plain LD_PRELOAD.

load guest

FED_FLOPS=$((8 * (4 * 1000003 + 17 + 16 * 1009)))

guest_fed_job() {
	rates off
	# A counter that is multiplexed out would miss an amount. With SMT off, all fit.
	counters cpu 8
	as_user perf stat -x, -o perf.csv -a --per-socket \
		-e uncore_imc/cas_count_read/,uncore_imc/cas_count_write/ \
		mpirun -n 4 --bind-to core -x LD_PRELOAD="$LIBRARY" mpi-work \
		feed '256_double 1000003' feed 'scalar_single 17' feed '512_single 1009' \
		feed-once 'read 16384 0' feed-once 'write 8192 0' \
		feed-once 'read 49152 1' feed-once 'write 4096 1'
}

guest_scenes() {
	plug
	OMP_NUM_THREADS=4 scene openmp env LD_PRELOAD="$LIBRARY" work move 0,1,2,3 spin 1.5
	# The counters are read just after MPI_Finalize begins, which here may be a tenth of a second.
	OMP_NUM_THREADS=4 scene one-rank mpirun -n 1 --bind-to none -x LD_PRELOAD="$LIBRARY" \
		mpi-work move 0,1,2,3 spin 5
	scene hybrid mpirun -n 4 --bind-to core -x LD_PRELOAD="$LIBRARY" mpi-work spin 3
	scene one-socket taskset -c 0,1 env LD_PRELOAD="$LIBRARY" work spin 1
	scene witness perf stat -x, -o cores.csv -e task-clock \
		--event=fp_arith_inst_retired.{scalar,{128,256,512}b_packed}_{single,double} work spin 0.8
	scene socket-witness perf stat -x, -o sockets.csv -a --per-socket \
		-e unc_m_cas_count.rd,unc_m_cas_count.wr sleep 1
	scene fed guest_fed_job
}

setup_file() {
	need perf
	need_mpi openmpi
	guest_program mpi-work "$MPICC" work.c -fopenmp -DWITH_MPI
	boot skylake-sp guest_scenes
}

# shows_known_rates PROGRAM RANKS THREADS
shows_known_rates() {
	holds report.json ".job | .state == \"completed\" and .ranks == $2 and .threads == $3"
	has_traffic 2 150 63
	holds report.json 'every(.sockets[].metrics.dram_bytes; .quality == "measured")'
	counts_at flops 732
	is flops scaled
	holds report.json 'warns("counters_busy") | not'
	counts_at cycles 2000
	counts_at instructions 3000
	same "$(readers "$1" 0) $(readers "$1" 1)" "1 1"
}

@test "4 ranks of 2 threads give each socket's bandwidth and the FLOPs, with one reader a socket" {
	after hybrid
	shows_known_rates mpi-work 4 8
}

@test "1 rank of 4 threads across both sockets does too" {
	after one-rank
	shows_known_rates mpi-work 1 4
}

@test "so does an OpenMP program without MPI" {
	after openmp
	shows_known_rates work 1 4
}

@test "the job's bandwidth is the sum of its sockets', and its intensity their FLOPs over those bytes" {
	after fed
	bytes=$(((16384 + 8192 + 49152 + 4096) * 6 * 64))
	holds report.json ".metrics.dram_bytes_per_second.value * .job.elapsed_seconds | near($bytes; 1e-6)"
	holds report.json ".metrics.arithmetic_intensity.value | near($FED_FLOPS / $bytes; 1e-6)"
	is dram_bytes measured
}

@test "the sockets are read for as long as the job runs, and no longer" {
	after openmp
	# The sampler may have to wait for a CPU at either edge.
	holds report.json ".job.elapsed_seconds as \$all | every(.sockets[]; .read_seconds | within(\$all; 0.5))"
}

@test "a socket on which no rank runs is read too" {
	after one-socket
	has_traffic 2 150 63
}

@test "fed amounts come back exact" {
	after fed
	holds report.json ".metrics.flops.value == $FED_FLOPS"
	is flops measured
	holds report.json '[.sockets[].metrics | .dram_read_bytes.value, .dram_write_bytes.value]
		== ([16384, 8192, 49152, 4096] | map(. * 6 * 64))'
}

@test "perf stat, watching the same job, counts the same bytes" {
	after fed
	mebibytes=$(awk -F, '/cas_count/ { print $3 + 0 }' perf.csv | paste -sd,)
	holds report.json "[.sockets[].metrics | .dram_read_bytes.value, .dram_write_bytes.value]
		== ([$mebibytes] | map(. * 1048576))"
}

@test "perf stat, by its own names for the events, finds the same rates" {
	after witness
	per_second=$(awk -F, '
		$3 == "task-clock" { seconds = $1 / 1000 }
		$3 ~ /^fp_arith/ {
			bits = $3 ~ /scalar/ ? 0 : substr($3, index($3, ".") + 1, 3)
			flops += $1 * (bits ? bits / ($3 ~ /single/ ? 32 : 64) : 1)
		}
		END { printf "%.0f", flops / seconds }' cores.csv)
	after socket-witness
	# Each line sums six channels, and their running times.
	bandwidths=$(awk -F, '/cas_count/ { rate[$1] += $3 * ($4 == "MiB" ? 1048576 : 64) / ($6 / 6e9) }
		END { printf "%.0f, %.0f", rate["S0"], rate["S1"] }' sockets.csv)
	after hybrid
	holds report.json ".metrics.flops.value / $(worked_microseconds) * 1e6 | near($per_second; 0.02)"
	holds report.json "[[.sockets[].metrics.dram_bytes_per_second.value], [$bandwidths]] | transpose
		| every(.[1] as \$perf | .[0] | near(\$perf; 0.02))"
}
