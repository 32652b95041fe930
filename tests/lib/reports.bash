# For tests of the outputs, on jobs whose figures known_job.c works out.
# shellcheck disable=SC2034 # the variables are for the files that load this one

JOBS=$BATS_FILE_TMPDIR
ROOFS=(--roof-bandwidth 220 --roof-flops 1000)
HOSTILE='<img src=x onerror=alert(1)>'

# make_up KIND...: writes each job's dumps to $JOBS/KIND.
make_up() {
	local kind
	[[ -x $BUILD/tests/lib/known_job ]] || skip "needs the test programs, which need cmocka"
	for kind; do
		[[ -d $JOBS/$kind ]] || "$BUILD/tests/lib/known_job" "$kind" "$JOBS/$kind"
	done
}

# report KIND [OPTION...]
report() {
	make_up "$1"
	dramtally report "$JOBS/$1" "${@:2}"
}

# Sets PYTHON to an interpreter that has this module, or skips the test.
need_python() {
	for PYTHON in /usr/bin/python3 python3; do
		"$PYTHON" -c "import $1" 2>/dev/null && return
	done
	skip "needs Python with $1"
}

fits_the_width() {
	local wide
	[[ $1 ]] || fail "there is no text" || return
	wide=$(LC_ALL=C.UTF-8 grep -E '^.{81}' <<<"$1") || return 0
	fail "wider than 80 columns: $wide"
}

# make_study LIMIT "RANKS [THREADS]"...: writes a job of each size to ./LIMIT.
make_study() {
	local size
	[[ -x $BUILD/tests/lib/scaling_job ]] || skip "needs the test programs, which need cmocka"
	for size in "${@:2}"; do
		# shellcheck disable=SC2086 # it may be two words
		"$BUILD/tests/lib/scaling_job" "$1" "$1" $size
	done
}
