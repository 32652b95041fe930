# For the tests of "dramtally acct".
# shellcheck disable=SC2154 # common.bash and bats set the variables

setup() {
	enter_scratch
	need_feature SQLITE
	need "$BUILD/tests/lib/site_jobs" sqlite3
	export TZ=UTC
}

# Reads lines as tests/lib/site_jobs.c describes them.
write_jobs() {
	"$BUILD/tests/lib/site_jobs"
}

# Jobs 1 to 5 of a day each, from 15 January 2027 on.
write_usual_jobs() {
	write_jobs <<'END'
dramtally-out 1 0 lmp  chem short measured       0 100 4 640  80
dramtally-out 2 0 lmp  chem long  shared     86400 100 2 320 160
dramtally-out 3 0 vasp phys long  measured  172800  10 8  64 640
dramtally-out 4 0 lmp  phys short uncounted 259200  50 1   0   0
dramtally-out 5 0 lmp  phys short measured  345600 100 1 128 304
END
}

# Gives their socket a memory roof of 100 GB/s.
calibrate_made_up_nodes() {
	mkdir -p .data/dramtally/roofs
	jq '. + {processor: "Made-up Xeon", cores_per_socket: 32} | .points[1] += {cores: 32, update_bytes_per_second: 100e9}' \
		"$SOURCE/tests/jobs/calibrations/version-1.json" >.data/dramtally/roofs/made-up.json
}

# ask ARGUMENT...: into answer.json.
ask() {
	dramtally acct --format json "$@" >answer.json
}

# ids_are EXPECTED ARGUMENT...
ids_are() {
	local ids
	ask "${@:2}" || return
	ids=$(jq -r '[.jobs[].id] | join(" ")' answer.json)
	[[ $ids == "$1" ]] || fail "acct ${*:2}: expected '$1', got '$ids'"
}

# ingest_says EXPECTED ARGUMENT...
ingest_says() {
	run -0 --separate-stderr dramtally acct ingest "${@:2}"
	[[ $output == "$1" ]] || fail "expected '$1', got '$output'"
}

EPOCH=1800000000
SACCT_HEADER='Cluster|JobID|JobIDRaw|UID|Account|Partition|State|ExitCode|Submit|Start|End|ElapsedRaw|Suspended|TimelimitRaw|AllocTRES|TotalCPU|TRESUsageInTot|NodeList'

# Prints what sacct would, for lines of the form below. BEGIN counts from EPOCH, and USED is the
# memory of its one step. A job is the caller's, and has a limit of a day.
#	JOB[/RAW] ACCOUNT STATE BEGIN SECONDS TRES TOTALCPU USED NODES
sacct_records() {
	echo "$SACCT_HEADER"
	awk -v uid="$UID" -v epoch="$EPOCH" '{
		raw = split($1, ids, "/") > 1 ? ids[2] : ids[1]
		times = sprintf("%d|%d|%s|%d|00:00:00", epoch + $4, epoch + $4,
			$3 == "RUNNING" ? "Unknown" : sprintf("%d", epoch + $4 + $5), $5)
		code = $3 == "FAILED" ? "3:0" : "0:0"
		print "c|" ids[1] "|" raw "|" uid "|" $2 "|p|" $3 "|" code "|" times "|1440|" $6 "|" $7 "||" $9
		print "c|" ids[1] ".0|" raw ".0||" $2 "||" $3 "|" code "|" times "||" $6 "|" $7 "|mem=" $8 "|" $9
	}'
}

# Eight jobs, of which 4, 5 and 8 left no dumps. All but 6 ran for an hour. They held 200 core hours.
# Job 1 leaves 124 cores idle, job 2 waits half the time, and job 3 needs 10 of its 200 GiB.
write_site() {
	write_jobs <<END
dramtally-out 1 0 lmp  chem p measured 0 3600 4 3600 900 epoch=$EPOCH cluster=c host=n1
dramtally-out 2 0 wrf  geo  p measured 0 3600 8 7200 900 epoch=$EPOCH cluster=c host=n5.example.org mpi=0.5
dramtally-out 3 0 lmp  chem p measured 0 3600 2 3600 900 epoch=$EPOCH cluster=c host=n6
dramtally-out 6 0 lmp  chem p measured 0   60 1   60  10 epoch=$EPOCH cluster=c host=n7
dramtally-out 7 0 vasp phys p shared   0 3600 4 3600 900 epoch=$EPOCH cluster=c host=n6
END
	sacct_records >sacct.txt <<'END'
1 chem COMPLETED 0 3600 cpu=128,mem=256G,node=4          04:00:00 400M n[1-4]
2 geo  COMPLETED 0 3600 cpu=8,mem=8G,node=1              08:00:00 800M n5
3 chem COMPLETED 0 3600 cpu=2,mem=200G,node=1            02:00:00 8G   n6
4 phys FAILED    0 3600 cpu=16,mem=16G,node=1            01:00:00 1G   n5
5 phys COMPLETED 0 3600 cpu=32,gres/gpu=4,mem=900G,node=1 01:00:00 1G  g1
6 chem COMPLETED 0   60 cpu=60,mem=900G,node=2           01:00.000 1G  n[7-8]
7 phys COMPLETED 0 3600 cpu=4,mem=16G,node=1             04:00:00 1G   n6
8 geo  TIMEOUT   0 3600 cpu=9,node=1                     00:00:01 1G   n6
END
}

fill_site() {
	write_site
	dramtally acct ingest --quiet --sacct sacct.txt "$@"
}
