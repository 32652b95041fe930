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
