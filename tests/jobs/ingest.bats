#!/usr/bin/env bats
# How dumps get into the ledger, and out of the spool.
# shellcheck disable=SC2154 # bats sets stderr

load ../lib/common
load ../lib/ledger

LEDGER=.data/dramtally/ledger.db

write_many_jobs() {
	seq "$1" | awk '{ print "dramtally-out", $1, "0 app a p measured", $1 * 10, "8 1 64 1" }' | write_jobs
}

sum_is() {
	ask --by program
	holds answer.json ".groups[0] | .jobs == $1 and .metrics.measured_dram_bytes.value == $1 * 64e9"
}

@test "ingest reads each job once, and keeps no argument" {
	write_usual_jobs
	ingest_says "5 jobs added, 0 updated, 0 unchanged"
	cp "$LEDGER" before
	ingest_says "0 jobs added, 0 updated, 5 unchanged"
	cmp "$LEDGER" before
	grep -q input.dat dramtally-out/1/0/n0.dump
	run -1 grep -c -e input.dat -e /scratch "$LEDGER"
	ingest_says "0 jobs added, 5 updated, 0 unchanged" --again
	ids_are "1 2 3 4 5"
}

@test "a job that was running is updated" {
	write_jobs <<<'dramtally-out 7 0 app a p running 0 10 1 64 1'
	dramtally acct ingest
	ids_are 7 -s incomplete
	rm -r dramtally-out
	write_jobs <<'END'
dramtally-out 7 0 app  a p measured  0 20 1 128 1
dramtally-out 7 1 post a p measured 30 10 1 320 1
END
	ingest_says "0 jobs added, 1 updated, 0 unchanged"
	ask
	holds answer.json '.jobs | map([.state, .steps, .elapsed_seconds, .metrics.dram_bytes.value]) == [["completed", 2, 30, 448e9]]'
	ask -j 7.1
	holds answer.json '.steps | map([.program, .metrics.dram_bytes.value]) == [["post", 320e9]]'
}

@test "a moved or copied spool adds nothing, and a number that comes round again does" {
	write_usual_jobs
	dramtally acct ingest
	cp -r dramtally-out copy
	ingest_says "0 jobs added, 5 updated, 0 unchanged" copy
	ask -j 1
	holds answer.json '[.jobs[].metrics.dram_bytes.value] == [640e9]'
	rm -r dramtally-out/1
	write_jobs <<<'dramtally-out 1 0 later a p measured 9000000 10 1 64 1'
	ingest_says "1 job added, 0 updated, 4 unchanged"
	ids_are "1 1" -j 1
}

@test "two jobs with one number in one directory are two rows, and two reports" {
	write_jobs <<'END'
dramtally-out 7 0 spring chem p measured       0 100 2 64 1
dramtally-out 7 0 autumn chem p measured 9000000  10 1 32 1 host=n1
END
	ingest_says "2 jobs added, 0 updated, 0 unchanged"
	ask
	holds answer.json '.jobs | map([.program, .core_seconds]) == [["spring", 200], ["autumn", 10]]'
	dramtally report --job 7 --format json >report.json
	holds report.json '.job.program == "autumn" and .metrics.dram_bytes.value == 32e9 and warns("reused_job_number")'
	dramtally report --job 7+1 --before 2027-02-01 --format json >report.json
	holds report.json '.job.program == "spring" and .metrics.dram_bytes.value == 64e9'
}

@test "a task farm is booked to the program that ran most, over all its steps" {
	write_jobs <<'END'
dramtally-out 7 0 mesher a p measured  0 20 1 64 1
dramtally-out 7 1 solver a p measured 20 15 1 64 1
dramtally-out 7 2 solver a p measured 40 15 1 64 1
END
	dramtally acct ingest
	ids_are 7 --program solver
}

