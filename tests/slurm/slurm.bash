# For the files that need the private cluster. Each starts its own, with dramtally installed in it.
# shellcheck disable=SC2154 # common.bash sets the variables

CLUSTER=$SOURCE/tests/slurm/cluster

# The cluster's only network is its loopback, which Open MPI avoids unless told.
export OMPI_MCA_btl=self,vader,tcp OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo
export OMP_WAIT_POLICY=passive
unset TMPDIR

# start_cluster [LINE...]: sets SITE, its directory. In a line for slurm.conf, @PREFIX@ and
# @SITE@ are replaced.
start_cluster() {
	need_root
	need slurmctld slurmd srun munged unshare nsenter setpriv ip pgrep
	need_mpi
	unshare --pid --fork --mount-proc --net true || skip "needs namespaces"
	# Not in bats's own directory, which other users cannot enter.
	SITE=$(mktemp -d /tmp/dramtally-slurm.XXXXXX)
	export SITE PREFIX=$SITE/prefix MPIRUN
	umask 022
	chmod 755 "$SITE"
	make -C "$BUILD" install PREFIX="$PREFIX" >/dev/null
	cd "$PREFIX/bin" || return
	compile hybrid "$MPICC" batch_job.c -DUSE_MPI -fopenmp
	compile threaded cc batch_job.c -fopenmp
	compile serial cc batch_job.c
	set -- "${@//@SITE@/$SITE}"
	"$CLUSTER" start "$SITE" MpiDefault=pmix "${@//@PREFIX@/$PREFIX}"
}

teardown_file() {
	[[ -n ${SITE-} ]] || return 0
	"$CLUSTER" stop "$SITE"
	rm -rf "$SITE"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# as USER COMMAND...
as() {
	PATH=$PREFIX/bin:$PATH timeout 120 "$CLUSTER" as "$SITE" "$@"
}

# submit USER [OPTION...] <SCRIPT: prints the job's id.
submit() {
	local user=$1
	shift
	{ echo '#!/bin/bash -e' && cat; } | as "$user" sbatch --parsable "$@"
}

# has_ended JOB
has_ended() {
	is_silent as root squeue -h -j "$1" 2>/dev/null
}

# finish USER JOB: waits for it, and sets output to what it printed.
finish() {
	await 120 has_ended "$2" || return
	output=$(cat "$SITE/home/$1/slurm-$2"[._]*)
	echo "$output"
}
