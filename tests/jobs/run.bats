#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # the commands expand their own variables; run sets $stderr

load ../lib/common

teardown() {
	[[ -z ${pid-} ]] || kill -KILL "$pid" 2>/dev/null || true
}

# An Open MPI whose mpirun only shows what it was told.
fake_open_mpi() {
	printf '#!/bin/sh\necho "$@" "[$OMPI_MCA_mca_base_env_list]"\n' >orterun
	chmod +x orterun
	ln -s orterun mpirun
	export HOME=$PWD
}

has_ended() {
	[[ ! -e /proc/$1 || $(ps -o stat= -p "$1") == Z* ]]
}

@test "the command keeps its input, output, arguments and exit status" {
	run -7 --separate-stderr dramtally run sh -c 'cat; printf "<%s>" "$@"; exit 7' sh -o '' --help <<<in
	[[ $output == $'in\n<-o><><--help>' ]]
}

@test "the summary goes to stderr, and is of this launch" {
	compile bound cc bound.c -fopenmp
	cp bound earlier
	dramtally run ./earlier compute 2>/dev/null
	run -0 --separate-stderr dramtally run ./bound compute
	[[ -z $output ]]
	contains "$stderr" "bound"
	lacks "$stderr" earlier
	run -0 dramtally run sh -c :
	contains "$output" "nothing was recorded"
	lacks "$output" earlier
}

@test "the summary ends with the command that shows this job again" {
	run -0 dramtally run --all -o "my runs" sleep 0.01
	contains "${lines[-1]}" "dramtally report 'my runs' --by"
	run -0 dramtally report 'my runs' --by rank
}

@test "launches side by side in one allocation each get their own summary" {
	compile first cc bound.c -fopenmp
	cp first second
	export SLURM_JOB_ID=42
	dramtally run env SLURM_STEP_ID=0 SLURM_PROCID=0 ./first serial 2>first.txt 3>&- &
	dramtally run env SLURM_STEP_ID=1 SLURM_PROCID=0 ./second serial 2>second.txt
	wait $!
	contains "$(<first.txt)" 42.0
	lacks "$(<first.txt)" second
	contains "$(<second.txt)" 42.1
	lacks "$(<second.txt)" first
}

@test "a job that the command itself gets from the scheduler is found" {
	compile bound cc bound.c -fopenmp
	run -0 dramtally run env SLURM_JOB_ID=77 SLURM_STEP_ID=0 SLURM_PROCID=0 ./bound compute
	contains "$output" 77.0
}

