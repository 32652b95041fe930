# What the guest tests load. Each file runs its scenes in one guest, and its tests then judge what
# the scenes left behind, on the host, as one reads a compute node's dumps on a login node.

load ../lib/common

GUEST=$SOURCE/tests/guest

# guest_program NAME COMPILER FILE [FLAG...]: for the PATH of the guests that boot after this.
guest_program() {
	mkdir -p "$BATS_FILE_TMPDIR/programs"
	(cd "$BATS_FILE_TMPDIR/programs" && compile "$1" "$2" "../guest/programs/$3" "${@:4}")
}

# boot MACHINE FUNCTION [ARGUMENT...]: calls the function in a guest, where it can use the others
# whose names begin with "guest_".
boot() {
	local machine=$1 script=$BATS_FILE_TMPDIR/script options=() program status=0
	shift
	need jq
	guest_program work cc work.c -fopenmp
	for program in "$BATS_FILE_TMPDIR"/programs/*; do options+=(--program "$program"); done
	# shellcheck disable=SC2046 # a list of names
	declare -f $(compgen -A function guest_) "$1" >"$script"
	printf 'GUEST_SCENES=%q\n%s\n' "${GUEST_SCENES-}" "${*@Q}" >>"$script"
	"$GUEST/run-guest" "${options[@]}" --results "$(results)" "$machine" "$script" \
		>"$script.log" 2>&1 3>&- || status=$?
	((status != 77)) || skip "$(tail -n 1 "$script.log")"
	[[ -z ${GUEST_RESULTS-} ]] || cat "$script.log" >&3
	((status == 0)) || fail "the guest ended with status $status: $(<"$script.log")"
}

results() {
	echo "${GUEST_RESULTS:-$BATS_FILE_TMPDIR/results}"
}

# after SCENE [STATUS]: enters the directory of a scene that ended so, and makes report.json there.
after() {
	[[ -d $(results)/$1 || -z ${GUEST_SCENES-} ]] || skip "not among GUEST_SCENES"
	cd "$(results)/$1" || return
	(($(<status) == ${2:-0})) || fail "$1 ended with status $(<status): $(<stderr)"
	[[ ! -d dramtally-out ]] || dramtally report --format json >report.json
}

# is NAME QUALITY [REASON]: of the metric, in the report and in the check if the scene made one.
is() {
	local file
	for file in report.json $(compgen -G check.json); do
		holds "$file" ".metrics.$1 | (.quality | test(\"^($2)\$\"))${3:+ and .reason == \"$3\"}"
		[[ $2 != unavailable ]] || holds "$file" ".metrics.$1 | unavailable"
	done
}

# explains NAME TEXT...: the metric's cause or fix has each text, for the check and for the job.
explains() {
	local text file
	for text in "${@:2}"; do
		for file in report.json check.json; do
			contains "$(jq -r ".metrics.$1 | .cause, .fix" "$file")" "$text"
		done
		contains "$(tr -s ' \n' ' ' <check.txt)" "$text"
	done
}

# worked_microseconds [LAP]: what the scene's "work" programs say that their threads used.
# shellcheck disable=SC2120 # the tests pass it
worked_microseconds() {
	awk -v lap="${1:-cpu_seconds}" '$1 == lap { sum += $2 } END { printf "%.0f", sum * 1e6 }' stdout
}

# counts_at NAME RATE: the metric is within 2% of so much for each microsecond of a thread's work.
counts_at() {
	holds report.json ".metrics.$1.value | near($2 * $(worked_microseconds); 0.02)"
}

# has_traffic SOCKETS READS WRITES: within 2% of so many cache lines each microsecond on socket 0,
# and twice as many on socket 1. Without WRITES, the hardware does not tell the two apart.
has_traffic() {
	local socket all="($2 + ${3:-0})" metrics
	holds report.json "[.sockets[].socket] == [range($1)]"
	for ((socket = 0; socket < $1; socket++)); do
		metrics=".sockets[$socket].metrics"
		holds report.json "$metrics.dram_bytes_per_second.value | near($all * 64e6 * ($socket + 1); 0.02)"
		[[ -z ${3-} ]] || holds report.json \
			"$metrics | .dram_write_bytes.value / .dram_read_bytes.value | near($3 / $2; 0.02)"
	done
}

# readers PROGRAM SOCKET [FILE]: how many of the program's processes opened a PMU of that socket.
readers() {
	awk -v program="$1" -v socket="$2" '$4 == socket && $6 == program && !seen[$5]++ { count++ }
		END { print count + 0 }' "${3:-opens}"
}

# same ACTUAL EXPECTED
same() {
	[[ $1 == "$2" ]] || fail "expected '$2', not '$1'"
}
