# What every bats file loads. BUILD names the build tree; tests/run sets it.
# shellcheck disable=SC2034 # the variables are for the files that load this one

bats_require_minimum_version 1.5.0

SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$(cd "${BUILD:-$SOURCE/build}" && pwd)
LIBRARY=$BUILD/lib/libdramtally.so
PATH=$BUILD/bin:$PATH:/usr/sbin:/sbin

# The tests may run inside a job, on few cores, as root.
unset "${!DRAMTALLY_@}" "${!SLURM_@}" "${!PBS_@}" "${!LSB_@}" "${!FLUX_@}"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1
export OPENBLAS_NUM_THREADS=1

# Gives the test a directory and a home of its own. A file that defines setup() calls this from it.
enter_scratch() {
	cd "$BATS_TEST_TMPDIR" || return
	export XDG_CONFIG_HOME=$PWD/.config XDG_DATA_HOME=$PWD/.data XDG_STATE_HOME=$PWD/.state
}

setup() {
	enter_scratch
}

fail() {
	printf '%s\n' "$*" >&2
	return 1
}

# Skips the test unless all these commands exist. In CI, tests/run counts a skip as a failure,
# unless its reason ends with "(optional)".
need() {
	local command
	for command; do
		command -v "$command" >/dev/null || skip "needs $command"
	done
}

need_root() {
	((EUID == 0)) || skip "needs root"
}

# has_feature VALGRIND|ZYDIS|SQLITE|LIBDW
has_feature() {
	grep -q "^#define HAVE_$1 1" "$BUILD/config.h"
}

need_feature() {
	has_feature "$1" || skip "built without $1"
}

need_translator() {
	need_feature ZYDIS
	[[ $(printf '%s\n' 5.10 "$(uname -r)" | sort -V | head -n 1) == 5.10 ]] || skip "needs Linux 5.10"
}

# mpi_tool mpicc|mpif90|mpirun openmpi|mpich: its name on this system, if it is there.
mpi_tool() {
	command -v "$1.$2" || PATH=/usr/lib64/$2/bin command -v "$1" || echo "$1.$2"
}

# Sets MPICC, MPIFC and MPIRUN for openmpi (the default) or mpich, or skips the test.
need_mpi() {
	MPICC=$(mpi_tool mpicc "${1:-openmpi}")
	MPIFC=$(mpi_tool mpif90 "${1:-openmpi}")
	MPIRUN=$(mpi_tool mpirun "${1:-openmpi}")
	need "$MPICC" "$MPIRUN"
}

# compile NAME COMPILER FILE [FLAG...]: builds tests/programs/FILE as ./NAME, through a cache.
# Some programs include parts of the product, so any newer source makes the cached one stale.
compile() {
	local name=$1 compiler=$2 file=$SOURCE/tests/programs/$3 key cached
	local sources=("${file%/*}" "$SOURCE"/{mpi,omp,post,preload,tests/programs})
	shift 3
	key=$(cksum <<<"$compiler $file $*")
	cached=$BUILD/tests/cache/${key%% *}-$name
	if [[ ! -x $cached || -n $(find "${sources[@]}" -type f -newer "$cached" -print -quit) ]]; then
		mkdir -p "${cached%/*}"
		"$compiler" -O2 -g -D_GNU_SOURCE -I"$SOURCE" -o "$cached.$$" "$file" "$@" || return
		mv "$cached.$$" "$cached"
	fi
	cp "$cached" "$name"
}

# Sets PAGES to README.md and then every page under docs/.
find_pages() {
	mapfile -t PAGES < <(echo "$SOURCE/README.md" && find "$SOURCE/docs" -name '*.md' | sort)
	((${#PAGES[@]} >= 33)) || fail "only ${#PAGES[@]} pages were found"
}

# holds FILE FILTER: the jq filter is true of the JSON file. It may use what assertions.jq defines.
holds() {
	[[ $(jq "$(<"$SOURCE/tests/lib/assertions.jq") $2" "$1") == true ]] && return
	jq -c 'def brief: {job, metrics: (.metrics | map_values([.value, .quality, .reason])), warnings};
		if type == "array" then .[] else . end | (brief? // tojson[:2000])' "$1" | head -n 20 >&2
	fail "not true of $1: $2"
}

# contains TEXT PART
contains() {
	[[ $2 && $1 == *"$2"* ]] || fail "expected '$2' in: $1"
}

# lacks TEXT PART. An empty text would lack anything, and is refused: see is_silent.
lacks() {
	[[ $1 && $1 != *"$2"* ]] || fail "expected a text without '$2', not: $1"
}

# is_silent COMMAND...: it succeeds, and prints nothing.
is_silent() {
	local printed
	printed=$("$@" 2>&1) || fail "status $? from $*: $printed" || return
	[[ -z $printed ]] || fail "expected nothing from $*, not: $printed"
}

# await SECONDS COMMAND...: tries until the command succeeds.
await() {
	local deadline=$((SECONDS + $1))
	shift
	until "$@"; do
		((SECONDS < deadline)) || fail "timed out waiting for: $*" || return
		sleep 0.05
	done
}
