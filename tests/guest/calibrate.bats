#!/usr/bin/env bats
# calibrate's test of the counters, on Granite Rapids. Its workload feeds the stand-in PMUs.
# shellcheck disable=SC2016 # jq expands these

load guest

# 256-bit singles have half their weight, and two events of weight 4 have each other's codes.
guest_wrong_table() {
	mkdir -p "$PREFIX/etc/dramtally"
	cat >"$PREFIX/etc/dramtally/wrong.table" <<-'END'
		[flops intel-512]
		event = SCALAR_DOUBLE config=0x01c7 weight=1 precision=double width=scalar
		event = SCALAR_SINGLE config=0x02c7 weight=1 precision=single width=scalar
		event = DOUBLE_128    config=0x04c7 weight=2 precision=double width=128
		event = SINGLE_128    config=0x10c7 weight=4 precision=single width=128
		event = DOUBLE_256    config=0x08c7 weight=4 precision=double width=256
		event = SINGLE_256    config=0x20c7 weight=4 precision=single width=256
	END
}

guest_scenes() {
	local calibrate=(dramtally calibrate --seconds 0.1 --memory 64M --kernels avx2 -o roofs.json)
	plug
	room_for_all
	cp /opt/programs/fed-workload "$PREFIX/libexec/dramtally/known-work"
	scene right "${calibrate[@]}" --format json
	guest_wrong_table
	dead uncore_imc_7 '*'
	scene wrong taskset -c 0,1 "${calibrate[@]}"
}

setup_file() {
	[[ -x $BUILD/tests/lib/fed-workload ]] || skip "needs 'make check' to build the workload"
	mkdir "$BATS_FILE_TMPDIR/programs"
	cp "$BUILD/tests/lib/fed-workload" "$BATS_FILE_TMPDIR/programs"
	boot granite-rapids guest_scenes
}

# failures: the names of the checks that the bug report has as failed, with their events.
failures() {
	sed -En 's/^(\w+): counted .*, failed \((.*)\)$/\1 \2/p' stdout
}

@test "right counters pass: each FLOP event, each socket and each channel" {
	after right
	holds stdout 'every(.checks[]; .result == "passed")'
	holds stdout '[.checks[] | select(.name | test("flops$")) | .ratio] | length == 6 and every(near(1; 0.05))'
	holds stdout '[.checks[] | select(.name == "dram_read_bytes") | .socket] == [0, 1]'
	holds stdout '[.checks[] | select(.channel)] | length == 2 * 12 * 2'
	holds stdout '.checks[] | select(.name == "fill_bytes") | .ratio | near(0.5; 0.05)'
}

@test "a wrong weight fails, and its event is named" {
	after wrong 1
	contains "$(<stdout)" 'The counters FAILED the test'
	contains "$(<stdout)" 'table entry: granite-rapids'
	contains "$(failures)" 'single_vector_flops SINGLE_256'
}

@test "two swapped events of one weight fail, and are named" {
	after wrong 1
	contains "$(failures)" 'double_vector_flops_of_that_kind DOUBLE_256'
	contains "$(failures)" 'single_128_flops_of_that_kind SINGLE_128'
}

@test "one dead channel of twelve fails, and is named; nothing else does" {
	after wrong 1
	contains "$(failures)" 'channel_dram_read_bytes socket 0, uncore_imc_7: UNC_M_CAS_COUNT_SCH0:RD'
	contains "$(failures)" 'channel_dram_write_bytes socket 0, uncore_imc_7'
	same "$(failures | wc -l)" 5
	contains "$(<stdout)" 'Socket 1 was not tested'
}
