#!/usr/bin/env bats
# Real programs that a preloaded library can easily get in the way of.

load ../lib/common
load ../lib/harm

# Chromium refuses its sandbox to root, and another user may not be able to reach the build.
in_sandboxed_chromium() {
	local as_user=()
	((EUID != 0)) || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	timeout 120 "${as_user[@]}" env -i PATH="$PATH" HOME="$open" SLURM_JOB_ID=7 \
		DBUS_SYSTEM_BUS_ADDRESS=disabled: "$@" chromium --headless --disable-gpu \
		--disable-quic --no-first-run --disable-background-networking --disable-sync \
		--disable-component-update --user-data-dir="$open/profile" \
		--dump-dom "file://$open/page.html" 2>"$BATS_TEST_TMPDIR/errors"
}

teardown() {
	rm -rf "${open-}"
}

@test "Chromium keeps its sandbox, whether we are idle, disabled or recording" {
	need chromium
	open=$(mktemp -d)
	cp -RL "$BUILD"/{lib,libexec} "$open"
	echo '<p id=answer></p><script>answer.textContent = 6 * 7</script>' >"$open/page.html"
	chmod -R a+rwX "$open"
	cd "$open"
	in_sandboxed_chromium >native.out || skip "needs user namespaces"
	contains "$(<native.out)" '>42</p>'
	for setting in VERBOSE=0 DISABLE=1 LONGER_THAN=60 ALL=1; do
		in_sandboxed_chromium LD_PRELOAD="$open/lib/libdramtally.so" "DRAMTALLY_$setting" >ours.out
		diff native.out ours.out
	done
	reported '.job.threads > 5'
}

# likwid-pin runs a program whenever a process makes its first thread. If we made threads its way,
# the chain would have no end, so it is held in a PID namespace that dies with the command.
pinned() {
	timeout -s KILL 20 unshare --user --map-current-user --pid --fork --kill-child --mount-proc \
		"$@" ./threads tells-its-places | grep '^CPUs'
}

@test "likwid-pin gives the threads the same places, inside or outside dramtally run" {
	need likwid-pin
	(($(nproc) >= 2)) || skip "needs two CPUs"
	compile threads cc thread_habits.c -fopenmp -pthread
	pinned likwid-pin -q -c L:N:1,0 >native.out
	[[ $(sort -u native.out | wc -l) == 2 ]]
	diff native.out <(pinned likwid-pin -q -c L:N:1,0 dramtally run)
	completed '.job.threads == 2'
	diff native.out <(pinned dramtally run -o second likwid-pin -q -c L:N:1,0)
	DRAMTALLY_DIR=second completed '.job | .program == "threads" and .threads == 2'
	diff native.out <(LD_PRELOAD=$LIBRARY pinned likwid-pin -q -c L:N:1,0)
}
