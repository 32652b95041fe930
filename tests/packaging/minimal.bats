#!/usr/bin/env bats
# Built by clang without SQLite, libdw, Valgrind and Zydis, it profiles still, and says what it lacks.

load ../lib/common

setup_file() {
	need clang
	"$SOURCE/tests/variant" minimal >/dev/null
}

setup() {
	enter_scratch
	PATH=$BUILD/variants/minimal/bin:$PATH
}

@test "simulate and acct name the library that they lack" {
	run -1 dramtally simulate true
	contains "$output" "without Valgrind"
	run -1 dramtally acct
	contains "$output" "SQLite"
}

@test "top needs no ledger" {
	mkdir dramtally-out
	run -0 dramtally top
	contains "$output" "no recorded job is running"
}

@test "without libdw a region is named by its program and offset" {
	compile process cc process_habits.c -fopenmp
	run -3 dramtally run ./process plain
	dramtally report --format json >report.json
	holds report.json '.job.state == "completed" and (.regions[0].name | test("process\\+0x"))'
}
