#!/usr/bin/env bats
# Queries of the ledger. write_usual_jobs has the figures that the sums are worked out from.

load ../lib/common
load ../lib/ledger

fill_ledger() {
	write_usual_jobs
	dramtally acct ingest --quiet "$@"
}

@test "a job's row has its figures with their origins" {
	fill_ledger
	ask -j 1
	holds answer.json ".jobs[0] | .user == \"$(id -un)\" and .core_seconds == 400 and .start == \"2027-01-15T08:00:00+0000\""
	holds answer.json '.jobs[0].metrics | [.dram_bytes, .dram_write_bytes, .dram_bytes_per_second, .flops, .arithmetic_intensity]
		| map(.value) == [640e9, 160e9, 6.4e9, 80e9, 0.125] and every(.quality == "measured")'
	ask -j 2
	holds answer.json '.jobs[0].metrics.dram_bytes | .value == 320e9 and .quality == "estimated" and (.source | contains("CPU time"))'
	ask -j 4
	holds answer.json '.jobs[0].metrics.dram_bytes | .value == null and .reason == "no_pmu" and .fix != null'
}

@test "filters work as sacct's do" {
	fill_ledger
	ids_are "1 3 5" -j '1, 3' -j 5
	ids_are "1 2 3 4 5" -j "$(seq -s, 3000)"
	ids_are "1 2 3 4 5" -a -X -u "nobody-at-all,$UID"
	ids_are "" -u "x' OR 1 --"
	ids_are "4 5" -A PHYS -r short
	ids_are "3" --program 'v*'
	ids_are "2 3" -S 2027-01-16T08:01 -E 01/17/27-08:00:01
	ids_are "3 4 5" -S 2027-01-16T08:02
	TZ=EST5 ids_are "1" -E 2027-01-15T03:00
}

@test "rows are sorted, with what is unavailable last either way" {
	fill_ledger
	ids_are "1 2 5 3 4" --sort bytes
	ids_are "3 5 2 1 4" --sort bytes --reverse
	ids_are "3 5" --sort intensity --limit 2
}

@test "sums keep measured and estimated bytes apart" {
	fill_ledger
	ask --by program
	holds answer.json '.groups | map([.program, .jobs, .jobs_without_bytes, .core_seconds]) == [["lmp", 4, 1, 750], ["vasp", 1, 0, 80]]'
	holds answer.json '.groups[0].metrics | [.measured_dram_bytes, .estimated_dram_bytes, .arithmetic_intensity, .dram_bytes_per_core_second]
		| map([.value, .quality]) == [[768e9, "measured"], [320e9, "estimated"], [0.5, "measured"], [1.536e9, "measured"]]'
	holds answer.json '.groups[0].metrics.flops | .value == 544e9 and (.coverage | near(700 / 750; 1e-9))'
	holds answer.json '.groups[1].metrics.estimated_dram_bytes | unavailable'
	ask --by Account,partition --sort account
	holds answer.json '.groups | map("\(.account) \(.partition) \(.jobs)") == ["chem long 1", "chem short 1", "phys long 1", "phys short 2"]'
	TZ=HST10 ask --by day --limit 2
	holds answer.json '[.groups[].day] == ["2027-01-14", "2027-01-15"]'
}

@test "thousands of groups agree with SQL's own" {
	fill_ledger
	sqlite3 .data/dramtally/ledger.db "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9000)
		INSERT INTO jobs (user, core_seconds) SELECT 'u' || (i * i % 4001), i FROM n"
	dramtally acct --by user --sort user -f csv >groups.csv
	(($(wc -l <groups.csv) > 2000))
	diff <(tail -n +2 groups.csv | cut -d, -f1,2,4) \
		<(sqlite3 -csv .data/dramtally/ledger.db 'SELECT user, count(*), CAST(sum(core_seconds) AS INT) FROM jobs GROUP BY 1')
}

@test "a query that fails leaves the old output" {
	fill_ledger
	sqlite3 .data/dramtally/ledger.db "DROP TABLE jobs"
	echo precious | tee sums.csv >overview.html
	run -1 dramtally acct --by user -o sums.csv
	run -1 dramtally acct -o overview.html
	[[ $(cat sums.csv* overview.html*) == $'precious\nprecious' ]]
}

