#!/usr/bin/env bats
# Whatever is wrong with the dump folder, the job runs on. tests/root has a real full disk.

load ../lib/common
load ../lib/harm

setup() {
	enter_scratch
	compile_habits
	compile trouble.so cc bad_folder.c -shared -fPIC
}

@test "a missing folder is made" {
	DRAMTALLY_DIR=a/b/c unharmed ./process plain
	[[ -z $said ]]
	DRAMTALLY_DIR=a/b/c completed
}

@test "a folder that cannot be made is named in one line" {
	touch file
	DRAMTALLY_DIR=file/out unharmed ./process plain
	contains "$said" "$PWD/file/out"
	contains "$said" "Not a directory"
}

@test "a read-only folder" {
	DRAMTALLY_DIR=/proc/sys/out unharmed ./process plain
	contains "$said" "cannot write /proc/sys/out"
}

@test "a folder over its quota" {
	PRELOAD="$LIBRARY $PWD/trouble.so" TROUBLE=over-quota unharmed ./process plain
	contains "$said" "quota"
}

@test "a dump that passes RLIMIT_FSIZE raises no SIGXFSZ" {
	run -3 preloaded bash -c 'ulimit -f 1; exec ./process plain'
	contains "$output" worked
	contains "$output" "File too large"
}

@test "a folder that is removed during the run is made again, with the whole run in it" {
	preloaded ./process waits >out &
	await 30 has_run_for 0.5
	rm -r dramtally-out || rm -r dramtally-out
	touch go
	wait $! || (($? == 3))
	completed '.job.elapsed_seconds >= 0.5 and (.sockets | length) >= 1'
}

# The time that the library waits is fixed; "timeout" only keeps a failure from lasting.
@test "a folder that hangs, at once or later, holds up the exit for a few seconds only" {
	local trouble
	for trouble in hangs-at-once hangs-later; do
		PRELOAD="$LIBRARY $PWD/trouble.so" TROUBLE=$trouble \
			preloaded timeout 8 ./process changes-directory >"$trouble" 2>&1 &
	done
	wait -n
	wait -n
	contains "$(<hangs-at-once)" "does not answer"
	contains "$(<hangs-later)" "does not answer"
}

@test "a folder that hangs does not keep a process alive after its last thread" {
	PRELOAD="$LIBRARY $PWD/trouble.so" TROUBLE=hangs-at-once unharmed ./threads ends-main-early
	[[ $(<ours.out) == buffered ]]
}
