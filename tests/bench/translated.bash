# The programs that the benchmarks of the simulator and of estimates run. Each takes 3 to 10 s natively.
# shellcheck source=overhead.bash
. "$(dirname "$0")/overhead.bash"
# shellcheck source=../apps/inputs.bash
. "$SOURCE/tests/apps/inputs.bash"

export OMP_NUM_THREADS=1
DRAMTALLY=$BUILD/bin/dramtally
CACHE=${CACHE:-16M}

built_with() {
	grep -q "^#define HAVE_$1 1" "$BUILD/config.h" || { echo "left out: what needs $1" && false; }
}

cpu_seconds() {
	local TIMEFORMAT='%U + %S'
	calculate "$({ time "$@" >/dev/null 2>&1; } 2>&1)"
}

build_library_kernels() {
	[[ -x library ]] || build library cc library_kernels.c -lopenblas -lfftw3 -lm 2>/dev/null ||
		{ echo "left out: what needs OpenBLAS and FFTW" && false; }
}

# prepare NAME SCALE: sets LAUNCH and COMMAND. The scale multiplies the length of the run.
prepare() {
	local scale=$2
	times() { calculate "int($1 * $scale + 0.5)"; }
	LAUNCH=(env)
	[[ -x kernels ]] || build kernels cc ../programs/paper_kernels.c -fopenmp
	case $1 in
	*-mpi) have mpirun && LAUNCH=(mpirun -n 2) || return ;;
	*-openmp) LAUNCH=(env OMP_NUM_THREADS=2) ;;
	esac
	case ${1%-*} in
	triad) COMMAND=(./kernels triad 16000000 "$(times 220)") ;;
	cached) COMMAND=(./kernels triad 1000 "$(times 8e6)") ;;
	stencil) COMMAND=(./kernels stencil 4000 "$(times 250)") ;;
	spmv) COMMAND=(./kernels spmv 1000000 "$(times 320)") ;;
	dgemm) build_library_kernels && COMMAND=(./library dgemm 2000 "$(times 36)") ;;
	fftw) build_library_kernels && COMMAND=(./library fft 200 "$(times 55)") ;;
	libm) build_library_kernels && COMMAND=(./library libm 4000000 "$(times 140)") ;;
	calls) build_library_kernels && COMMAND=(./library calls 1000 "$(times 4e6)") ;;
	lammps) have lmp && lammps_input 30 "$(times 110)" && COMMAND=(lmp -in in.melt -log none) ;;
	gromacs) have gmx && gromacs_input 6 "$(times 55)" &&
		COMMAND=(gmx -quiet -nobackup mdrun -s water.tpr -reprod -pin off -ntmpi 1) ;;
	elk) have elk-lapw && elk_input 8 "$(times 26)" && COMMAND=(elk-lapw) ;;
	*) echo "no such program: $1" >&2 && exit 2 ;;
	esac
}

# recorded ARGUMENT...: runs the program under that dramtally command, and prints its CPU time.
recorded() {
	rm -rf dramtally-out
	cpu_seconds "${LAUNCH[@]}" "$DRAMTALLY" "$@" --cache "$CACHE" "${COMMAND[@]}"
	"$DRAMTALLY" report --format json >report.json
}

reported() {
	jq ".metrics.$1 // 0" report.json
}
