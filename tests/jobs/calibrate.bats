#!/usr/bin/env bats
# Nothing here needs an idle machine: a result may always come out as busy.

load ../lib/common

teardown() {
	[[ -z ${rival-} ]] || kill "$rival"
}

first_cpu() {
	taskset -cp $$ | sed 's/.*: //; s/[-,].*//'
}

make_prefix() {
	mkdir -p prefix/{bin,lib,libexec/dramtally}
	cp "$BUILD/bin/dramtally" prefix/bin
	cp "$LIBRARY" prefix/lib
	cp "$BUILD/libexec/dramtally/dramtally-probe" prefix/libexec/dramtally
}

calibrate_as_if_idle() {
	compile idle_clock.so cc idle_clock.c -shared -fPIC
	LD_PRELOAD=$PWD/idle_clock.so prefix/bin/dramtally calibrate --seconds 0.1 "$@"
}

record_a_job() {
	dramtally run --all sleep 0.1 2>/dev/null
}

@test "a calibration is stored, and the next report finds it" {
	record_a_job
	dramtally report --format json >before.json
	holds before.json '.roofs | tostring | test("dramtally calibrate")'

	dramtally calibrate --seconds 0.5 --format json >result.json
	holds result.json '.points[0].cores == 1 and every(.points[]; .update_bytes_per_second > 1e8)'
	holds result.json '.memory_bytes >= 1073741824 and (.path | startswith(env.XDG_DATA_HOME))'
	holds result.json '.points[0] | .double_vector_flops_per_second > .double_scalar_flops_per_second'
	run -0 dramtally report --format json
	contains "$output" "from calibrating $(uname -n)"
}

@test "a confined or busy result is never a socket's roof" {
	(($(nproc) > 1)) || skip "needs two cores"
	timeout 60 taskset -c "$(first_cpu)" sh -c 'while :; do :; done' 3>&- &
	rival=$!
	run taskset -c "$(first_cpu)" dramtally calibrate --seconds 0.3
	contains "$output" "The node was busy"
	contains "$output" "confined to 1 of"
	holds .data/dramtally/roofs/*.only-1.busy.json '.busy and .whole_socket == false'

	run -1 taskset -c "$(first_cpu)" dramtally calibrate --site
	contains "$output" "need a whole socket"
}

@test "memory that would fit the cache, or cannot be had, is refused" {
	run -2 dramtally calibrate --memory 1M
	contains "$output" "would measure the cache"
	run -1 dramtally calibrate --memory 1000T
	contains "$output" "can be had"
	run -2 dramtally calibrate --kernels portible
	contains "$output" "did you mean 'portable'"
}

@test "version 1 of the store is read, and matched to the dump's nodes alone" {
	local kept=$BATS_TEST_DIRNAME/calibrations/version-1.json
	record_a_job
	jq '.processor = "Another"' "$kept" >other.json
	run -0 dramtally report --format json --roofs other.json
	contains "$output" "No node like $(uname -n)"

	dramtally calibrate --seconds 0.1 -o here.json >/dev/null || true
	jq --slurpfile here here.json '. + ($here[0] | {processor, sockets, cores_per_socket})
		| .points |= .[:1]' "$kept" >ours.json
	run -0 dramtally report --format json --roofs ours.json
	contains "$output" "$(jq '.points[0].double_vector_flops_per_second' "$kept")"
}

@test "the site's calibration serves every user of a prefix" {
	local roofs=prefix/etc/dramtally/roofs
	make_prefix
	record_a_job
	umask 077
	run calibrate_as_if_idle --site
	[[ $output != *"need a whole socket"* ]] || skip "needs a whole socket"
	contains "$output" "Stored in $(realpath $roofs)/"
	holds $roofs/*.json '.whole_socket'
	[[ $(stat -c %a $roofs $roofs/*.json) == $'755\n644' && ! -e .data ]]
	run -0 prefix/bin/dramtally report --format json
	contains "$output" "from calibrating"

	rm -r prefix/etc
	touch prefix/etc
	run -1 calibrate_as_if_idle --site
	contains "$output" "cannot store the site's roofs"
	lacks "$output" "Roofs of"
}

@test "a memory roof far from the one that it replaces is called unsteady" {
	make_prefix
	run calibrate_as_if_idle -o first.json
	lacks "$output" unsteady
	jq '.points[-1].update_bytes_per_second *= 2' first.json >higher.json
	run calibrate_as_if_idle -o higher.json
	contains "$output" "The memory roof is unsteady"
}

@test "a damaged or newer calibration is named, and the report goes on" {
	record_a_job
	mkdir -p .data/dramtally/roofs
	echo '{"calibration": 2}' >.data/dramtally/roofs/newer.json
	echo '{"calibration": 1,' >.data/dramtally/roofs/torn.json
	dramtally report --format json >report.json
	holds report.json '[.warnings[] | select(.code == "bad_calibration").message]
		| (.[0] | test("newer.json: a newer release")) and (.[1] | test("torn.json: line"))'
	run -1 dramtally report --roofs .data/dramtally/roofs/torn.json
	run -1 dramtally report --roofs nowhere
	contains "$output" "nowhere: No such file"
}

@test "the simulator counts the FLOPs that the kernels claim" {
	need_feature VALGRIND
	compile work cc kernel_work.c "$SOURCE/post/calibrate/kernels.c"
	claimed=$(dramtally simulate ./work 2>/dev/null)
	dramtally report --format json >report.json
	holds report.json ".metrics.flops.value | near($claimed; 0.001)"
}
