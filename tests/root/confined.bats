#!/usr/bin/env bats
# What only root can set up: real full and read-only file systems, another user, a container's root.
# Every mount is in a namespace of the test's own.
# shellcheck disable=SC2016 # the scripts in single quotes are for an inner shell

load ../lib/common
load ../lib/harm

setup() {
	need_root
	unshare --mount true || skip "needs mount namespaces"
	enter_scratch
	compile process cc process_habits.c -fopenmp
	mkdir dramtally-out
}

on_tmpfs() {
	run -3 unshare --mount sh -c 'mount -t tmpfs -o "$1" none dramtally-out && eval "$2" &&
		exec env LD_PRELOAD="$3" ./process plain' sh "$1" "$2" "$LIBRARY"
	contains "$output" worked
	((${#lines[@]} == 2))
}

@test "a full file system" {
	on_tmpfs size=4k 'head -c 4096 /dev/zero >dramtally-out/filler'
	contains "$output" "No space left on device"
}

@test "a read-only file system" {
	on_tmpfs ro true
	contains "$output" "Read-only file system"
}

@test "a file system whose server never answers" {
	[[ -c /dev/fuse ]] || skip "needs /dev/fuse"
	run -3 timeout 20 unshare --mount sh -c 'exec 7<>/dev/fuse &&
		mount -i -t fuse -o fd=7,rootmode=40000,user_id=0,group_id=0 silent dramtally-out &&
		env LD_PRELOAD="$1" ./process plain' sh "$LIBRARY"
	contains "$output" "does not answer"
}

@test "a program that changes user is recorded to its end, and no thread stays root" {
	unharmed ./process changes-user
	[[ $(tr -s '\t\n' ' ' <ours.out) == "0 Gid: 65534 65534 65534 65534 Uid: 65534 65534 65534 65534 " && -z $said ]]
	completed '.metrics.cpu_seconds.value >= 0.2'
}

@test "nsenter and unshare work in a process that is recorded" {
	DRAMTALLY_ALL=1 unharmed nsenter --mount=/proc/$$/ns/mnt unshare --pid --fork echo inside
	[[ $(<ours.out) == inside ]]
}

# in_container DIRECTORY...: runs the program in a root that has the system and these of the build.
in_container() {
	mkdir -p root/{usr,etc,proc,sys,tmp,dev/shm,work,opt}
	ln -s usr/bin usr/lib usr/lib64 root/
	touch root/dev/null
	(cd "$BUILD" && cp -r "$@" "$OLDPWD/root/opt/")
	run -3 unshare --mount --net --ipc --pid --fork sh -ec '
		for directory in usr etc sys dev/null; do mount --rbind "/$directory" "root/$directory"; done
		mount --bind . root/work
		mount -t proc proc root/proc
		mount -t tmpfs none root/tmp
		mount -t tmpfs none root/dev/shm
		exec chroot root env -C /work LD_PRELOAD=/opt/lib/libdramtally.so ./process plain'
}

@test "a container that has our prefix" {
	in_container lib libexec
	[[ $output == worked ]]
	completed '.metrics.flops.reason != "probe_failed"'
}

@test "a container that has only the library" {
	in_container lib
	contains "$output" "dramtally-probe is missing"
	completed '.metrics.flops.reason == "probe_failed"'
}
