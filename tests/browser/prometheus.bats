#!/usr/bin/env bats
# Prometheus and its checker, which like the browser are too large to ask of every developer.

load ../lib/common
load ../lib/reports
load ../lib/ledger

@test "promtool accepts the file of every kind of job" {
	need promtool
	for kind in usual killed blind simulated hostile steps; do
		report $kind -o job.prom
		grep -q '^dramtally_job_ranks' job.prom
		promtool check metrics <job.prom
	done
}

teardown() {
	[[ -z ${servers-} ]] || kill "${servers[@]}"
}

# serve NAME COMMAND...: starts it on a port that the kernel chooses, and sets address.
serve() {
	"${@:2}" --web.listen-address=127.0.0.1:0 >"$1.log" 2>&1 3>&- &
	servers+=($!)
	await 60 grep -q 'Listening on.*127.0.0.1:[1-9]' "$1.log"
	address=$(grep -m1 -o '127.0.0.1:[1-9][0-9]*' <(grep 'Listening on' "$1.log"))
}

# query EXPRESSION: into result.json.
query() {
	curl -sf --noproxy '*' --data-urlencode "query=$1" "http://$address/api/v1/query" >result.json
}

answers() {
	query "$1" && [[ $(jq '.data.result | length' result.json) != 0 ]]
}

# Writes the feeds, and waits until Prometheus has scraped them twice.
publish() {
	dramtally acct export -o textfiles/ledger.prom
	touch dramtally-out/20/0/*.dump
	dramtally top -o textfiles/running.prom
	echo "test_round $1" >round && mv round textfiles/round.prom
	await 60 answers "count_over_time((test_round == $1)[1m:200ms]) > 3"
}

@test "a real Prometheus answers the dashboard's queries, and no counter falls after retention" {
	local expression count=0
	need prometheus prometheus-node-exporter promtool curl
	mkdir -m 3777 textfiles dramtally-out
	export DRAMTALLY_SPOOL=$PWD/dramtally-out
	EPOCH=$(($(date +%s) - 3 * 86400))
	write_jobs <<<"dramtally-out 20 0 wrf a p running 0 2000 8 60000 2000 epoch=$(($(date +%s) - 2000))"
	calibrate_made_up_nodes
	fill_site
	serve exporter prometheus-node-exporter --collector.disable-defaults --collector.textfile \
		--collector.textfile.directory=textfiles --web.disable-exporter-metrics
	echo "scrape_configs: [{job_name: node, scrape_interval: 200ms, static_configs: [{targets: ['$address']}]}]" >prometheus.yml
	serve prometheus prometheus --config.file=prometheus.yml --storage.tsdb.path=tsdb
	publish 1
	cat textfiles/{ledger,running}.prom | promtool check metrics
	answers 'node_textfile_scrape_error == 0'

	contains "$(dramtally acct retire --older-than 1d)" "removed 8 jobs"
	publish 2
	EPOCH=$((EPOCH + 2 * 86400 + 3600))
	sacct_records <<<'30 bio COMPLETED 0 3600 cpu=10,mem=1G,node=1 01:00:00 1G n1' | dramtally acct ingest --sacct -
	publish 3
	answers 'dramtally_allocated_core_seconds_total == 210 * 3600'
	while read -r expression; do
		query "resets(${expression}[1h])"
		holds result.json 'every(.data.result[]; .value[1] == "0")'
		count=$((count + 1))
	done < <(sed -n 's/^# TYPE \(.*\) counter$/\1/p' textfiles/ledger.prom)
	while read -r expression; do
		answers "${expression//\$__range/1h}" || fail "no answer to $expression"
		holds result.json 'every(.data.result[]; .value[1] | test("^[0-9]"))'
		count=$((count + 1))
	done < <(jq -r '.panels[].targets[].expr' "$SOURCE/preload/install/site/grafana-dashboard.json")
	((count >= 30))
	query 'dramtally_recent_account_wasted_core_seconds{account="bio"} / 3600'
	holds result.json '[.data.result[].value[1]] == ["8"]'
	query 'dramtally_running_socket_roof_ratio'
	holds result.json '.data.result | length == 1 and (.[0].value[1] | tonumber | near(0.3; 0.01))'
}
