#!/usr/bin/env bats
# The join with a real slurmdbd and MariaDB. The tests build on each other, in this order.
# shellcheck disable=SC2016,SC2030,SC2031 # scripts and filters are quoted; helpers see a test's job

load ../lib/common
load slurm

setup_file() {
	need_feature SQLITE
	need slurmdbd mariadbd mariadb-install-db sacct ss
	CLUSTER_CPUS=32 start_cluster TaskProlog=@PREFIX@/libexec/dramtally/task-prolog MailProg=@SITE@/mail-prog \
		AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost=login \
		AccountingStoragePass=@SITE@/munge/socket JobAcctGatherType=jobacct_gather/linux \
		JobAcctGatherFrequency=1 SelectTypeParameters=CR_CPU_Memory DefMemPerCPU=500 \
		SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0,bf_interval=1
	as root install -d -o tally -g tally -m 3777 "$SITE/spool"
	install -D -m 644 /dev/stdin "$PREFIX/etc/dramtally/dramtally.conf" <<END
spool = $SITE/spool
ledger = $SITE/home/tally/ledger.db
slurm = yes
spare-below = 1s
default-memory = 500M
threads-per-core = 1
END
	install /dev/stdin "$SITE/mail-prog" <<END
#!/bin/sh
SLURM_CONF=$SITE/etc/slurm.conf DRAMTALLY_MAIL=$SITE/sender exec $PREFIX/libexec/dramtally/mail-prog "\$@"
END
	install /dev/stdin "$SITE/sender" <<END
#!/bin/sh
cat >"$SITE/letter" && mv "$SITE/letter" "$SITE/mail-to-\$3"
END
}

# look_up ARGUMENT...: queries into jobs.json, as a user who may only read.
look_up() {
	as bob dramtally acct "$@" --format json >jobs.json
}

has_records() {
	[[ $(as root sacct -a -X -n -P -S now-1hour -o State | grep -cvE 'RUNNING|PENDING|SUSPENDED|REQUEUED') == "$1" ]]
}

# due COUNT ACCOUNT USER PROGRAM STEPS CPUS SECONDS: so many jobs should be booked so. The program
# is JSON, and the seconds are the least that each runs.
due() {
	jq -nc "range($1) | {account: \"$2\", user: \"$3\", program: $4, steps: $5, cpus: $6, seconds: $7}" >>"$SITE/due.json"
}

is_in_top() {
	[[ $(as tally dramtally top -f json | jq --arg job "$1" 'any(.sockets[]; .id == $job)') == true ]]
}

submit_troublesome_jobs() {
	requeued=$(submit ada -A requeued <<<'threaded $((SLURM_RESTART_COUNT ? 100 : 200000))')
	await 120 is_in_top "$requeued"
	as root scontrol requeue "$requeued"
	due 1 requeued ada '"threaded"' 2 1 0
	job=$(submit bob -A suspended <<<'threaded 3000 under-way; until [ -e resumed ]; do sleep 0.1; done')
	await 120 test -e "$SITE/home/bob/under-way"
	as root scontrol suspend "$job"
	sleep 3
	as root scontrol resume "$job"
	touch "$SITE/home/bob/resumed"
	due 1 suspended bob '"threaded"' 1 1 0
	submit ada -A het -n1 : -A het -n1 <<<'srun --het-group=0 hybrid; srun --het-group=1 hybrid'
	due 1 het ada '"hybrid"' 2 2 0
}

submit_plain_jobs() {
	local i
	submit bob -A array --array 1-12 <<<'threaded 10'
	due 12 array bob '"threaded"' 1 1 0
	submit ada -A unseen --array 1-6 <<<'serial 10'
	due 6 unseen ada null null 1 0
	for i in 1 2 3 4; do submit ada -A "plain$i" <<<'srun hybrid' && due 1 "plain$i" ada '"hybrid"' 1 1 0; done
	submit bob -A failed <<<'threaded 10; exit 3'
	due 1 failed bob '"threaded"' 1 1 0
	submit bob -A opted-out --export=ALL,DRAMTALLY_DISABLE=1 <<<'threaded 10'
	due 1 opted-out bob null null 1 0
}

# Each wastes over 110 core seconds. Any other job would have to hang for a minute to waste that.
submit_wasteful_jobs() {
	submit ada -A idle -n30 --mem-per-cpu=10 --time=2:00:00 --mail-type=END --mail-user=ada <<<'srun -N1 -n1 --exact threaded 4000'
	due 1 idle ada '"threaded"' 1 30 4
	submit bob -A hoarder --mem=15000M <<<'threaded 4000'
	due 1 hoarder bob '"threaded"' 1 1 4
	submit bob -A serial -n30 --mem-per-cpu=10 <<<'serial 4000'
	due 1 serial bob null null 30 4
}

