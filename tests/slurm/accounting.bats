#!/usr/bin/env bats
# A site that has set up the TaskProlog and a spool as docs/admin/site.md says. Its users change nothing.
# shellcheck disable=SC2016,SC2030,SC2031 # scripts and filters are quoted; helpers see a test's job

load ../lib/common
load slurm

setup_file() {
	need_feature SQLITE
	start_cluster TaskProlog=@PREFIX@/libexec/dramtally/task-prolog
	export SPOOL=$SITE/spool
	as root install -d -o tally -g tally -m 3777 "$SPOOL"
	mkdir -p "$PREFIX/etc/dramtally"
	cat >"$PREFIX/etc/dramtally/dramtally.conf" <<END
spool = $SPOOL
ledger = $SITE/home/tally/ledger.db
exclude = licensed-*
END
}

# look_up ARGUMENT...: ingests, without root and without complaint, and queries into jobs.json.
look_up() {
	is_silent as tally dramtally acct ingest --quiet || return
	as bob dramtally acct "$@" --format json >jobs.json && jq -c "(.jobs // .steps)[] | del(.metrics)" jobs.json
}

find_in_spool() {
	find "$SPOOL" -mindepth 3 -maxdepth 3 -name "$1"
}

leaves_nothing() {
	is_silent find_in_spool "$1"
}

@test "a job that uses srun is in the ledger with its whole identity" {
	job=$(submit ada -N2 --ntasks-per-node=2 -A chem -p long -J melt <<<'umask 077; srun hybrid 50 hush-hush')
	finish ada "$job"
	[[ $output == "done" ]]
	look_up -j "$job"
	holds jobs.json '.jobs | map([.cluster, .user, .uid, .account, .partition, .name, .program, .state])
		== [["testbed", "ada", 5001, "chem", "long", "melt", "hybrid", "completed"]]'
	holds jobs.json '.jobs[0] | .nodes == 2 and .ranks == 4 and .threads == 8 and .steps == 1'
	run -1 grep -c hush-hush "$SITE/home/tally/ledger.db"
	[[ -d $(find_in_spool "$job") && ! -e $SITE/home/ada/dramtally-out ]]
	contains "$(as ada dramtally report)" "4 ranks"
}

@test "so is one that uses mpirun, as one step" {
	job=$(submit bob -N2 --ntasks-per-node=2 <<<"$MPIRUN hybrid")
	finish bob "$job"
	look_up -j "$job"
	holds jobs.json '.jobs | map([.user, .nodes, .ranks, .steps, .state]) == [["bob", 2, 4, 1, "completed"]]'
}

@test "an array's tasks are jobs of their own" {
	job=$(submit ada --array 3-5 <<<'threaded')
	finish ada "$job"
	look_up -j "$job"
	holds jobs.json '[.jobs[] | [.array_task, .threads]] | sort == [["3", 2], ["4", 2], ["5", 2]]'
	look_up -j "${job}_4"
	holds jobs.json '[.jobs[].array_task] == ["4"]'
}

@test "steps in turn and side by side are each shown, and shells and launchers are not" {
	job=$(
		submit ada -N2 -n4 <<'END'
srun -n2 hybrid
srun hostname
srun -N1 -n1 --exact threaded 2000 &
srun -N1 -n1 --exact threaded 2000 &
wait
END
	)
	finish ada "$job"
	look_up -j "$job" --steps --sort job
	holds jobs.json '[.steps[] | [.step, .program, .ranks]] | sort
		== [["0", "hybrid", 2], ["2", "threaded", 1], ["3", "threaded", 1]]'
	sum=$(jq '[.steps[].elapsed_seconds] | add' jobs.json)
	look_up -j "$job"
	holds jobs.json ".jobs[0] | .steps == 3 and .elapsed_seconds >= 2 and .elapsed_seconds < $sum"
}

