# What the benchmarks of the library's cost share. Each works in a folder that is removed at exit.
# shellcheck disable=SC2034 # the variables are for the benchmarks

set -euo pipefail
SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$(cd "${BUILD:-$SOURCE/build}" && pwd)
LIBRARY=$BUILD/lib/libdramtally.so
export LC_ALL=C OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OPENBLAS_NUM_THREADS=1
export OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1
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

# Reads numbers, and prints their median and quartiles.
quartiles() {
	sort -g | awk '{ x[NR] = $1 } END {
		print (x[int((NR + 1) / 2)] + x[int(NR / 2) + 1]) / 2, x[int((NR + 3) / 4)], x[NR + 1 - int((NR + 3) / 4)] }'
}

median() {
	quartiles | cut -d' ' -f1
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

# paired_figure LABEL UNIT AT_MOST COUNT FORMULA FIRST SECOND; AT_MOST may be empty.
paired_figure() {
	local middle low high
	read -r middle low high < <(pairs "${@:4}" | quartiles)
	figure "$1" "$middle" "$2" ${3:+"$3"}
	printf '    (median of %d pairs; quartiles %.2f and %.2f)\n' "$4" "$low" "$high"
}

# Prints the milliseconds that a command takes.
wall_ms() {
	local began=$EPOCHREALTIME
	"$@" >/dev/null 2>&1
	calculate "($EPOCHREALTIME - $began) * 1000"
}
