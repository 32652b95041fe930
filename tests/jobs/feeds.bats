#!/usr/bin/env bats
# What Prometheus and ClusterCockpit get. tests/browser/prometheus.bats has a real Prometheus.
# shellcheck disable=SC2030,SC2031 # each test has variables of its own, which the helpers see

load ../lib/common
load ../lib/ledger

@test "the feed's series are bounded whatever users call things, and still add up" {
	EPOCH=$(($(date +%s) - 86400))
	seq 200 | awk -v epoch="$EPOCH" '{ print "dramtally-out", $1, "0 app\"" $1, "a" $1, "p\\" $1, "measured 0 1000 2 64 1 mpi=0.5 epoch=" epoch }' | write_jobs
	dramtally acct ingest
	dramtally acct export -o feed.prom
	[[ $(awk '/^dramtally_jobs_total/ { series++; sum += $2 } END { print series, sum }' feed.prom) == "65 200" ]]
	[[ $(awk '/^dramtally_recent_program_wasted/ { series++; sum += $2 } END { print series, sum }' feed.prom) == "11 200000" ]]
	grep -q '{program="app\\"[0-9]*"} 1000$' feed.prom
	lacks "$(dramtally acct export --top 0)" 'user='
	run -2 dramtally acct export --top 1000
	run -2 dramtally acct export -u ada
}

@test "a counter does not fall when a job is corrected downwards" {
	fill_site
	dramtally acct export | grep '^dramtally_idle' >before
	grep -q ' 496800$' before
	DRAMTALLY_THREADS_PER_CORE=8 dramtally acct ingest
	dramtally acct export | grep '^dramtally_idle' | diff before -
}

export_archive() {
	run -0 dramtally acct export -f clustercockpit -o archive "$@"
}

@test "the archive has the counted jobs, as ClusterCockpit lays them out" {
	fill_site
	write_jobs <<'END'
dramtally-out 12345 0 app a p measured  10 100 2 400 100 host=n1 socket=1
dramtally-out 12345 1 app a p measured  10 100 2 200 300 host=n9 socket=0
dramtally-out 12346 0 app a p uncounted 10 100 2 0 0
END
	sacct_records <<'END' | dramtally acct ingest --sacct -
12345 a FAILED    0 120 cpu=4,node=2 01:00 1G n[1,9]
12346 a COMPLETED 0 120 cpu=4,node=1 01:00 1G n0
END
	export_archive
	[[ $output == "6 jobs written, 3 without dumps, 1 without bytes or FLOPs" ]]
	[[ $(<archive/version.txt) == 3 ]]
	cd "archive/c/12/345/$EPOCH"
	holds meta.json '[.jobId, .cluster, .project, .jobState, .startTime, .duration, .walltime, .numNodes, .numHwthreads, [.resources[].hostname]]
		== [12345, "c", "a", "failed", 1800000000, 120, 86400, 2, 4, ["n1", "n9"]]'
	# Means for a node; a FLOP in double precision counts twice.
	holds meta.json '.statistics | [.mem_bw, .flops_any, .cpu_load, .cpu_user, .mem_used] | map([.min, .avg, .max] | map(. * 100 | round))
		== [[200, 300, 400], [200, 400, 600], [200, 200, 200], [10000, 10000, 10000], [20, 20, 20]]'
	holds data.json '.mem_bw.node | .unit == {base: "B/s", prefix: "G"} and (.series[0].data | .[0] == null and (.[-8] | near(4; 1e-3)))
		and (.series[0].data | length) * .timestep == 120'
	holds data.json '.mem_bw.socket.series | map([.hostname, .id]) == [["n1", "1"], ["n9", "0"]]'
	holds ../../../cluster.json '.subClusters | map([(.nodes / "," | sort), .socketsPerNode, .coresPerSocket])
		== [[["n1", "n5", "n6", "n7"], 1, 32], [["n9"], 2, 32]]'
}

@test "a second export adds only what is new, and keeps to the site's own cluster.json" {
	fill_site
	mkdir -p archive/c
	echo '{"name": "c", "metricConfig": [], "subClusters": [{"name": "main", "nodes": "n[1-9]"}]}' | tee before >archive/c/cluster.json
	export_archive -j 1,2
	dramtally acct prune --older-than 0s
	export_archive -A chem
	[[ $output == "0 jobs written, 1 there already, 2 without dumps" ]]
	cmp before archive/c/cluster.json
	holds "archive/c/0/002/$EPOCH/meta.json" '.subCluster == "main"'
	echo 2 >archive/version.txt
	run -1 dramtally acct export -f clustercockpit -o archive
	contains "$output" "not an archive of version 3"
}