@test "a dump that was cut short is damaged, and not simulated" {
	write_usual_jobs
	truncate -s 100 dramtally-out/2/0/n0.dump
	ingest_says "4 jobs added, 0 updated, 0 unchanged, 1 passed over"
	contains "$stderr" "cut short"
}

@test "a dump that shrinks at any read does not kill the command" {
	local read
	need strace
	write_usual_jobs
	# To the command, a read that finds nothing is a file that has just been emptied.
	for read in 1 2; do
		ASAN_OPTIONS=detect_leaks=0 run -1 strace -o calls -P "$PWD/dramtally-out/1/0/n0.dump" \
			-e "inject=read:retval=0:when=$read+" dramtally report "$PWD/dramtally-out/1"
		grep -q INJECTED calls
		run -1 grep -c mmap calls
	done
}

@test "a job whose dumps lie in two directories is one job" {
	write_jobs <<'END'
dramtally-out/a 7 0 app a p measured 0 20 1 128 1
dramtally-out/b 7 1 app a p measured 0 20 1 128 1
END
	dramtally acct ingest
	ask
	holds answer.json '.jobs | map(.steps) == [2]'
}

@test "bad dumps are named once, and hold up nothing" {
	write_usual_jobs
	write_jobs <<<'dramtally-out 6 0 app a p simulated 0 10 1 0 0'
	echo rubbish >dramtally-out/2/0/n0.dump
	echo rubbish >dramtally-out/3/0/n1.dump
	mkdir -p dramtally-out/$'8\e[2J'/0 dramtally-out/9/0
	echo rubbish >dramtally-out/$'8\e[2J'/0/n0.dump
	mkfifo dramtally-out/9/0/n0.dump
	ingest_says "4 jobs added, 0 updated, 0 unchanged, 1 simulated and left out, 2 passed over"
	contains "$stderr" "dramtally-out/2/0/n0.dump"
	contains "$stderr" "dramtally-out/3/0/n1.dump"
	lacks "$stderr" $'\e'
	ids_are "1 3 4 5"
	run -0 dramtally acct ingest --quiet
	[[ $output == "" ]]
}

@test "links are not followed" {
	write_jobs <<<'outside 1 0 app a p measured 0 10 1 64 1'
	mkdir -p dramtally-out/2 dramtally-out/3/0
	ln -s ../outside/1 dramtally-out/1
	ln -s ../../outside/1/0 dramtally-out/2/0
	ln -s ../../../outside/1/0/n0.dump dramtally-out/3/0/n0.dump
	ingest_says "0 jobs added, 0 updated, 0 unchanged"
	contains "$stderr" "JOB/STEP/HOST.dump"
	ingest_says "1 job added, 0 updated, 0 unchanged" outside/1
	dramtally acct prune --older-than 0s
	[[ -e outside/1/0/n0.dump ]]
}

@test "ingests that run at once, or are killed, leave each job in once" {
	write_many_jobs 400
	for pause in 0.01 0.03 0.1; do
		timeout -s KILL "$pause" dramtally acct ingest --ledger killed.db || true
	done
	DRAMTALLY_LEDGER=$PWD/killed.db dramtally acct ingest
	DRAMTALLY_LEDGER=$PWD/killed.db sum_is 400
	[[ $(sqlite3 killed.db 'PRAGMA integrity_check') == ok ]]

	dramtally acct ingest >first &
	dramtally acct ingest >second
	wait $!
	sum_is 400
	(($(cut -d' ' -f1 first) + $(cut -d' ' -f1 second) == 400))
}

