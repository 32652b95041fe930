#!/usr/bin/env bats
# Slurm's records, from files. tests/slurm/join.bats has them from Slurm itself.
# shellcheck disable=SC2154 # bats sets stderr

load ../lib/common
load ../lib/ledger

# join_records: reads lines for sacct_records.
join_records() {
	sacct_records | dramtally acct ingest --quiet --sacct -
}

@test "a job gets its allocation, and one without dumps is a row without figures" {
	write_site
	ingest_says $'5 jobs added, 0 updated, 0 unchanged\n8 records of Slurm\'s read, 3 jobs without dumps added' --sacct sacct.txt
	ask -j 1
	holds answer.json '.schema == 1 and (.jobs | map([.seen, .program, .cluster, .slurm_state, .allocated_cpus, .allocated_nodes,
		.allocated_memory_bytes, .time_limit_seconds, .allocated_core_seconds, .core_seconds])
		== [[true, "lmp", "c", "COMPLETED", 128, 4, 274877906944, 86400, 460800, 14400]])'
	ask -j 4
	holds answer.json '.jobs | map([.seen, .account, .state, .slurm_state, .exit_code, .core_seconds, .ranks, .verdict])
		== [[false, "phys", "incomplete", "FAILED", 3, null, null, null]]'
	holds answer.json 'every(.jobs[0].metrics[]; unavailable and .reason == "not_recorded")'
	ids_are "4 8" -s 'F;timeout' --sort job
	ids_are "4 8" -s incomplete --sort job
}

@test "every sum says what share of the allocation it covers" {
	fill_site
	ask --by account --sort account
	holds answer.json '.groups | map([.account, .jobs, .unseen_jobs, .allocated_core_seconds / 3600])
		== [["chem", 3, 0, 131], ["geo", 2, 1, 17], ["phys", 3, 2, 52]]'
	holds answer.json '.groups | .[0].seen_share == 1 and (.[1].seen_share | near(8 / 17; 1e-9)) and (.[2].seen_share | near(4 / 52; 1e-9))'
	ask -j 4,5 --by user
	holds answer.json '.groups | map([.seen_share, .core_seconds, .memory_bound_share]) == [[0, null, null]]'
	contains "$(dramtally acct --by cluster)" " 71.5% "
	contains "$(dramtally acct --format html)" "of the 200 core hours that Slurm allocated"
}

@test "sums by host divide an allocation among its nodes, and sums by week follow ISO 8601" {
	fill_site
	ask --by host --sort allocated
	holds answer.json '.groups | map([.host, .jobs, .allocated_core_seconds / 3600, .metrics.measured_dram_bytes.value]) == [
		["g1", 1, 32, null], ["n1", 1, 32, 3600e9], ["n2", 1, 32, null], ["n3", 1, 32, null], ["n4", 1, 32, null],
		["n5", 2, 24, 7200e9], ["n6", 3, 15, 3600e9], ["n7", 1, 0.5, 60e9], ["n8", 1, 0.5, null]]'
	# Sunday 3 and Monday 4 January 2027.
	join_records <<END
11 a COMPLETED $((-12 * 86400)) 60 cpu=1 01:00 1M n1
12 a COMPLETED $((-11 * 86400)) 60 cpu=1 01:00 1M n1
END
	ask --by week
	holds answer.json '.groups | map([.week, .jobs]) == [["2026-W53", 1], ["2027-W01", 1], ["2027-W02", 8]]'
}

@test "dumps and records may come in either order, and twice" {
	write_site
	dramtally acct ingest --ledger first.db --sacct sacct.txt
	mv dramtally-out later
	dramtally acct ingest --ledger second.db --sacct sacct.txt --sacct sacct.txt
	dramtally acct ingest --ledger second.db later
	dramtally acct ingest --ledger second.db later --again --sacct sacct.txt
	dramtally acct --ledger first.db --sort job -o first.csv
	(($(wc -l <first.csv) == 9))
	dramtally acct --ledger second.db --sort job -f csv | diff first.csv -
	diff <(dramtally acct export --ledger first.db | grep _total) <(dramtally acct export --ledger second.db | grep _total)
}

@test "arrays, heterogeneous jobs, requeues, resizes and reused numbers are each booked once" {
	write_jobs <<'END'
dramtally-out 21 0    app a p measured     0 100 1 64 1
dramtally-out 30 0    app a p measured     0 100 3 64 1
dramtally-out 40 0-r1 app a p measured 90000 100 2 64 1 restarts=1
dramtally-out 60 0    app a p measured 9000000 100 1 64 1
END
	sacct_records >records <<'END'
20_0/21 a COMPLETED 0 100 cpu=1 01:40 1M n0
20_1/20 a COMPLETED 0 100 cpu=1 01:40 1M n0
30+0/30 a COMPLETED 0 100 cpu=1 01:40 1M n0
30+1/31 a FAILED    0 100 cpu=2 01:40 1M n1
40 a NODE_FAIL      0  50 cpu=2 01:40 1M n0
40 a COMPLETED  90000 100 cpu=2 01:40 1M n0
50 a RESIZING       0  20 cpu=4 01:40 1M n0
50 a COMPLETED      0 100 cpu=1 01:40 1M n0
60 old COMPLETED    0 100 cpu=7 01:40 1M n0
60 new COMPLETED 9000000 100 cpu=1 01:40 1M n0
END
	# A requeued job is submitted again as its run ends.
	sed -i "s/|$((EPOCH + 90000))|/|$((EPOCH + 50))|/" records
	dramtally acct ingest --sacct records
	ask --sort job
	holds answer.json '.jobs | map([.id, .seen, .allocated_core_seconds, .slurm_state]) == [
		["20", false, 100, "COMPLETED"], ["21", true, 100, "COMPLETED"], ["30", true, 300, "FAILED"], ["40", true, 300, "COMPLETED"],
		["50", false, 160, "COMPLETED"], ["60", false, 700, "COMPLETED"], ["60", true, 100, "COMPLETED"]]'
	ids_are "20 21 30" -j '20_[0-1] 30+1' --sort job
}

