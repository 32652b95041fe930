# Inputs for Debian's LAMMPS and GROMACS, for tests and benchmarks.

# lammps_input CELLS STEPS: writes in.melt, a Lennard-Jones liquid of 4 x CELLS^3 atoms.
lammps_input() {
	cat >in.melt <<-END
		units lj
		lattice fcc 0.85
		region cube block 0 $1 0 $1 0 $1
		create_box 1 cube
		create_atoms 1 box
		mass * 1
		velocity all create 1.5 2024 loop geom
		pair_style lj/cut 2.5
		pair_coeff * * 1 1
		neigh_modify every 10 delay 0 check no
		fix move all nve
		thermo_style custom step temp pe press
		thermo_modify format float %.14g
		thermo 10
		run $2
	END
}

# gromacs_input CELLS STEPS: writes water.tpr, 216 x CELLS^3 waters with PME electrostatics. Whole
# copies of GROMACS's own box fit together without clashes, so they need no relaxing.
gromacs_input() {
	printf '%s\n' '#include "oplsaa.ff/forcefield.itp"' '#include "oplsaa.ff/spce.itp"' \
		'[ system ]' cube '[ molecules ]' >water.top
	cat >water.mdp <<-END
		nsteps = $2
		dt = 0.002
		coulombtype = PME
		rcoulomb = 0.8
		rvdw = 0.8
		gen-vel = yes
		gen-seed = 2024
	END
	gmx -quiet -nobackup solvate -cs spc216 -box "$(awk "BEGIN { print $1 * 1.86206 }")" -o water.gro -p water.top &&
		gmx -quiet -nobackup grompp -f water.mdp -c water.gro -p water.top -o water.tpr
} >gromacs-input.log 2>&1

# elk_input POINTS LOOPS: writes elk.in, the ground state of silicon on a mesh of POINTS^3 k-points.
# Elk is a Fortran code of many short calls.
elk_input() {
	local species
	species=$(find /usr/share/elk* -name Si.in -print -quit)
	printf '%s\n\n' $'tasks\n0' $'avec\n5.13 5.13 0\n5.13 0 5.13\n0 5.13 5.13' \
		$'sppath\n'"'${species%/*}/'" $'atoms\n1\n'"'Si.in'"$'\n2\n0 0 0\n0.25 0.25 0.25' \
		$'ngridk\n'"$1 $1 $1" $'maxscl\n'"$2" $'epspot\n1e-30' $'epsengy\n1e-30' >elk.in
}
