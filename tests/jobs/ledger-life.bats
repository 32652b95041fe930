#!/usr/bin/env bats
# A ledger over the years: migration, readers beside an ingest, and retention.
# shellcheck disable=SC2030,SC2031 # each test has variables of its own, which the helpers see

load ../lib/common
load ../lib/ledger

LEDGER=.data/dramtally/ledger.db

# The columns that version 1 had, of all its tables.
contents_of() {
	local table
	for table in jobs steps sources; do
		sqlite3 "$1" "SELECT $(sqlite3 original.db "SELECT group_concat(name) FROM pragma_table_info('$table')") FROM $table"
	done
}

@test "a ledger of version 1 is read as it is, by every query" {
	sqlite3 old.db <"$SOURCE/tests/data/ledger-1.sql"
	cp old.db before
	export DRAMTALLY_LEDGER=$PWD/old.db
	ask --by host,week
	holds answer.json '.groups | map([.host, .core_seconds, .seen_share]) == [[null, 680, null], [null, 150, null]]'
	dramtally acct waste --by user
	dramtally acct explain 2
	dramtally acct export
	dramtally acct retire --older-than 1d --dry-run
	cmp old.db before
}

@test "it migrates whole, at whichever write the migration is killed" {
	local call write status kills=0
	need strace
	sqlite3 original.db <"$SOURCE/tests/data/ledger-1.sql"
	contents_of original.db >expected
	(($(wc -l <expected) == 15))
	export DRAMTALLY_LEDGER=$PWD/old.db
	for call in pwrite64 fdatasync ftruncate; do
		for ((write = 1, status = 137; status == 137; write += write < 8 ? 1 : 3)); do
			rm -f old.db*
			cp original.db old.db
			status=0
			{ ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e "trace=$call" -e "inject=$call:signal=KILL:when=$write" \
				dramtally acct ingest -q --sacct /dev/null || status=$?; } 2>/dev/null
			kills=$((kills + (status == 137)))
			ids_are "1 2 3 4 5"
			dramtally acct ingest -q --sacct /dev/null
			[[ $(sqlite3 old.db 'PRAGMA integrity_check; PRAGMA user_version' | xargs) == "ok 2" ]]
			contents_of old.db | diff expected -
			contains "$(dramtally acct export --top 0)" 'dramtally_core_seconds_total{partition="short"} 550'
		done
		((status == 0))
	done
	((kills >= 15))
}

@test "a reader that pauses holds up no ingest" {
	local reader
	write_usual_jobs
	dramtally acct ingest
	mkfifo questions
	sqlite3 -readonly "$LEDGER" <questions >answers 3>&- &
	reader=$!
	exec 7>questions
	echo 'BEGIN; SELECT count(*) FROM jobs;' >&7
	await 60 grep -q 5 answers
	write_jobs <<<'dramtally-out 6 0 app a p measured 900000 10 1 64 1'
	timeout 50 dramtally acct ingest
	ids_are "1 2 3 4 5 6"
	echo 'SELECT count(*) FROM jobs;' >&7
	exec 7>&-
	wait "$reader"
	[[ $(xargs <answers) == "5 5" ]]
}

@test "old jobs are retired for good, and the totals keep them" {
	EPOCH=$(($(date +%s) - 100 * 86400))
	fill_site
	write_jobs <<<"dramtally-out 9 0 app a p measured $((90 * 86400)) 10 1 64 1 epoch=$EPOCH"
	dramtally acct ingest
	dramtally acct export | grep _total >before
	grep -qx 'dramtally_allocated_core_seconds_total{cluster="c",partition="p"} 720000' before
	run -2 dramtally acct retire --older-than 3M
	contains "$output" "minutes or months"
	run -2 dramtally acct retire --older-than 30
	[[ $(dramtally acct retire --older-than 3months -n) == "would remove 8 jobs from the ledger" ]]
	[[ $(dramtally acct retire --older-than 3months) == "removed 8 jobs from the ledger" ]]
	ids_are 9
	[[ $(sqlite3 "$LEDGER" 'SELECT count(*) FROM steps; SELECT count(*) FROM hosts; SELECT count(*) FROM allocations' | xargs) == "1 1 0" ]]
	dramtally acct ingest --again --sacct sacct.txt
	ids_are 9
	dramtally acct export | grep _total | diff before -
	contains "$(dramtally acct prune --older-than 0s)" "removed the dumps of 6 jobs"
}

@test "jobs that are too short are not kept, and their dumps can be pruned" {
	export DRAMTALLY_SHORTEST_JOB=2min
	write_site
	ingest_says $'4 jobs added, 0 updated, 0 unchanged, 1 too short or too old to keep\n8 records of Slurm\'s read, 3 jobs without dumps added' --sacct sacct.txt
	ids_are "1 2 3 4 5 7 8" --sort job
	contains "$(dramtally acct prune --older-than 0s)" "removed the dumps of 5 jobs"
}

@test "nothing is pruned on an age that has two meanings" {
	local age
	write_usual_jobs
	touch -d '10 days ago' dramtally-out/*/0/n0.dump
	dramtally acct ingest
	for age in 3M 3m '3 M' 30 1,5d 1:00 -3d; do
		run -2 dramtally acct prune --older-than "$age"
	done
	contains "$(dramtally acct prune --older-than '3 Months')" "of 0 jobs"
	contains "$(dramtally acct prune --older-than 1week)" "of 5 jobs"
}
