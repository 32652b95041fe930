#!/usr/bin/env bats

load sanitizers

setup_file() { use_variant address address,undefined; }

@test "address: the unit tests" { unit_tests "$VARIANT"/tests/unit/*_test; }
@test "address: threads that come and go" { thread_habits; }
@test "address: fork and exec" { process_habits forks forks-a-worker; }
@test "address: MPI calls and marked regions from the threads of a team" { hybrid_job; }
