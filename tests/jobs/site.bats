#!/usr/bin/env bats
# The installed site files, as far as they can be tried without Slurm and other users.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; a subject is quoted

load ../lib/common

# The prefix is moved after the installation, since nothing may depend on where it was.
setup_file() {
	make -C "$BUILD" install PREFIX="$BATS_FILE_TMPDIR/first" >/dev/null
	mv "$BATS_FILE_TMPDIR/first" "$BATS_FILE_TMPDIR/prefix"
}

setup() {
	enter_scratch
	PREFIX=$(realpath "$BATS_FILE_TMPDIR/prefix")
	PROLOG=$PREFIX/libexec/dramtally/task-prolog
	INSTALLED=$(find "$PREFIX" -name libdramtally.so)
	export DRAMTALLY_CONFIG=$PWD/site.conf
	: >site.conf
}

make_spool() {
	mkdir -m 3777 spool
	echo "spool = $PWD/spool" >>site.conf
	compile job cc batch_job.c -fopenmp
}

@test "the prolog adds the library after the user's own, and only once" {
	[[ $(env -i "$PROLOG") == "export LD_PRELOAD=$INSTALLED" ]]
	[[ $(env -i LD_PRELOAD=libm.so.6 "$PROLOG") == "export LD_PRELOAD=libm.so.6:$INSTALLED" ]]
	is_silent env -i LD_PRELOAD="libm.so.6 $LIBRARY" "$PROLOG"
	ln -s "$PROLOG" linked
	[[ $(env -i ./linked) == "export LD_PRELOAD=$INSTALLED" ]]
}

@test "the prolog lets users opt out, or in" {
	is_silent env -u LD_PRELOAD DRAMTALLY_DISABLE=1 "$PROLOG"
	echo 'disable = yes' >site.conf
	is_silent env -u LD_PRELOAD "$PROLOG"
	run env -u LD_PRELOAD DRAMTALLY_DISABLE=0 "$PROLOG"
	contains "$output" "libdramtally.so"
	lacks "$output" DISABLE
}