@test "a terminal gets the last thousand jobs, and a pipe all" {
	need script
	fill_ledger
	sqlite3 .data/dramtally/ledger.db "WITH n(i) AS (SELECT 6 UNION ALL SELECT i + 1 FROM n WHERE i < 1100)
		INSERT INTO jobs (id, begin_time) SELECT i, 1.9e9 + i FROM n"
	(($(dramtally acct -f csv | wc -l) == 1101))
	run -0 script -qec 'dramtally acct -f csv' /dev/null
	contains "${lines[0]}" "the last 1000 of 1100"
	[[ ${lines[2]} == 101,* && ${lines[-1]} == 1100,* ]]
}

@test "the share that is bound by memory follows the verdicts" {
	# Jobs 1 and 3 move 6.4 GB/s; the others 3.2 at most.
	fill_ledger --roof-bandwidth 7 --roof-flops 1000
	ask -j 1,5 --by program
	holds answer.json '.groups[0].memory_bound_share == 0.8'
	ask -j 4 --by program
	holds answer.json '.groups[0] | has("memory_bound_share") and .memory_bound_share == null'
}

@test "the text and CSV show the same, and a name is only ever text" {
	fill_ledger
	run -0 dramtally acct --by program
	[[ ${lines[1]} =~ ^lmp\ +4\ +0.208\ +768\ GB\ +320\ GB ]]
	run -0 dramtally acct -j 2
	[[ ${lines[0]} == *Estimated* && ${lines[0]} != *Traffic* && ${lines[1]} == *"320 GB"* ]]
	write_jobs <<<'dramtally-out 6 0 =cmd<script> a p measured 0 10 1 64 1'
	dramtally acct ingest
	dramtally acct -j 6 -o jobs.csv
	contains "$(cat jobs.csv)" ",'=cmd<script>,"
	contains "$(cat jobs.csv)" ",64000000000,"
	dramtally acct -o overview.html
	run -1 grep -c '<script>' overview.html
}

@test "the overview's points have the areas of their core hours" {
	fill_ledger
	dramtally acct --format html >overview.html
	# 400, 200, 100 and 80 core seconds; job 4 has no place.
	areas=$(grep -o '<circle class="point[^>]*' overview.html | sed 's/.* r="\([0-9.]*\)".*/\1/' |
		awk 'NR == 1 { first = $1 } { printf "%.2f ", ($1 / first) ^ 2 }')
	[[ $areas == "1.00 0.50 0.25 0.20 " ]] || fail "areas: $areas"
	(($(grep -c '<circle class="point[^>]*weak' overview.html) == 1))
	contains "$(cat overview.html)" "832 GB"
	contains "$(dramtally acct -j 4 --format html)" "No job has both FLOPs and bytes"
}

@test "a query that makes no sense says what to write instead" {
	fill_ledger
	while IFS='|' read -r words advice; do
		read -ra arguments <<<"$words"
		run -2 dramtally acct "${arguments[@]}"
		contains "$output" "$advice"
	done <<'END'
-S 31/12|YYYY-MM-DD
-S today -E yesterday|swap them
--by usr|user
--by user --steps|ask for whole jobs
--by user --sort program|sort by jobs
-s RUNNING|incomplete
-o jobid,user|--long
-o .data/dramtally/ledger.db|overwrite the ledger
injest|acct ingest
END
}

@test "lists and dates are read as they were meant, or refused" {
	local list
	fill_ledger
	for list in '1;3' '1 3' '"1", "3"' '[1, 3]' "'1,3'" $'1\r\n3\r\n' '1,,3,' '1+0|3+1'; do
		ids_are "1 3" -j "$list"
	done
	ids_are "1 2 3 4 5" --program '"lmp"; [u-w]asp'
	ids_are "" -j ,
	ids_are "3 4 5" -S 17.01.2027
	run -2 dramtally acct -S 01.02.2027
	contains "$output" "ambiguous"
	run -2 dramtally acct -S now-3M
	contains "$output" "minutes or months"
}

@test "a verdict without bytes says nothing of memory" {
	write_jobs <<<'dramtally-out 1 0 app a p uncounted 0 100 2 0 0 mpi=0.6'
	dramtally acct ingest
	ask --by verdict
	holds answer.json '.groups | map([.verdict, .memory_bound_share]) == [["communication", null]]'
}