@test "a running job is brought up to date, and an old file does not take its end back" {
	join_records <<<'7 a RUNNING 0 1000 cpu=2 00:00:00 0 n0'
	ask
	holds answer.json '.jobs | map([.slurm_state, .spared, .allocated_core_seconds, .exit_code]) == [["RUNNING", "running", 2000, null]]'
	join_records <<<'7 a FAILED 0 5000 cpu=2 01:00:00 1M n0'
	join_records <<<'7 a RUNNING 0 1000 cpu=2 00:00:00 0 n0'
	ask
	holds answer.json '.jobs | map([.slurm_state, .allocated_core_seconds, .exit_code]) == [["FAILED", 10000, 3]]'
}

@test "sacct's own defaults are read: local times, units, suspensions and a name with a bar" {
	cat >records <<'END'
JobID|JobName|User|State|Start|End|Elapsed|Timelimit|AllocCPUS|NTasks|MaxRSS|AllocTRES
9|a|b|ada|CANCELLED by 0|2027-01-15T03:00:00|2027-01-16T06:00:00|1-02:00:00|2-00:00:00|4|||cpu=4,mem=1.50G,node=1
9.0|app||CANCELLED|2027-01-15T03:00:00|2027-01-16T06:00:00|1-02:00:00||4|4|1024K|cpu=4,node=1
10_[1-9]|waits|ada|PENDING|Unknown|Unknown|00:00:00|UNLIMITED|1|||
END
	TZ=EST5 dramtally acct ingest --sacct records
	ask
	holds answer.json '.jobs | map([.user, .slurm_state, .start, .allocated_core_seconds, .time_limit_seconds, .allocated_memory_bytes, .used_memory_bytes])
		== [["ada", "CANCELLED", "2027-01-15T08:00:00+0000", 374400, 172800, 1610612736, 4194304]]'
}

@test "a file gives the same jobs however it was saved" {
	local variant
	write_site
	rm -r dramtally-out
	dramtally acct ingest --sacct sacct.txt
	dramtally acct -o clean.csv
	(($(wc -l <clean.csv) == 9))
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' sacct.txt; } >windows
	{ printf 'Jobs of January\n\n' && sed G sacct.txt; } >titled
	tr '|' '\t' <sacct.txt >tabbed
	sed 's/|/","/g; s/.*/"&"/' sacct.txt >quoted
	sed 's/$/|/' sacct.txt >ended
	sed '1s/.*/\L&/; s/|/ ; /g' sacct.txt >spaced
	for variant in windows titled tabbed quoted ended spaced; do
		dramtally acct ingest --ledger "$variant.db" --sacct "$variant"
		dramtally acct --ledger "$variant.db" -f csv | diff clean.csv -
	done
}

@test "a bad line is named and holds up no other, and a bad file is refused" {
	write_site
	sed "4s/$EPOCH/01.02.2027/g" sacct.txt >dotted
	run -1 --separate-stderr dramtally acct ingest --sacct dotted
	contains "$stderr" "dotted: line 4 is left out: Start is '01.02.2027', expected YYYY-MM-DD"
	ask --by cluster --sort allocated
	holds answer.json '.groups[0].allocated_core_seconds == 192 * 3600'
	cut -d'|' -f1-16 sacct.txt | sed 's/^c|\([0-9]\)|/c|\1.0|/' >fractions
	sed 's/cpu=8,/eight,/' sacct.txt >wordy
	gzip -c sacct.txt >packed
	cut -d'|' -f1-14 sacct.txt >narrow
	tr '|' ' ' <sacct.txt >columns
	head -c 2000000 /dev/zero | tr '\0' x >long
	while IFS='|' read -r file advice; do
		run -1 dramtally acct ingest --sacct "$file"
		contains "$output" "$advice"
	done <<'END'
fractions|follows no such job
wordy|AllocTRES is 'eight
packed|uncompressed
narrow|no column AllocTRES
columns|make it with sacct -P
long|longer than 1 MiB
nowhere|cannot read nowhere
END
}

@test "without sacct the dumps still go in" {
	write_usual_jobs
	mkdir bin
	ln -s "$(command -v timeout)" "$(command -v env)" bin
	run -0 --separate-stderr env PATH="$PWD/bin" "$BUILD/bin/dramtally" acct ingest --slurm
	contains "$stderr" "sacct is not on the PATH; a later ingest will catch up"
	ids_are "1 2 3 4 5"
}