@test "as a launcher's task it becomes the command, and says nothing" {
	run -0 env SLURM_JOB_ID=1 SLURM_STEP_ID=0 SLURM_PROCID=0 \
		sh -c 'echo $$; exec dramtally run sh -c "echo \$\$; echo \$DRAMTALLY_RUN"'
	[[ ${#lines[@]} == 3 && ${lines[1]} == "${lines[0]}" && ${lines[2]} == "${lines[0]}" ]]
}

@test "the library goes in front of the user's own, once" {
	LD_PRELOAD=libm.so.6 run -0 --separate-stderr dramtally run dramtally run printenv LD_PRELOAD
	[[ $output == "$(realpath "$LIBRARY"):libm.so.6" ]]
}

@test "flags set the variables, and the directory survives a change of directory" {
	run -0 --separate-stderr dramtally run -o out --interval=2s --functions -- env
	contains "$output" "DRAMTALLY_DIR=$PWD/out"
	contains "$output" DRAMTALLY_INTERVAL=2s
	contains "$output" DRAMTALLY_FUNCTIONS=1
	run -2 dramtally run --interval soon true
	contains "$output" "10ms to 64s"
	run -0 env -u LD_PRELOAD dramtally run --disable env
	lacks "$output" libdramtally
}

@test "typing it opts in at a site whose default is off" {
	compile bound cc bound.c -fopenmp
	echo 'disable = yes' >site.conf
	DRAMTALLY_CONFIG=$PWD/site.conf run -0 dramtally run ./bound serial
	contains "$output" "Bound by serial code"
	DRAMTALLY_DISABLE=1 run -0 dramtally run ./bound compute
	[[ -z $output ]]
}

@test "signals reach the command, and its death by one is ours" {
	dramtally run sh -c 'trap "exit 9" USR1; touch ready; while :; do sleep 0.05; done' 3>&- &
	pid=$!
	await 20 test -e ready
	kill -USR1 "$pid"
	wait "$pid" || status=$?
	((status == 9))
	run -0 perl -e 'system @ARGV; print "signal ", $? & 127' dramtally run sh -c 'kill -TERM $$'
	contains "$output" "signal 15"
}

@test "killing it kills the command" {
	dramtally run sh -c 'echo $$ >child; exec sleep 300' 3>&- &
	pid=$!
	await 20 test -s child
	kill -KILL "$pid"
	await 20 has_ended "$(<child)"
}

@test "the command inherits ignored and blocked signals as they were" {
	local launch=(env --ignore-signal=CHLD --ignore-signal=HUP --block-signal=USR2)
	local show=(grep -E '^Sig(Blk|Ign)' /proc/self/status)
	run -0 --separate-stderr "${launch[@]}" dramtally run --exclude grep "${show[@]}"
	[[ $output == "$("${launch[@]}" "${show[@]}")" ]]
}

@test "a command that cannot be run gets the shell's status, and a hint" {
	printf '#!/no/such/shell\n' >script
	run -126 dramtally run ./script
	contains "$output" "chmod +x"
	chmod +x script
	run -127 dramtally run ./script
	contains "$output" "interpreter is missing"
	lacks "$output" "nothing was recorded"
	cp script my-app
	run -127 dramtally run my-app
	contains "$output" "did you mean './my-app'"
	run -127 dramtally run A=1 true
	contains "$output" env
	run -2 dramtally run
}

@test "a static program runs, with a message, behind a wrapper too" {
	echo 'int main(void) { return 5; }' | cc -static -x c -o static - || skip "needs a static libc"
	run -5 dramtally run ./static
	[[ ${#lines[@]} == 1 ]]
	contains "$output" "./static is statically linked"
	run -5 dramtally run nice ./static
	contains "$output" "./static is statically linked"
}

@test "a program with file capabilities runs, with a message" {
	need_root
	need setcap setpriv
	local directory
	directory=$(mktemp -d /var/tmp/dramtally-test.XXXXXX)
	mkdir "$directory"/{bin,lib}
	cp "$BUILD/bin/dramtally" "$directory/bin"
	cp "$LIBRARY" "$directory/lib"
	cp /bin/true "$directory/capable"
	chmod -R a+rX "$directory"
	setcap cap_net_bind_service+p "$directory/capable"
	run setpriv --reuid 65534 --regid 65534 --clear-groups "$directory/bin/dramtally" run "$directory/capable"
	rm -r "$directory"
	((status == 0))
	contains "$output" "has file capabilities"
}

@test "it says why nothing was recorded" {
	compile bound cc bound.c -fopenmp
	run -0 dramtally run --exclude 'bo*' ./bound compute
	contains "$output" "./bound is excluded"
	touch file
	run -0 dramtally run -o file/out ./bound compute
	contains "$output" "file/out cannot be written"
}

@test "a prefix may have a space in it; with a colon the command still runs" {
	compile bound cc bound.c -fopenmp
	mkdir -p "my tools"/{bin,lib}
	cp "$BUILD/bin/dramtally" "my tools/bin"
	cp "$LIBRARY" "my tools/lib"
	run -0 "my tools/bin/dramtally" run ./bound serial
	contains "$output" "Bound by serial code"
	mv "my tools" a:b
	run -3 a:b/bin/dramtally run sh -c 'exit 3'
	contains "$output" "unprofiled"
}

@test "Open MPI is told to forward our variables, in the way that is in use" {
	fake_open_mpi
	run -0 --separate-stderr dramtally run ./mpirun -n 1 a : -n 1 b
	[[ $output == "-x LD_PRELOAD "*"-x DRAMTALLY_RUN "*"a : -x LD_PRELOAD "*" b []" ]]
	run -0 --separate-stderr dramtally run ./mpirun --mca mca_base_env_list A=1 a
	[[ $output == "--mca mca_base_env_list A=1;LD_PRELOAD;"* ]]
	OMPI_MCA_mca_base_env_list=B run -0 --separate-stderr dramtally run ./mpirun a
	[[ $output == "a [B;LD_PRELOAD;"* ]]
	mkdir .openmpi
	printf '# mine\nmca_base_env_list = C=3\r\n' >.openmpi/mca-params.conf
	run -0 --separate-stderr dramtally run ./mpirun a
	[[ $output == "a [C=3;LD_PRELOAD;"* ]]
}

@test "ranks that Open MPI starts through a remote shell are recorded" {
	need_mpi
	compile bound "$MPICC" bound.c -DUSE_MPI
	# As ssh does, it starts the daemon with none of our environment.
	printf '#!/bin/sh\nshift\nexec env -i PATH="$PATH" HOME="$HOME" sh -c "$*"\n' >remote-shell
	chmod +x remote-shell
	run -0 timeout 60 dramtally run "$MPIRUN" --mca plm_rsh_agent "$PWD/remote-shell" \
		--host 127.0.0.2:2 -n 2 ./bound imbalance
	dramtally report --format json >report.json
	holds report.json '.job.ranks == 2'
}
