# Runs in the guest, as root, before the script that run-guest was given.
# shellcheck disable=SC2034 # the variables are for that script
set -eu
shopt -s extglob

STANDIN=/sys/kernel/debug/standin
PREFIX=/opt/dramtally
LIBRARY=$PREFIX/lib/libdramtally.so
BROKER=$PREFIX/libexec/dramtally/dramtally-broker
KERNEL_CONFIG=/boot/config-$(</proc/sys/kernel/osrelease)

export PATH=$PREFIX/bin:/opt/programs:/usr/bin:/usr/sbin HOME=/home/user
export OMP_WAIT_POLICY=passive OMP_NUM_THREADS=2
# Naming Open MPI's components saves it from loading all the others, which takes seconds here.
export OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1 OMPI_MCA_osc=sm OMPI_MCA_plm=isolated
export OMPI_MCA_coll=basic,libnbc,self OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_rmaps_base_oversubscribe=1 HWLOC_PLUGINS_PATH=/nowhere

# plug [PATTERN]: registers the machine's PMUs, or those whose names match. It cannot be undone.
plug() {
	local stanza
	# shellcheck disable=SC2231 # it is a pattern
	for stanza in /run/pmus/??-${1:-*}; do
		[[ -s $stanza ]] || continue
		/busybox dd status=none bs=64k if="$stanza" of=$STANDIN/describe
		: >"$stanza"
	done
}

paranoid() {
	echo "$1" >/proc/sys/kernel/perf_event_paranoid
}

# rates on|off: without them, only what is fed is counted.
rates() {
	echo "$1" >$STANDIN/rates
}

# counters PMU NUMBER: changes how many general counters it has.
counters() {
	echo "$2" >"$STANDIN/$1/counters"
}

# room_for_all: no event of a thread's has to wait, and so none misses an amount that is fed.
room_for_all() {
	counters cpu 16
	echo 0 >$STANDIN/cpu/filters
}

# dead PMU PATTERN: events of the signals that match count nothing, until the next call.
dead() {
	echo "$1 $2" >$STANDIN/dead
}

# As docs/admin/broker.md has it, for the group "counters", whose id is 2000.
install_broker() {
	chgrp counters "$BROKER"
	chmod 750 "$BROKER"
	setcap cap_perfmon=ep "$BROKER"
}

# nap SECONDS: sleeps without starting a program, whose CPU time would count as a neighbour's.
nap() {
	read -r -t "$1" <>/run/silence || true
}

# await COMMAND...: until it succeeds, for about four minutes at most.
await() {
	local deadline=$((SECONDS + 240))
	until "$@"; do
		((SECONDS < deadline)) || return 1
		nap 0.2
	done
}

# await_file FILE: until something has been written to it.
await_file() {
	await test -s "$1"
}

# as_user COMMAND...: as an ordinary user; as $USER_ID, in $USER_GROUPS and within $BOUNDING_SET if set.
as_user() {
	setpriv --reuid="${USER_ID:-1000}" --regid=1000 --groups="${USER_GROUPS:-1000}" \
		${BOUNDING_SET:+"--bounding-set=$BOUNDING_SET"} "$@"
}

# scene NAME COMMAND...: runs the command as the user in /results/NAME, and keeps its stdout, stderr,
# status and opens there. The command may be a function: it then runs as root, and ends at its
# first failure.
scene() (
	local directory=/results/$1 began=$SECONDS status
	# shellcheck disable=SC2053 # it is a pattern
	[[ $1 == ${GUEST_SCENES:-*} ]] || return 0
	shift
	/busybox mkdir -m 777 "$directory" && cd "$directory"
	[[ $(type -t "$1") == function ]] || set -- as_user timeout -k 5 240 "$@"
	echo >$STANDIN/opens
	# Not "|| status=$?", under which a function would go on after a failure.
	set +e
	(
		set -e
		"$@"
	) >stdout 2>stderr
	status=$?
	set -e
	echo $status >status
	/busybox cat $STANDIN/opens >opens
	echo "${directory##*/}: status $status after $((SECONDS - began)) s"
)

# measure NAME [COMMAND...]: a scene in which "dramtally check" and then a job run under the command.
# The job has a thread on each CPU.
# shellcheck disable=SC2016
measure() {
	scene "$1" "${@:2}" sh -c 'dramtally check --format json >check.json
		dramtally check >check.txt; echo $? >check.status
		OMP_NUM_THREADS=4 LD_PRELOAD=$0 work move 0,1,2,3 spin 1.5' "$LIBRARY"
}

/busybox mkdir /results
/busybox mkfifo /run/silence

# Copies, so that they are quick to load, open to the user wherever the build is, and can be setcap.
/busybox cp -R /job/in/dramtally /job/in/programs /opt
/busybox cp -R /job/in/pmus /run
/busybox chmod -R a+rX /opt

# The emulator drops the CPU flags that announce counters.
flags=$(</job/in/flags)
if [[ $flags ]]; then
	/busybox sed "/^flags/s/\$/ $flags/" /proc/cpuinfo >/run/cpuinfo
	/busybox mount --bind /run/cpuinfo /proc/cpuinfo
fi

# A program's first run is many times slower, as its files and its emulated code are not yet cached.
"$PREFIX/libexec/dramtally/dramtally-probe" >/dev/null

paranoid 0
cd /tmp
