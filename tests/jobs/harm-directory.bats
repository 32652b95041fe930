#!/usr/bin/env bats
# Whatever is wrong with the dump directory, the job runs on. tests/root has a real full disk.

load ../lib/common
load ../lib/harm

setup() {
	enter_scratch
	compile_habits
}

need_bad_directory() {
	compile bad cc bad_directory.c
	./bad over-quota true || skip "needs seccomp's user notification"
}

@test "a missing directory is made" {
	DRAMTALLY_DIR=a/b/c unharmed ./process plain
	[[ -z $said ]]
	DRAMTALLY_DIR=a/b/c completed
}

@test "a directory that cannot be made is named in one line" {
	touch file
	DRAMTALLY_DIR=file/out unharmed ./process plain
	contains "$said" "$PWD/file/out"
	contains "$said" "Not a directory"
}

@test "a read-only directory" {
	DRAMTALLY_DIR=/proc/sys/out unharmed ./process plain
	contains "$said" "cannot write /proc/sys/out"
}

@test "a directory over its quota" {
	need_bad_directory
	unharmed ./bad over-quota ./process plain
	contains "$said" "quota"
}

@test "a dump that passes RLIMIT_FSIZE raises no SIGXFSZ" {
	run -3 preloaded bash -c 'ulimit -f 1; exec ./process plain'
	contains "$output" worked
	contains "$output" "File too large"
}

@test "a directory that is removed during the run is made again, with the whole run in it" {
	preloaded ./process waits >out &
	await 30 has_run_for 0.5
	rm -r dramtally-out || rm -r dramtally-out
	touch go
	wait $! || (($? == 3))
	completed '.job.elapsed_seconds >= 0.5 and (.sockets | length) >= 1'
}

# The time that the library waits is fixed; "timeout" only keeps a failure from lasting.
@test "a directory that hangs, at once or later, holds up the exit for a few seconds only" {
	local trouble waiting=()
	need_bad_directory
	for trouble in hangs-at-once hangs-later; do
		mkdir $trouble.d
		preloaded env -C $trouble.d ../bad $trouble ../process waits >$trouble.out 2>&1 &
		waiting+=($!)
	done
	for trouble in "${waiting[@]}"; do wait "$trouble" || (($? == 3)); done
	contains "$(<hangs-at-once.out)" "does not answer"
	contains "$(<hangs-later.out)" "does not answer"
}

@test "a directory that hangs does not keep a process alive after its last thread" {
	need_bad_directory
	run -0 --separate-stderr preloaded ./bad hangs-at-once ./threads ends-main-early
	[[ $output == buffered ]]
}
