#!/usr/bin/env bats

load sanitizers

setup_file() { use_variant thread thread; }

@test "thread: the unit tests of what has threads" { unit_tests "$VARIANT"/tests/unit/{mailbox,merge,ranks,sockets}_test; }
@test "thread: threads that come and go" { thread_habits; }
# No worker: TSan takes a thread of the child for the parent's thread whose stack it was given, and dies.
@test "thread: fork and exec" { process_habits forks; }
@test "thread: MPI calls and marked regions from the threads of a team" { hybrid_job; }