@test "a shelf whose jobs are over is left alone until a job writes there" {
	mkdir -m 3777 spool
	export DRAMTALLY_SPOOL=$PWD/spool
	write_jobs <<END
spool/$UID/xxx  1    0 app a p measured 0 10 1 64 1 epoch=$(($(date +%s) - 2 * 86400))
spool/$UID/1xxx 1001 0 app a p running  0 10 1 64 1
END
	find spool -exec touch -d '2 days ago' {} +
	ingest_says "2 jobs added, 0 updated, 0 unchanged"
	ingest_says "0 jobs added, 0 updated, 1 unchanged"
	compile job cc batch_job.c -fopenmp
	SLURM_JOB_ID=1 SLURM_JOB_ACCOUNT=a SLURM_STEP_ID=1 LD_PRELOAD=$LIBRARY ./job 1
	ingest_says "0 jobs added, 1 updated, 1 unchanged"
}

@test "prune removes only old dumps that the ledger has as they stand" {
	write_usual_jobs
	echo rubbish >dramtally-out/3/0/n0.dump
	echo mine >dramtally-out/4/notes
	touch -d '40 days ago' dramtally-out/[1-4]/0/n0.dump
	dramtally acct ingest
	write_jobs <<<'dramtally-out 2 1 lmp chem long measured 86500 10 1 64 1'
	touch -d '35 days ago' dramtally-out/2/1/n0.dump

	run -2 dramtally acct prune
	run -2 dramtally acct prune --older-than 30
	run -0 dramtally acct prune --older-than 30d --dry-run
	contains "$output" "dramtally-out/1"
	[[ -e dramtally-out/1/0/n0.dump ]]
	run -0 dramtally acct prune --older-than 30d
	[[ $output == "removed the dumps of 2 jobs ("*"); kept 2 that the ledger lacks" ]]
	[[ $(echo dramtally-out/*/*) == "$(echo dramtally-out/{2/0,2/1,3/0,4/notes,5/0})" ]]
	ingest_says "0 jobs added, 1 updated, 2 unchanged"
	ids_are "1 2 4 5"
}

@test "a prune that was cut short does not shrink the job" {
	write_jobs <<'END'
dramtally-out 7 0 app a p measured  0 10 1 64 1
dramtally-out 7 1 app a p measured 20 10 1 64 1
END
	dramtally acct ingest
	rm -r dramtally-out/7/0
	ingest_says "0 jobs added, 0 updated, 1 unchanged"
	dramtally acct prune --older-than 0s
	is_silent ls dramtally-out
}

@test "a file that is no ledger of ours is left as it is" {
	write_usual_jobs
	run -1 dramtally acct
	contains "$output" "dramtally acct ingest"
	run -1 dramtally acct ingest nowhere
	[[ ! -e $LEDGER ]]
	echo 'my thesis, all of it' >text
	sqlite3 other.db 'CREATE TABLE mine (x)'
	dramtally acct ingest --ledger newer.db
	sqlite3 newer.db 'PRAGMA user_version = 3'
	for file in text other.db newer.db; do
		cp "$file" before
		run -1 dramtally acct ingest --ledger "$file" --again
		contains "$output" "$file"
		cmp "$file" before
	done
	contains "$output" "use a newer dramtally"
}

@test "a ledger of version 1 is still read and added to" {
	sqlite3 old.db <"$SOURCE/tests/data/ledger-1.sql"
	export DRAMTALLY_LEDGER=$PWD/old.db
	ask -j 2
	holds answer.json '.jobs | map([.program, .account, .ranks, (.metrics.dram_bytes | .value, .quality)])
		== [["lmp", "chem", 2, 320e9, "estimated"]]'
	write_jobs <<<'dramtally-out 9 0 lmp chem long measured 900000 10 1 64 1'
	dramtally acct ingest
	ask -A chem --by account
	holds answer.json '.groups[0] | .jobs == 3 and .metrics.measured_dram_bytes.value == 704e9'
}

@test "the manual names every column" {
	write_usual_jobs
	dramtally acct ingest
	columns=$(sqlite3 "$LEDGER" "SELECT c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'")
	contains "$columns" core_seconds
	for column in $columns; do
		grep -qE "\`($column|_${column##*_})\`" "$SOURCE/docs/reference/ledger-schema.md" || fail "$column is not documented"
	done
}