@test "thirty jobs of every kind each join their own dumps once" {
	local requeued
	submit_troublesome_jobs
	submit_plain_jobs
	is_silent as tally dramtally acct ingest --quiet
	submit_wasteful_jobs
	await 120 as root scontrol update job "$requeued" StartTime=now
	await 240 has_records 31
	is_silent as tally dramtally acct ingest --quiet
	look_up
	holds jobs.json '.jobs | length == 30'
	diff <(jq -c '.jobs[] | {account, user, program, steps, cpus: .allocated_cpus}' jobs.json | sort) \
		<(jq -c 'del(.seconds)' "$SITE/due.json" | sort)
	holds jobs.json '[.jobs[] | select(.account == "array").array_task | tonumber] | sort == [range(1; 13)]'
	holds jobs.json '[.jobs[] | select(.slurm_state != "COMPLETED") | [.account, .slurm_state, .exit_code]] == [["failed", "FAILED", 3]]'
	holds jobs.json '[.jobs[] | select(.restarts > 0 or .components > 1) | .account] | sort == ["het", "requeued"]'
}

@test "their core hours are those that were submitted, and that sacct has" {
	look_up
	holds jobs.json "$(jq -s 'INDEX(.account)' "$SITE/due.json") as \$due
		| every(.jobs[]; .allocated_core_seconds >= \$due[.account].cpus * \$due[.account].seconds)"
	look_up --by account --sort account
	diff <(jq -r '.groups[] | "\(.account) \(.allocated_core_seconds)"' jobs.json) \
		<(as root sacct -a -D -X -n -P -S now-1hour -o Account,CPUTimeRAW |
			awk -F'|' '{ sum[$1] += $2 } END { for (each in sum) print each, sum[each] }' | LC_ALL=C sort)
	holds jobs.json '[.groups[] | select(.seen_share == 0).account] | contains(["serial"])'
	IFS='|' read -r start end < <(as root env SLURM_TIME_FORMAT=%s sacct -a -X -n -P -S now-1hour -A suspended -o Start,End)
	holds jobs.json ".groups[] | select(.account == \"suspended\") | .allocated_core_seconds <= $end - $start - 3"
}

@test "the three wasteful ones lead the list, and the owner of one has had a mail" {
	look_up waste
	holds jobs.json '.jobs[:3] | map(.account) | sort == ["hoarder", "idle", "serial"]'
	await 120 test -e "$SITE/mail-to-ada"
	run -0 cat "$SITE/mail-to-ada"
	contains "$output" "of ada, threaded: COMPLETED"
	contains "$output" "#SBATCH --ntasks="
	contains "$output" "#SBATCH --time=00:10:00"
	job=$(jq -r '.jobs[] | select(.account == "hoarder").job' jobs.json)
	contains "$(as bob dramtally acct explain "$job")" "#SBATCH --mem="
}

@test "the file that the manual has sacct write gives the same allocations" {
	local columns='[.jobs[] | [.id, .user, .slurm_state, .allocated_core_seconds, .used_memory_bytes]] | sort'
	as root bash -ec "$(sed -n '/^sacct /,/[^\\]$/{s/2027-01-01/now-1hour/;p}' "$SOURCE/docs/admin/ledger.md")"
	as tally dramtally acct ingest --ledger other.db --sacct "$SITE/home/root/jobs.txt"
	look_up
	mv jobs.json asked.json
	look_up --ledger "$SITE/home/tally/other.db"
	holds jobs.json "($columns) == $(jq "$columns" asked.json)"
}

@test "check --site finds no fault, and top drops a cancelled job at once" {
	as ada srun dramtally check --site -f json >check.json
	holds check.json '[.checks[] | select(.result == "ok").name] | contains(["file", "spool", "prolog", "job", "ledger", "join", "slurm_prolog", "sacct"])'
	job=$(submit ada -N2 -n2 <<<'srun hybrid 200000')
	await 120 is_in_top "$job"
	run -0 as bob dramtally top
	lacks "$output" hybrid
	as ada scancel "$job"
	run -1 is_in_top "$job"
	await 120 has_records 33
}

is_gone() {
	[[ -z $(as root ss -Hltn 'sport = :6819') ]]
}

has_caught_up() {
	as tally dramtally acct ingest --quiet
	look_up -A late
	[[ $(jq -c '[.jobs[] | [.program, .slurm_state]]' jobs.json) == '[["threaded","COMPLETED"]]' ]]
}

@test "ingest goes on while slurmdbd is down or hides others' jobs, and catches up" {
	job=$(submit ada -A late <<<'threaded')
	await 120 has_records 34
	as root sacctmgr -i shutdown
	await 120 is_gone
	run -0 as tally dramtally acct ingest --quiet
	contains "$output" "sacct failed"
	look_up -A late
	holds jobs.json '.jobs | map([.program, .slurm_state]) == [["threaded", null]]'

	echo PrivateData=jobs >>"$SITE/etc/slurmdbd.conf"
	timeout 120 "$CLUSTER" slurmdbd "$SITE"
	as root sacctmgr -i add account staff
	as root sacctmgr -i add user tally account=staff
	run -0 as tally dramtally acct ingest --quiet
	contains "$output" "AdminLevel=Operator"
	as root sacctmgr -i modify user tally set AdminLevel=Operator
	await 120 has_caught_up
}
