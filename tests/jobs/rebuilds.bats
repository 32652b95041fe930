#!/usr/bin/env bats
# Real runs, across edits of their program and of its input: names, matching, labels and pairing.
# shellcheck disable=SC2016 # the variables are jq's

load ../lib/common
load ../lib/reports

setup() {
	enter_scratch
	need_feature LIBDW
	((EUID == 0 || $(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "needs perf_event_open"
	export OMP_NUM_THREADS=1
}

# build FLAG...: in place, as "cp" does it, which a hard link would not outlive.
build() {
	compile app cc rebuilt.c -fopenmp "$@"
}

quietly() {
	dramtally "$@" 2>summary
}

# times SCOPE: writes times.json, with the time of each such place before and after.
times() {
	dramtally compare before after --format json >compare.json
	jq "{places: [.changes[] | select(.scope == \"$1\" and .name == \"seconds\") | {place, moved_to, a: .a.value, b: .b.value}]}" \
		compare.json >times.json
}

@test "names, loops and findings outlive a rebuild, and moved lines are followed" {
	need_feature ZYDIS
	build
	quietly run -o before ./app
	build -DEDITED
	quietly run -o after ./app
	rm app
	times function
	holds times.json '.places[] | select(.place == "relax") | .a > 0 and .b > 0'
	times region
	holds times.json '[.places[] | [.place, .moved_to]] ==
		[["relax (rebuilt.c:107)", "relax (rebuilt.c:112)"], ["relax (rebuilt.c:112)", "relax (rebuilt.c:117)"]]
		and .places[0].b > .places[1].b'
	times loop
	holds times.json '.places[] | select(.place == "relax (rebuilt.c:108)") | .moved_to == "relax (rebuilt.c:113)" and .b > 0'
	holds compare.json '.findings[] | select(.kind == "needless_copies")
		| .function == "keep_copy" and .outcome == "gone" and .gain_a > 0 and .gain_b == null'
	holds compare.json '(.forecast_gain | between(0; 1)) and (.measured_gain + .changes[0].relative_change | within(0; 1e-9))'
	run -0 dramtally compare before after
	fits_the_width "$output"
	grep -E '^Gone +needless_copies in keep_copy' <<<"$output"
}

@test "regions that have changed places are matched by their code" {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64 (optional)"
	build
	quietly run -o before ./app
	build -DSWAPPED
	quietly run -o after ./app
	times region
	holds times.json '[.places[] | [.place, .moved_to]] ==
		[["relax (rebuilt.c:107)", "relax (rebuilt.c:104)"], ["relax (rebuilt.c:112)", "relax (rebuilt.c:102)"]]'
}

@test "a library without a build id keeps its names too, behind a launcher and in a moved directory" {
	need_mpi
	compile libwork.so cc rebuilt.c -fopenmp -shared -fPIC -Dmain=work -Wl,--build-id=none
	cc -x c -o app - -L. -lwork -Wl,-rpath,"$PWD" <<<'int work(int, char **); int main(int n, char **words) { return work(n, words); }'
	"$MPIRUN" -n 2 dramtally run ./app
	echo >libwork.so
	mv dramtally-out elsewhere
	dramtally report --format json elsewhere >report.json
	holds report.json 'any(.functions[]; .name == "relax" and .object == "libwork.so") and (warns("unnamed_code") | not)'
	[[ $(stat -c %a elsewhere/.builds/* | sort -u) == 600 ]]
}

@test "a bare preload copies no binary, and notes no input" {
	build
	echo 4 >rounds.in
	DRAMTALLY_FUNCTIONS=1 LD_PRELOAD=$LIBRARY ./app
	[[ -d dramtally-out && ! -e dramtally-out/.builds ]]
	run -1 grep -r rounds.in dramtally-out
}

@test "a label finds a run again" {
	build
	quietly run --label "first try" ./app 1
	quietly run --label app ./app 1
	DRAMTALLY_LABEL=app quietly run ./app 1
	quietly run --label '=1+1' -o other ./app 1
	dramtally report --list --format json >list.json
	holds list.json '[.runs[].label] == ["app", "app", "first try"]
		and every(.runs[]; .program == "app" and .state == "completed" and .ranks == 1)'
	dramtally report App --format json >report.json
	holds report.json ".job | .label == \"app\" and .id == $(jq .runs[0].id list.json)"
	dramtally report --job "first try" --format json >report.json
	holds report.json ".job.id == $(jq .runs[2].id list.json)"
	dramtally report other --job '=1+1' --format json >report.json
	holds report.json '.job.label == "=1+1"'
	dramtally compare "first try" app --format json >compare.json
	holds compare.json '(.a.runs | length == 1) and (.b.runs | length == 2) and (.changes[0].noise | above(0))'

	run -0 dramtally report --list --top 1
	fits_the_width "$output"
	contains "$output" "The newest 1 of 3"
	run -0 dramtally report --list other --format csv
	contains "$output" ",'=1+1,"
	run -1 dramtally report second
	run -2 dramtally report --list --by rank
	run -2 dramtally run --label a/b ./app
}

@test "steps of one job that have different labels are different runs" {
	build
	for label in one two; do
		SLURM_JOB_ID=7 quietly run --label $label ./app 1
	done
	dramtally report --list --format json >list.json
	holds list.json '[.runs[] | [.label, (.id | startswith("7."))]] == [["two", true], ["one", true]]'
}

# Without OpenMP there is no count of regions to tell the runs apart.
build_serial() {
	need_translator
	compile app cc rebuilt.c -DEDITED
}

# is_paired: the native run in ./dramtally-out has the simulated one's FLOPs.
is_paired() {
	dramtally report --format json >report.json
	holds report.json '(.job.simulated | not) and .simulation != null and .metrics.flops_per_second.value > 0'
	rm -r dramtally-out
}

# is_refused_for WORDS
is_refused_for() {
	dramtally report --format json >report.json
	holds report.json "(.job.simulated or .simulation == null)
		and (.warnings[] | select(.code == \"runs_differ\") | .message | contains(\"$1\"))"
	rm -r dramtally-out
}

@test "a file that was read with other contents is named, however the program came by it" {
	build_serial
	mkdir inputs
	echo 3 | tee rounds.in >inputs/given
	quietly run ./app
	echo 4 >rounds.in
	quietly simulate ./app
	is_refused_for "input (rounds.in)"
	quietly run ./app inputs/given
	echo 4 >inputs/given
	quietly simulate ./app inputs/given
	is_refused_for "input (inputs/given)"
	rm rounds.in
	ROUNDS_FROM_INPUT=1 quietly run ./app <inputs/given
	echo 3 >inputs/given
	ROUNDS_FROM_INPUT=1 quietly simulate ./app <inputs/given
	is_refused_for "input (standard input)"
}

@test "an input that was written anew alike, and an output, keep no runs apart" {
	build_serial
	echo 3 >given
	echo old >output
	quietly run ./app given output
	echo 3 >given
	quietly simulate ./app given output
	is_paired
}

@test "work that came through a pipe shows in the length of the run, or in its regions" {
	build_serial
	export ROUNDS_FROM_INPUT=1
	echo 40 | quietly run ./app
	echo 1 | quietly simulate ./app
	is_refused_for "amount of work"
	build -DEDITED
	echo 2 | quietly run ./app
	echo 3 | quietly simulate ./app
	is_refused_for "regions entered (4 natively, 6 simulated)"
}

@test "a function that computed in only one of the runs is named" {
	need_translator
	cc -O2 -x c -o app - <<<'#include <stdio.h>
		volatile double x; volatile long n;
		__attribute__((noinline)) void real(void) { for (long i = 0; i < 200000000; i++) x = x * 0.5 + 1; }
		__attribute__((noinline)) void whole(void) { for (long i = 0; i < 200000000; i++) n = n * n * n / 7 + 1; }
		int main(void) { if (getchar() == 114) real(); else whole(); }'
	echo r | quietly run ./app
	echo w | quietly simulate ./app
	is_refused_for "profile (real computed natively"
}