@test "a running job is in the ledger, and is brought up to date when it is cancelled" {
	job=$(submit ada -N2 -n2 <<<'srun hybrid 200000')
	await 60 has_run_for 0.5
	first=$(jq '.jobs[0].elapsed_seconds' jobs.json)
	await 60 has_run_for "$first + 1"
	as ada scancel "$job"
	finish ada "$job"
	look_up -j "$job"
	holds jobs.json ".jobs | map([.state, .ranks, .elapsed_seconds > $first]) == [[\"incomplete\", 2, true]]"
}

has_run_for() {
	as tally dramtally acct ingest --quiet
	as tally dramtally acct -j "$job" --format json >jobs.json
	[[ $(jq ".jobs[0] | .ranks == 2 and .elapsed_seconds > $1" jobs.json) == true ]]
}

@test "opting out, an excluded program and a job of shells leave nothing" {
	cp "$PREFIX/bin/hybrid" "$PREFIX/bin/licensed-solver"
	out=$(submit ada --export=ALL,DRAMTALLY_DISABLE=1 <<<'srun hybrid; echo "[$LD_PRELOAD]"')
	late=$(submit ada <<<'export DRAMTALLY_DISABLE=1; srun hybrid; threaded')
	excluded=$(submit bob <<<'srun licensed-solver')
	shells=$(submit bob -N2 <<<"srun bash -c 'ls | wc'; $MPIRUN -n 2 hostname; serial")
	finish ada "$out"
	[[ $output == $'done\n[]' ]]
	finish ada "$late"
	[[ $output == $'done\ndone' ]]
	finish bob "$excluded"
	[[ $output == "done" ]]
	finish bob "$shells"
	contains "$output" "done"
	for job in "$out" "$late" "$excluded" "$shells"; do leaves_nothing "$job"; done
}

@test "run and simulate still work there, and a simulated job stays out of the ledger" {
	need_feature VALGRIND
	run -0 as ada srun -n2 -J explicit dramtally run hybrid
	run -0 as ada srun -J simulated dramtally simulate threaded 1
	contains "$(as ada dramtally report)" "simulated"
	look_up --name explicit,simulated
	holds jobs.json '.jobs | map([.name, .ranks, .threads]) == [["explicit", 2, 4]]'
}

@test "the user's own LD_PRELOAD stays first" {
	run -0 as ada env LD_PRELOAD=libm.so.6 srun printenv LD_PRELOAD
	[[ $output == "libm.so.6:$PREFIX/lib"*/libdramtally.so ]]
}

@test "one setting adds the serial and Python programs that last" {
	need /usr/bin/python3
	cp "$PREFIX/etc/dramtally/dramtally.conf" "$SITE/serial.conf"
	echo 'longer-than = 2s' >>"$SITE/serial.conf"
	job=$(
		submit bob --export=ALL,DRAMTALLY_CONFIG="$SITE/serial.conf" <<'END'
/usr/bin/python3 -c 'import time; time.sleep(4)' &
serial 4000
sleep 0.1
/bin/true
wait
END
	)
	finish bob "$job"
	look_up -j "$job" --steps
	holds jobs.json '[.steps[].program[:6]] | sort == ["python", "serial"]'
}

@test "users of one group cannot read, replace or block each other's dumps" {
	as ada srun threaded 1
	dump=$(find "$SPOOL/5001" -name '*.dump' -print -quit)
	as tally test -r "$dump"
	run -1 as bob cat "$dump"
	run -1 as bob rm -f "$dump"
	run -1 as bob mv "$SPOOL/5001" "$SPOOL/taken"

	# In a new spool, bob is the first to come, and takes ada's names.
	as root install -d -o tally -g tally -m 3777 "$SITE/new"
	as bob mkdir -m 777 "$SITE/new/5001" "$SITE/new"/5001.{1..20}
	run -0 as ada env DRAMTALLY_SPOOL="$SITE/new" srun -N2 -J squatted hybrid
	[[ $output == "done" && $(as bob find "$SITE/new" -name '*.dump' 2>/dev/null) == "" ]]
	as tally dramtally acct ingest "$SITE/new"
	look_up --name squatted
	holds jobs.json '.jobs | map([.user, .nodes]) == [["ada", 2]]'
}

