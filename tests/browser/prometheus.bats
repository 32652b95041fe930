#!/usr/bin/env bats
# Prometheus's own checker, which like the browser is too large to ask of every developer.

load ../lib/common
load ../lib/reports

@test "promtool accepts the file of every kind of job" {
	need promtool
	for kind in usual killed blind simulated hostile steps; do
		report $kind -o job.prom
		grep -q '^dramtally_job_ranks' job.prom
		promtool check metrics <job.prom
	done
}