@test "the prolog hands on what decides whether a process is recorded" {
	printf 'Exclude = gdb, x*\r\nlonger_than = 5m\r\nbad line\r\ninterval = 2\r\n' >site.conf
	run --separate-stderr env -u LD_PRELOAD DRAMTALLY_LONGER_THAN=1 "$PROLOG"
	[[ ${lines[0]} == 'export DRAMTALLY_EXCLUDE=gdb, x*' && ${#lines[@]} == 2 ]]
}

@test "the prolog succeeds and says nothing, whatever becomes of its helper" {
	cp "$PROLOG" prolog
	run -0 ./prolog
	[[ $output == "" ]]
	printf '#!/bin/sh\nprintf "export LD_PRE"; kill -SEGV $$\n' >task-environment
	chmod +x task-environment
	run -0 ./prolog
	[[ $output == "" ]]
	printf '#!/bin/sh\nexec sleep 100\n' >task-environment
	run -0 timeout 60 ./prolog
	[[ $output == "" ]]
}

@test "the prolog leaves alone a value that it cannot pass on whole" {
	is_silent env LD_PRELOAD="$(printf 'libm.so.6:%.0s' {1..500})" "$PROLOG"
}

@test "every line of the example file is right once its # is gone" {
	sed -E 's/^#([a-z])/\1/' "$PREFIX/share/dramtally/dramtally.conf.example" >site.conf
	(($(grep -c '^[a-z]' site.conf) >= 5))
	run --separate-stderr dramtally report
	lacks "$stderr" site.conf
	echo 'spol = /x' >>site.conf
	run --separate-stderr dramtally report
	contains "$stderr" "site.conf: line $(wc -l <site.conf): no setting is called 'spol'"
}

modules_work() {
	local lmod=${LMOD_CMD:-/usr/share/lmod/lmod/libexec/lmod} original=$PATH
	need "$lmod" tclsh
	export MODULEPATH=$PREFIX/share/dramtally/modulefiles/$1 HOME=$PWD LD_PRELOAD=libm.so.6
	eval "$("$lmod" bash load dramtally)"
	[[ $(command -v dramtally) == "$PREFIX/bin/dramtally" && $LD_PRELOAD == libm.so.6 ]]
	[[ -e ${CPATH%%:*}/dramtally.h ]]
	eval "$("$lmod" bash load dramtally-record)"
	[[ $LD_PRELOAD == "libm.so.6:$INSTALLED" ]]
	eval "$("$lmod" bash unload dramtally-record dramtally)"
	[[ $LD_PRELOAD == libm.so.6 && :$PATH: != *"$PREFIX"* && $PATH == "${original%%:*}"* ]]
}

@test "the Lmod modules load and unload" {
	modules_work lmod
}

@test "the Tcl modules load and unload" {
	modules_work tcl
}

@test "the spool's modes do not depend on the umask, and report finds the job there" {
	make_spool
	umask 077
	SLURM_JOB_ID=12345 SLURM_STEP_ID=0 SLURM_CLUSTER_NAME=c LD_PRELOAD=$LIBRARY ./job 1
	SLURM_JOB_ID=13000 SLURM_STEP_ID=0 SLURM_CLUSTER_NAME=c LD_PRELOAD=$LIBRARY ./job 1
	[[ $(stat -c %a "spool/$UID" "spool/$UID"/c-12xxx/{,12345/{,0/{,*.dump}}} | xargs) == '770 777 777 777 644' ]]
	[[ ! -e dramtally-out ]]
	touch "spool/$UID/c-12xxx" # as a prune there would
	dramtally report --format json >newest.json
	holds newest.json '.job.id == "13000"'
	dramtally report --job 12345.0 --format json >named.json
	holds named.json '.job.id == "12345.0"'
}

@test "run writes to the spool, unless it is given a directory" {
	make_spool
	run -0 dramtally run ./job 1
	contains "$output" "2 threads"
	dramtally run -o mine ./job 1
	[[ $(find spool -name '*.dump' | wc -l) == 1 && $(find mine -name '*.dump' | wc -l) == 1 ]]
}

@test "a link in the place of the user's directory is not followed" {
	make_spool
	mkdir elsewhere
	ln -s ../elsewhere "spool/$UID"
	LD_PRELOAD=$LIBRARY ./job 1
	[[ $(ls elsewhere) == "" && $(find "spool/$UID.1" -name '*.dump' | wc -l) == 1 ]]
}

@test "a missing spool costs the job one line" {
	make_spool
	rmdir spool
	run -0 --separate-stderr env LD_PRELOAD="$LIBRARY" ./job 1
	[[ $output == "done" && ${#stderr_lines[@]} == 1 ]]
	contains "$stderr" "$PWD/spool"
}

@test "the site's file excludes a program without the prolog too" {
	make_spool
	echo 'exclude = j?b' >>site.conf
	LD_PRELOAD=$LIBRARY ./job 1
	is_silent ls spool
}

# recorded [NAME=VALUE...]: prints how many dumps a job with these variables leaves.
recorded() {
	find spool -mindepth 1 -delete
	env SLURM_JOB_ID=1 SLURM_STEP_ID=0 "$@" LD_PRELOAD="$LIBRARY" ./job 1 >/dev/null
	find spool -name '*.dump' | wc -l
}

@test "the policy chooses jobs by user, account and partition, in the prolog and in the library" {
	make_spool
	printf '%s\n' 'exclude-users = bob; "eve"' 'only-accounts = chem*' 'exclude-partitions = [debug, gpu]' >>site.conf
	[[ $(recorded SLURM_JOB_USER=ada SLURM_JOB_ACCOUNT=Chem2 SLURM_JOB_PARTITION=long) == 1 ]]
	[[ $(recorded SLURM_JOB_USER=eve SLURM_JOB_ACCOUNT=chem) == 0 ]]
	[[ $(recorded SLURM_JOB_USER=ada SLURM_JOB_ACCOUNT=phys) == 0 ]]
	[[ $(recorded SLURM_JOB_USER=ada SLURM_JOB_ACCOUNT=chem SLURM_JOB_PARTITION=gpu) == 0 ]]
	contains "$(env -u LD_PRELOAD SLURM_JOB_ID=1 SLURM_JOB_ACCOUNT=chem "$PROLOG")" libdramtally.so
	is_silent env -u LD_PRELOAD SLURM_JOB_ID=1 SLURM_JOB_ACCOUNT=phys "$PROLOG"
}

@test "what a shell or a second line would seem to do gets a message" {
	local text advice
	compile job cc batch_job.c -fopenmp
	while IFS='|' read -r text advice; do
		printf '%b\n' "$text" >site.conf
		run -0 --separate-stderr env LD_PRELOAD="$LIBRARY" ./job 1
		contains "$stderr" "$advice"
	done <<'END'
dir = ~/dumps|without ~
dir = /tmp/${USER}/dumps|without ~ or $NAME
exclude = .*job|only patterns are
exclude = gdb\nexclude = vasp|line 2: exclude replaces the earlier list
END
	[[ ! -e '~' ]]
}

@test "the time for which a job was stopped is no running time" {
	local job began stopped resumed
	compile job cc batch_job.c -fopenmp
	began=$EPOCHREALTIME
	LD_PRELOAD=$LIBRARY ./job 2000 under-way 3>&- &
	job=$!
	await 60 test -e under-way
	kill -STOP "$job"
	stopped=$EPOCHREALTIME
	sleep 4
	resumed=$EPOCHREALTIME
	kill -CONT "$job"
	wait "$job"
	dramtally report --format json >report.json
	# The sampler was due within a second of the stop.
	holds report.json "warns(\"suspended\") and .job.elapsed_seconds < $EPOCHREALTIME - $began - ($resumed - $stopped) + 1.1"
}

@test "the manual's lines for a batch script leave its status alone" {
	local recipe status count=0
	mkdir bin
	printf '#!/bin/sh\nexit 1\n' >bin/scontrol
	chmod +x bin/scontrol
	while read -r recipe; do
		for status in 0 3; do
			PATH=$PWD/bin:$PATH SLURM_JOB_ID=1 run "-$status" bash -ec "$recipe; exit $status"
			contains "$output" "no job 1"
		done
		count=$((count + 1))
	done < <(grep '^trap ' "$SOURCE/docs/admin/site.md")
	((count >= 2))
}

@test "the mail goes out whatever becomes of our part" {
	printf '#!/bin/sh\nprintf "%%s|" "$@"; cat\n' >sender
	chmod +x sender
	DRAMTALLY_MAIL=$PWD/sender SLURM_JOB_ID=1 SLURM_JOB_STATE=FAILED run -0 "$PREFIX/libexec/dramtally/mail-prog" -s 'Job $(1) ended' ada
	[[ $output == '-s|Job $(1) ended|ada|' ]]
}
