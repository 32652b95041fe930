#!/usr/bin/env bats
# What jobs held and did not use. write_site has the figures that the sums are worked out from.
# shellcheck disable=SC2030,SC2031 # each test has variables of its own, which the helpers see

load ../lib/common
load ../lib/ledger

ask_waste() {
	dramtally acct waste --format json "$@" >answer.json
}

@test "the worst jobs lead, and short ones, those with GPUs and the default memory are spared" {
	fill_site
	ask_waste
	# Job 3: 190 GiB at 4 GiB a core. Job 4 used one core, which may have had two CPUs.
	holds answer.json '.jobs[:5] | map([.job, .wasted_core_seconds / 3600]) == [["1", 124], ["3", 47.5], ["4", 14], ["2", 4], ["7", 0]]'
	holds answer.json '.jobs[:4] | map([.idle_core_seconds / 3600, .waiting_core_seconds, .unused_memory_byte_seconds / 3600 / 1073741824])
		== [[124, 0, 0], [0, 0, 190], [14, null, 0], [0, 14400, 0]]'
	holds answer.json '.jobs[5:] | map([.job, .spared, .wasted_core_seconds]) | sort == [["5", "gpu", null], ["6", "short", null], ["8", null, null]]'
	run -0 dramtally acct waste
	[[ ${lines[1]} =~ ^1\ .*\ lmp\ +128\ +124\ +124\  ]]
	contains "${output//$'\n'/ }" "200 core hours to 8 jobs. Of those hours, 71.5% were of jobs that left dumps, and 79.0% could be judged"
}

@test "sums of waste say what they cover, and name their worst job" {
	fill_site
	ask_waste --by account
	holds answer.json '.groups | map([.account, .wasted_core_seconds / 3600, .worst_job]) == [["chem", 171.5, "1"], ["phys", 14, "4"], ["geo", 4, "2"]]'
	holds answer.json '.groups[1].judged_share | near(20 / 52; 1e-9)'
	ask_waste --by program --sort waiting --limit 1
	holds answer.json '.groups | map([.program, .waiting_core_seconds]) == [["wrf", 14400]]'
	ask_waste --by user
	holds answer.json '.groups | map(.wasted_core_seconds / 3600) == [189.5]'
}

@test "the site's rules apply to old jobs too: spare hardware threads, default memory, short jobs" {
	fill_site
	export DRAMTALLY_THREADS_PER_CORE=2 DRAMTALLY_DEFAULT_MEMORY=100G DRAMTALLY_SPARE_BELOW=30s
	dramtally acct ingest
	ask_waste -j 1,3,6 --sort job
	holds answer.json '.jobs | map(.wasted_core_seconds) == [120 * 3600, 0, 58 * 60]'
}

@test "cores that a job held for their memory are not idle, and the advice leaves it that memory" {
	write_jobs <<<'dramtally-out 1 0 app a p measured 0 3600 1 64 1'
	sacct_records <<<'1 a COMPLETED 0 3600 cpu=20,mem=80G,node=1 01:00:00 40G n0' | dramtally acct ingest --sacct -
	ask_waste
	holds answer.json '.jobs | map([.idle_core_seconds, .wasted_core_seconds]) == [[36000, 36000]]'
	advice_is 1 "--ntasks=1 --cpus-per-task=1 --mem=50G --time=01:30:00"
}

@test "hours that are bound by memory are shown, and are no waste" {
	# Jobs 1, 3 and 7 move 1 GB/s.
	fill_site --roof-bandwidth 1.1 --roof-flops 1000
	ask_waste -j 7
	holds answer.json '.jobs | map([.memory_bound_core_seconds, .wasted_core_seconds]) == [[14400, 0]]'
}

@test "the ledger has the verdict and the leading finding of the report" {
	local job
	fill_site --roof-bandwidth 1.1 --roof-flops 1000
	for job in 1 2 7; do
		dramtally report --job $job --roof-bandwidth 1.1 --roof-flops 1000 --format json >report.json
		ask -j $job
		holds answer.json ".jobs | map([.verdict, .finding, .finding_gain])
			== [$(jq '[.verdict.kind, (.findings[0] | .kind, .gain)]' report.json)]"
	done
	ask_waste -j 2
	holds answer.json '.jobs[0].finding == "small_messages"'
	contains "$(dramtally acct explain 2)" "Its leading finding is small_messages"
}

# advice_is JOB OPTIONS
advice_is() {
	local options
	run -0 dramtally acct explain "$1"
	options=$(sed -n 's/^ *#SBATCH //p' <<<"$output" | xargs)
	[[ $options == "$2" ]] || fail "expected '$2' in: $output"
	(($(wc -L <<<"$output") <= 80))
}

@test "the owner is told which line to change" {
	fill_site
	advice_is 1 "--ntasks=4 --cpus-per-task=1 --nodes=1 --time=01:30:00"
	advice_is 2 "--ntasks=4 --time=01:30:00"
	advice_is 3 "--mem=10G --time=01:30:00"
	advice_is 4 "--ntasks=2"
	contains "$output" "FAILED, with exit code 3"
	advice_is 5 ""
	contains "$output" GPUs
	advice_is 6 ""
	advice_is 8 "--time=36:00:00"
	sacct_records <<<'9 a OUT_OF_MEMORY 0 10 cpu=2,mem=6G,node=2 00:10 1G n[1-2]' | dramtally acct ingest --sacct -
	advice_is 9 "--mem=6G"
	run -1 dramtally acct explain 10
	contains "$output" "job 10 is not in the ledger"
	run -2 dramtally acct explain 1.0
}

@test "without Slurm's records only the waiting is known, and the text says so" {
	write_site
	advice_is 2 "--ntasks=4"
	contains "$output" "Slurm's record of it is missing"
	dramtally acct ingest
	ask_waste --by program
	holds answer.json '.groups[0] | [.program, .wasted_core_seconds, .idle_core_seconds, .judged_share] == ["wrf", 14400, null, null]'
	contains "$(dramtally acct waste)" "Slurm's records of these 5 jobs are not in the ledger"
}
