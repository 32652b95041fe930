# What the benchmarks of the library's cost share. Each works in a directory that is removed at exit.
# shellcheck disable=SC2034 # the variables are for the benchmarks

set -euo pipefail
SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$(cd "${BUILD:-$SOURCE/build}" && pwd)
LIBRARY=$BUILD/lib/libdramtally.so
export LC_ALL=C OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OPENBLAS_NUM_THREADS=1
export OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1 OMPI_MCA_ess_base_forward_signals=none
unset "${!DRAMTALLY_@}"
scratch=$(mktemp -d)
cd "$scratch"
missed=0
trap 'status=$?; rm -rf "$scratch"; exit $((status || missed))' EXIT

have() {
	command -v "$1" >/dev/null || { echo "left out: what needs $1" && false; }
}

# build NAME COMPILER FILE [FLAG...], from tests/bench.
build() {
	"$2" -O2 -g -D_GNU_SOURCE -I"$SOURCE" -o "$1" "$SOURCE/tests/bench/$3" "${@:4}"
}

calculate() {
	awk "BEGIN { print $1 }"
}

# Reads numbers, and prints their median, how many they are, and the bounds between which the true
# median lies with 95% confidence.
summarise() {
	sort -g | awk '{ x[NR] = $1 } END {
		edge = int((NR + 1) / 2 - 0.98 * sqrt(NR)); if (edge < 1) edge = 1
		print (x[int((NR + 1) / 2)] + x[int(NR / 2) + 1]) / 2, NR, x[edge], x[NR + 1 - edge] }'
}

median() {
	summarise | cut -d' ' -f1
}

# figure LABEL FORMULA UNIT [AT_MOST]
figure() {
	local value verdict=
	value=$(calculate "$2")
	if (($# == 4)); then
		verdict="at most $4"
		(($(calculate "($value <= $4)"))) || verdict+=": MISSED" missed=1
	fi
	printf '%-58s %9.2f %-13s %s\n' "$1" "$value" "$3" "$verdict"
}

# pairs COUNT FORMULA FIRST SECOND: runs two functions that each print a number, taking turns at
# going first, and prints the formula of a and b for each pair.
pairs() {
	local i a b
	for ((i = 0; i < $1; i++)); do
		if ((i % 2)); then b=$($4) a=$($3); else a=$($3) b=$($4); fi
		awk -v a="$a" -v b="$b" "BEGIN { print $2 }"
	done
}

# median_figure LABEL UNIT AT_MOST FILE: of a number for each pair. AT_MOST may be empty.
median_figure() {
	local middle count low high
	read -r middle count low high < <(summarise <"$4")
	figure "$1" "$middle" "$2" ${3:+"$3"}
	printf '    (median of %d pairs; between %.2f and %.2f)\n' "$count" "$low" "$high"
}

# paired_figure LABEL UNIT AT_MOST COUNT FORMULA FIRST SECOND
paired_figure() {
	pairs "${@:4}" >pairs.out
	median_figure "${@:1:3}" pairs.out
}

# turns_figure LABEL AT_MOST COUNT COMMAND OTHER: the percentage by which the other command takes
# longer, when the two take turns on the machine.
turns_figure() {
	local i a b
	[[ -x take_turns ]] || build take_turns cc take_turns.c
	for ((i = 0; i < $3; i++)); do
		if ((i % 2)); then
			./take_turns "$5" "$4" >seconds && read -r b a <seconds
		else
			./take_turns "$4" "$5" >seconds && read -r a b <seconds
		fi 2>output || { cat output >&2 && false; }
		calculate "($b / $a - 1) * 100"
	done >pairs.out
	median_figure "$1" % "$2" pairs.out
}

# Prints the milliseconds that a command takes.
wall_ms() {
	local began=$EPOCHREALTIME
	"$@" >/dev/null 2>&1
	calculate "($EPOCHREALTIME - $began) * 1000"
}
