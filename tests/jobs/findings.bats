#!/usr/bin/env bats
# From a real run to its findings, lines, loops, callers and waits. On a busy machine the first
# finding is the lack of a CPU, so the order and the gains are left to tests/unit/findings_test.c.

load ../lib/common
load ../lib/reports

setup() {
	enter_scratch
	need_feature LIBDW
	((EUID == 0 || $(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "needs perf_event_open"
	compile app cc faults.c -fopenmp -lm
}

# profile ARGUMENT...: the run's report is in report.json.
profile() {
	rm -rf dramtally-out
	dramtally run "$@" 2>summary
	view finding
}

view() {
	dramtally report --by "$1" --format json >report.json
}

# The numbers of the lines that have this word in their comment, as a list for IN().
lines_of() {
	grep -nF "/* $1 */" "$SOURCE/tests/programs/faults.c" | cut -d: -f1 | paste -sd,
}

# finds KIND FUNCTION: but for the lack of a CPU, that is the first finding.
finds() {
	holds report.json "first(.findings[] | select(.kind != \"oversubscribed\")) | .kind == \"$1\" and .function == \"$2\"
		and .file == \"faults.c\" and (.line | IN($(lines_of "$2"))) and (.gain | above(0))"
}

@test "a library's time leads back to the routine that called it, inlined or not" {
	profile ./app powers
	finds slow_arithmetic wall
	# It is told once, though JSON has it in the verdict too.
	run -0 dramtally report --format html
	[[ $(grep -cF "$(jq -r '.findings[0].advice[:24]' report.json)" <<<"$output") == 1 ]]
	profile ./app copies
	finds needless_copies copies
	profile ./app allocations
	finds allocation allocations
}

@test "I/O is found whether or not the kernel's samples are withheld" {
	local drop=()
	profile ./app flushes
	finds io_bound flushes
	((EUID != 0)) || drop=(setpriv --bounding-set -all --inh-caps -all)
	profile "${drop[@]}" ./app flushes
	finds io_bound flushes
}

@test "loops are judged by their code and their addresses, whichever compiler made them" {
	need_feature ZYDIS
	need clang
	for compiler in gcc clang; do
		compile app $compiler faults.c -fopenmp -lm
		profile ./app scalar_sum
		finds not_vectorised scalar_sum
		profile ./app scattered_list
		finds latency_bound scattered_list
		profile ./app along_columns
		finds strided_access along_columns
		view loop
		holds report.json '.loops[0] | .stride_bytes == 2048 * 8 and .line_use == 0.125
			and (.footprint_bytes | near(2048 * 2048 * 8; 0.15))'
	done
}

@test "a build without optimisation is told by its flags, and without them by its code" {
	need_feature ZYDIS
	for flag in -g -g0; do
		compile app gcc faults.c -fopenmp -lm -O0 $flag
		profile ./app scalar_sum
		holds report.json 'any(.findings[]; .kind == "unoptimised_build" and .function == "scalar_sum")'
	done
}

@test "callers, lines and folded stacks have the whole way from main" {
	profile ./app powers
	view caller
	holds report.json "any(.callers[]; .callee == \"powers\" and .function == \"main\"
		and .line == $(lines_of main) and .time_share > 0.8)"
	holds report.json 'any(.functions[]; .name == "powers" and .inclusive_seconds > 2 * .seconds)'
	view line
	holds report.json ".lines[0] | .function == \"wall\" and .line == $(lines_of wall) and (.time_share_error | between(0.01; 0.2))"
	dramtally report -o stacks.folded
	grep -qxE 'main;powers;wall;pow [0-9]+' stacks.folded
	run -1 grep -vE '^[^;]+(;[^;]+)* [0-9]+$' stacks.folded
}

@test "a wait has its kind and its place" {
	profile ./app critical
	view wait
	holds report.json 'any(.waits[]; .kind == "lock or critical" and .function == "critical")'
	need_mpi mpich
	compile waiting "$MPICC" waiting.c
	profile "$MPIRUN" -n 2 ./waiting
	view wait
	holds report.json 'any(.waits[]; .kind == "MPI" and .callee == "MPI_Barrier" and .function == "main")'
}

@test "every format has the findings, and the page the flames and the source" {
	profile ./app copies
	contains "$(<summary)" "Finding 1   Save"
	fits_the_width "$(dramtally report --by finding)"
	contains "$(dramtally report --by finding)" "needless_copies in copies (faults.c:$(lines_of copies))"
	contains "$(dramtally report --by finding -f csv)" "needless_copies,copies,faults.c,$(lines_of copies),"
	contains "$(dramtally report -f prometheus)" 'kind="needless_copies",function="copies"} 0.'
	[[ $(dramtally report -f line) =~ \ finding=[a-z_]+\ gain=0\.[0-9]{2}$ ]]
	dramtally report -o page.html
	contains "$(<page.html)" '<span>memcpy</span>'
	contains "$(<page.html)" 'memcpy(doubles[0], doubles[1], small * sizeof(double));'
	need_python jsonschema
	for by in line loop caller wait; do
		view $by
		"$PYTHON" -m jsonschema -i report.json "$SOURCE/post/output/report.schema.json"
	done
}

@test "the page shows no source that is newer than the run, or that is not the owner's" {
	need_root
	cp "$SOURCE/tests/programs/faults.c" .
	cc -O2 -g -D_GNU_SOURCE -I"$SOURCE" -o app faults.c -fopenmp -lm
	profile ./app copies
	contains "$(dramtally report -f html)" "Hot lines"
	chown -R 65534 dramtally-out
	lacks "$(dramtally report -f html)" "Hot lines"
	chown 65534 faults.c
	contains "$(dramtally report -f html)" "Hot lines"
	touch -d tomorrow faults.c
	lacks "$(dramtally report -f html)" "Hot lines"
}

@test "--top cuts a table short, and needs one" {
	profile ./app powers
	[[ $(dramtally report --by caller --top 2 -f csv | wc -l) == 3 ]]
	run -2 dramtally report --top 2
	contains "$output" "--by"
}

@test "--no-functions and a bare preload take no samples" {
	profile --no-functions ./app critical
	holds report.json '.functions == [] and (.regions | length) == 1'
	run -1 dramtally report -f folded
	contains "$output" "no stacks were sampled"
	rm -r dramtally-out
	LD_PRELOAD=$LIBRARY ./app critical
	view finding
	holds report.json '.functions == []'
}

@test "the manual has a section for each kind of finding" {
	local kinds
	mapfile -t kinds < <(grep -oP '^\s*X\(\w+, "\K\w+' "$SOURCE/post/model/finding.h")
	((${#kinds[@]} >= 20))
	for kind in "${kinds[@]}"; do
		grep -qx "### $kind" "$SOURCE/docs/user/findings.md"
		grep -q "\"$kind\"" "$SOURCE/post/output/report.schema.json"
	done
}
