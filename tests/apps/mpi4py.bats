#!/usr/bin/env bats
# Python opens its MPI with dlopen. PYTHON and OTHER_MPI choose others than the system's.

load ../lib/common
load ../lib/wrappers

@test "mpi4py: exact calls and bytes" {
	python=${PYTHON:-/usr/bin/python3}
	"$python" -c 'import mpi4py' || skip "needs mpi4py"
	need_mpi openmpi
	# shellcheck disable=SC2034 # ranks uses it
	[[ -z ${OTHER_MPI-} ]] || MPIRUN=$OTHER_MPI/bin/mpirun
	run -0 ranks 2 "$python" "$BATS_TEST_DIRNAME/mpi_bindings.py"
	contains "$output" "sum 2"
	# From version 4 on, mpi4py prefers the large-count forms.
	diff <(calls_of_bindings) <(mpi_calls | sed 's/_c / /')
	holds report.json '.job | .state == "completed" and .ranks == 2'
}
