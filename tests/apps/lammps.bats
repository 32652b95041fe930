#!/usr/bin/env bats
# Debian's LAMMPS, untouched, on two ranks.

load ../lib/common
load ../lib/wrappers
load inputs

setup() {
	enter_scratch
	need lmp
	need_mpi openmpi
	export OMP_NUM_THREADS=1
	LAMMPS=(lmp -in in.melt -log none)
}

thermodynamics() {
	sed -n '/^ *Step /,/^Loop time/p' "$1" | grep -v '^Loop time'
}

# simulate_lammps ENGINE NAME: leaves the output in NAME.out, and the report in NAME.json.
simulate_lammps() {
	"$MPIRUN" -n 2 dramtally simulate --engine "$1" --cache 1M -o "$2" "${LAMMPS[@]}" >"$2.out"
	dramtally report --format json "$2" >"$2.json"
}

@test "LAMMPS gives the same results with and without us" {
	lammps_input 10 100
	"$MPIRUN" -n 2 "${LAMMPS[@]}" >native
	dramtally run "$MPIRUN" -n 2 "${LAMMPS[@]}" >recorded
	(($(thermodynamics native | wc -l) == 12))
	diff <(thermodynamics native) <(thermodynamics recorded)

	report
	loop_seconds=$(awk '/^Loop time/ { print $4 }' recorded)
	holds report.json ".job | .state == \"completed\" and .ranks == 2 and .elapsed_seconds > $loop_seconds"
	# It posts a receive for each halo message, sends its own, and waits.
	holds report.json '.mpi_calls | map({(.name): .}) | add | .MPI_Send.bytes > 1e6
		and .MPI_Irecv.count == .MPI_Wait.count and .MPI_Irecv.count >= 2 * 2 * 100'
}

@test "a native and a simulated run of LAMMPS give its bandwidth and intensity" {
	need_feature VALGRIND
	lammps_input 10 10
	"$MPIRUN" -n 2 dramtally run "${LAMMPS[@]}" >native
	"$MPIRUN" -n 2 dramtally simulate --cache 256K "${LAMMPS[@]}" >simulated
	report
	holds report.json '.job.ranks == 2 and (.metrics | .dram_bytes_per_second.value > 0
		and .arithmetic_intensity.value > 0)'

	# Each of 11 force evaluations reads a 4-byte entry for every pair in the list, which outgrows
	# the cache. A pair takes 8 FLOPs for its distance, and some 20 more if that is in range.
	pairs=$(awk '/^Total # of neighbors/ { print $NF }' simulated)
	holds report.json ".metrics | .dram_read_bytes.value > 11 * 4 * $pairs
		and .flops.value > 11 * 8 * $pairs and .flops.value < 11 * 60 * $pairs"
}

@test "the translator gives LAMMPS's native results, and Valgrind's counts" {
	need_feature VALGRIND
	need_translator
	lammps_input 14 20
	"$MPIRUN" -n 2 "${LAMMPS[@]}" >native.out
	simulate_lammps valgrind valgrind

	# The bytes of one run vary by 0.6% with where the kernel puts the arrays, so the mean is judged.
	for layout in {1..8}; do
		simulate_lammps translator "translator-$layout"
		diff <(grep -A3 ^Step native.out) <(grep -A3 ^Step "translator-$layout.out")
		holds "translator-$layout.json" ".metrics.flops.value | near($(jq .metrics.flops.value valgrind.json); 0.001)"
	done
	jq -s 'map(.metrics.dram_bytes.value)' translator-*.json >bytes.json
	holds bytes.json "add / 8 | near($(jq .metrics.dram_bytes.value valgrind.json); 0.02)"
}
