# Runs the real command and the real probe on a machine that the test describes, with
# tests/probe/standin_kernel.c for its kernel. Load it after common.bash.
# shellcheck disable=SC2034 # the variables are for the files that load this one

SKYLAKE='intel 0x55 4; standin counters 4; imc 0,2 uncore_imc_{0..5}'

setup() {
	enter_scratch
	[[ -x $BUILD/tests/probe/standin-probe ]] || skip "needs 'make check' to build the stand-in"
	mkdir -p prefix/{bin,lib,libexec/dramtally,etc/dramtally}
	cp "$BUILD/bin/dramtally" prefix/bin
	cp "$BUILD/tests/probe/standin-probe" prefix/libexec/dramtally/dramtally-probe
	touch prefix/lib/libdramtally.so
	PATH=$PWD/prefix/bin:$PATH
}

# machine DESCRIPTION [OPTION...]: describes it, and leaves check's answer in check.json and
# its exit status in "checked".
machine() {
	"$SOURCE/tests/probe/describe" prefix/etc/dramtally/machine <<<"$1"
	checked=0
	dramtally check --format json "${@:2}" >check.json || checked=$?
}

# gives FILTER EXPECTED: what the jq filter makes of check.json, with its results on one line.
gives() {
	local got
	got=$(jq -j "[$1] | map(tostring) | join(\" \")" check.json)
	[[ $got == "$2" ]] || fail "$(printf '%s\n  expected: %s\n  got:      %s' "$1" "$2" "$got")"
}

# finds METRIC "QUALITY [BOUND] [REASON]"
finds() {
	gives ".metrics.$1 | .quality, .bound // empty, .reason // empty" "$2"
}

# says METRIC cause|evidence|fix PART...
says() {
	local text part
	text=$(jq -r ".metrics.$1.$2" check.json)
	for part in "${@:3}"; do contains "$text" "$part" || return; done
}
