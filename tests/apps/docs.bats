#!/usr/bin/env bats
# Runs the commands that README.md, docs/ and --help show. Those that set up a site are run by
# tests/slurm, tests/guest and tests/packaging.

load ../lib/common

# The lines of a page that a reader would type, with continued lines joined.
typed_lines() {
	awk '/^```/ { fence = fence ? "" : $0; next }
		fence == "```sh" || (fence && sub(/^\$ /, "")) || (!fence && sub(/^    /, "")) {
			if (sub(/\\$/, "")) { held = held $0 } else { print held $0; held = "" }
		}' "$1"
}

only_ours() {
	grep -E '^([A-Z_]+=[^ ]+ )*((srun|mpirun) .*)?dramtally ' || true
}

# A prefix of our own, a small ./app, four finished jobs, and launchers that need no cluster.
set_the_scene() {
	need_mpi
	need_feature VALGRIND
	need_feature SQLITE
	mkdir -p prefix/lib
	cp -a "$BUILD"/{bin,libexec} prefix
	cp "$BUILD"/lib/*.so prefix/lib
	ln -s "$MPIRUN" prefix/bin/mpirun
	cat >prefix/bin/srun <<-'END'
		#!/bin/sh
		while [ "$1" != dramtally ]; do shift; done
		exec mpirun -n 1 --bind-to none "$@"
	END
	"$MPICC" -O2 -fopenmp -o small "$SOURCE/docs/example/heat.c"
	printf '#!/bin/sh\nexec ./small 1 400\n' >app
	chmod +x app prefix/bin/srun
	export PATH=$PWD/prefix/bin:$PATH OMP_NUM_THREADS=1
	for job in 4711:1:before 4712:1:after 4713:2:study 4714:1:study; do
		IFS=: read -r id threads label <<<"$job"
		SLURM_JOB_ID=$id OMP_NUM_THREADS=$threads dramtally run --label "$label" ./app >/dev/null 2>&1
	done
	dramtally acct ingest --quiet dramtally-out
}

# Absolute paths are moved into the scratch directory, and calibrations are cut short.
type_line() {
	local line=${1// \// $PWD/root/} word
	line=${line/dramtally calibrate/dramtally calibrate --seconds 0.1}
	for word in $line; do
		[[ $word != "$PWD"/root/* ]] || mkdir -p "${word%/*}"
	done
	run timeout 120 bash -o pipefail -c "SLURM_JOB_ID=4711; $line" </dev/null
}

@test "the commands in README.md and docs/ work" {
	local count=0 line page
	find_pages
	set_the_scene
	while read -r line; do
		type_line "$line"
		# These answer with 1 on a machine without counters, or a busy one.
		[[ $status == 0 || ($status == 1 && $line =~ dramtally\ (check|events|calibrate)) ]] ||
			fail "status $status from: $line"$'\n'"$output"
		count=$((count + 1))
	done < <(for page in "${PAGES[@]}"; do
		[[ $page == */tutorial.md ]] || typed_lines "$page"
	done | only_ours | sed 's/  *#.*//' | awk '!seen[$0]++')
	((count >= 12))
}

@test "the examples in --help are good usage" {
	local count=0 line
	set_the_scene
	while read -r line; do
		type_line "$line"
		((status <= 1)) || fail "status $status from: $line"$'\n'"$output"
		count=$((count + 1))
	done < <(sed -n 's/^\\&\\fB\(.*\)\\fR$/\1/p' "$BUILD"/share/man/man1/*.1 |
		sed "s/\\\\-/-/g; s/\\\\(aq/'/g" | only_ours | grep -vF '[' | sort -u)
	((count >= 20))
}

@test "the tutorial leads from the slow program to the fast one, and to a size to ask for" {
	need_feature ZYDIS
	ln -s "$SOURCE/docs" docs
	typed_lines "$SOURCE/docs/user/tutorial.md" >steps.sh
	OMP_NUM_THREADS=2 run -0 bash -e steps.sh
	[[ $(grep '^energy' <<<"$output" | sort -u | wc -l) == 1 ]]
	[[ -s slow.html && -s scaling.html ]]
	contains "$output" "#SBATCH --nodes=1 --ntasks=1 --cpus-per-task="

	# For each of 8 million springs: 48 bytes to set up, then 100 steps of 112 bytes, or of 40.
	dramtally report --format json slow >slow.json
	dramtally report --format json fast >fast.json
	holds slow.json '.metrics.flops.value | near(8e6 * 100 * 12; 0.01)'
	holds fast.json '.metrics.flops.value | near(8e6 * 100 * 12; 0.01)'
	holds slow.json '.metrics.dram_bytes.value | near(8e6 * (48 + 100 * 112); 0.05)'
	holds fast.json '.metrics.dram_bytes.value | near(8e6 * (48 + 100 * 40); 0.05)'
	holds slow.json 'any(.functions[]; .name == "find_forces") and (warns("unnamed_code") | not)'
}
