#!/usr/bin/env bats
# The profile of Debian's LAMMPS, which is stripped of all but the symbols that it exports.

load ../lib/common
load inputs

@test "the pair-force routine leads the profile of LAMMPS by name" {
	need lmp
	need_mpi openmpi
	need_feature LIBDW
	lammps_input 12 800
	OMP_NUM_THREADS=1 "$MPIRUN" -n 1 dramtally run --functions lmp -in in.melt -log none >out
	dramtally report --format json >report.json
	holds report.json '.functions[0].name == "LAMMPS_NS::PairLJCut::compute"'

	# LAMMPS times its pair forces itself.
	holds report.json ".functions[0].seconds | near($(awk '/^Pair / { print $5 }' out); 0.15)"
	contains "$(dramtally report)" LAMMPS_NS::PairLJCut::compute
}