@test "root and the accountant can report anybody's job, and other users cannot" {
	job=$(submit ada <<<'threaded')
	finish ada "$job"
	contains "$(as root dramtally report --job "$job")" threaded
	contains "$(as tally dramtally report --job "$job")" threaded
	run -1 as bob dramtally report --job "$job"
	contains "$output" "is another user's"
}

@test "a user who may only read the ledger can, also after a client has removed its log" {
	need sqlite3
	as ada srun -J readable threaded 1
	look_up
	as tally sqlite3 ledger.db 'SELECT count(*) FROM jobs'
	[[ ! -e $SITE/home/tally/ledger.db-wal ]]
	contains "$(as bob dramtally acct --name readable --by program)" threaded
}

# faults_are EXPECTED: the faults that root is told of, with the site's file in site.conf.
faults_are() {
	as root env DRAMTALLY_CONFIG="$SITE/site.conf" dramtally check --site --user bob -f json >check.json || [[ $1 ]]
	[[ $(jq -r '[.checks[] | select(.result == "fault").name] | join(" ")' check.json) == "$1" ]] || fail "$(<check.json)"
}

@test "check --site meets the set-up as a user's job does, even for root" {
	install -d -m 3777 "$SITE/tried"
	echo "spool = $SITE/tried" >"$SITE/site.conf"
	faults_are ""
	holds check.json '.user == "bob" and any(.checks[]; .name == "job" and .result == "ok")'
	is_silent find "$SITE/tried" -name '*.dump'
	chmod 600 "$SITE/site.conf"
	faults_are "file spool"
	chmod 644 "$SITE/site.conf"
	echo 'longer-than = 0' >>"$SITE/site.conf"
	chmod 3775 "$SITE/tried"
	faults_are "file spool"
	contains "$(<check.json)" "line 2"
	echo "spool = $SITE/tried" >"$SITE/site.conf"
	chmod 00777 "$SITE/tried"
	faults_are spool
	chmod 3777 "$SITE/tried"
	find "$PREFIX" -name libdramtally.so -exec chmod 700 {} +
	run faults_are prolog
	find "$PREFIX" -name libdramtally.so -exec chmod 755 {} +
	((status == 0))
}

@test "a job belongs to the owner of its files, whoever it claims to be" {
	as bob srun -J forged env SLURM_JOB_USER=ada USER=ada threaded 1
	look_up --name forged
	holds jobs.json '[.jobs[].user] == ["bob"]'
}

@test "the recipe in the manual puts the summary in the job's Comment" {
	recipe=$(grep -m1 '^trap .*scontrol update' "$SOURCE/docs/admin/site.md")
	job=$(submit ada -n2 <<<"$recipe; srun hybrid; exit 3")
	finish ada "$job"
	line=$(as ada dramtally report --job "$job" --format line)
	contains "$line" "ranks=2"
	[[ $(as ada squeue -h -t all -j "$job" -o %k) == "$line" ]]
	[[ $(as ada squeue -h -t all -j "$job" -o %T) == FAILED ]]
}

@test "the manual's questions have answers" {
	as ada srun threaded 1
	look_up
	run -0 as bob bash -ec "$(grep '^dramtally acct' "$SOURCE/docs/admin/site.md")"
	contains "$output" ada
	contains "$output" threaded
	grep -q 'Leading users' "$SITE/home/bob/overview.html"
}

@test "the accountant prunes the spool without root, and the ledger keeps the jobs" {
	as ada srun threaded 1
	look_up
	mv jobs.json before.json
	holds before.json '.jobs | length > 0'
	as tally dramtally acct prune --older-than 0s
	for job in $(jq -r '.jobs[].id' before.json); do leaves_nothing "$job"; done
	look_up
	cmp jobs.json before.json
}
