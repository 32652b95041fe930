# For the tests that the job is never harmed. PRELOAD, if set, takes the library's place.

compile_habits() {
	compile process cc process_habits.c -fopenmp
	compile threads cc thread_habits.c -fopenmp -pthread
}

# Sampling gives the library descriptors to hold, even on a machine without counters.
preloaded() {
	timeout -k 5 200 env LD_PRELOAD="${PRELOAD:-$LIBRARY}" DRAMTALLY_FUNCTIONS=1 "$@"
}

# unharmed COMMAND...: it prints and ends the same with the library, which adds one line at most.
# What the library said is left in $said. The first run is bare even if the tests are preloaded.
unharmed() {
	local native=0 ours=0
	LD_PRELOAD='' "$@" 2>native.err | cat >native.out
	native=${PIPESTATUS[0]}
	preloaded "$@" 2>ours.err | cat >ours.out
	ours=${PIPESTATUS[0]}
	said=$(grep '^dramtally: ' ours.err) || true
	diff native.out ours.out || return
	diff native.err <(grep -v '^dramtally: ' ours.err) || return
	((ours == native)) || fail "the exit status is $ours, not $native" || return
	[[ $said != *$'\n'* ]] || fail "more than one line: $said"
}

# reported FILTER: the jq filter is true of the newest job's report.
reported() {
	dramtally report --format json >report.json && holds report.json "$1"
}

completed() {
	reported ".job.state == \"completed\" and (${1:-true})"
}

has_run_for() {
	[[ $(dramtally report --format json 2>/dev/null | jq ".job.elapsed_seconds >= $1") == true ]]
}
