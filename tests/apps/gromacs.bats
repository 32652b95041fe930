#!/usr/bin/env bats
# Debian's GROMACS, untouched, in its MPI and its OpenMP build.

load ../lib/common
load ../lib/wrappers
load inputs

setup() {
	enter_scratch
	need gmx
	gromacs_input 2 40
	MDRUN=(-quiet -nobackup mdrun -s water.tpr -reprod -pin off)
}

# Runs the command without and with us, and compares the last positions and velocities.
same_results() {
	"$@" -deffnm native
	dramtally run "$@" -deffnm recorded
	[[ -s native.gro ]]
	cmp native.gro recorded.gro
	report
}

@test "GROMACS on MPI gives the same results with and without us" {
	need gmx_mpi
	need_mpi openmpi
	OMP_NUM_THREADS=1 same_results "$MPIRUN" -n 2 gmx_mpi "${MDRUN[@]}" -ntomp 1
	holds report.json '(.job | .state == "completed" and .ranks == 2 and .threads == 2)
		and any(.mpi_calls[]; .name == "MPI_Sendrecv" and .count > 2 * 40 and .bytes > 0)'
}

@test "GROMACS on OpenMP gives the same results with and without us" {
	OMP_NUM_THREADS=2 same_results gmx "${MDRUN[@]}" -ntmpi 1 -ntomp 2
	holds report.json '(.job | .state == "completed" and .threads == 2)
		and .mpi_calls == [] and ([.regions[].count] | add) > 5 * 40
		and (.metrics.openmp_serial_share.value | . > 0 and . < 1)'
}
