#!/usr/bin/env bats
# Jobs that run on one node at once, and share the counts of its memory controllers.
# shellcheck disable=SC2016 # jq expands these

load guest

# guest_start JOB NAME [VARIABLE=VALUE...]: a process that waits for the file end.NAME. Odd jobs are
# another user's. They start on one CPU, since the emulator keeps an interrupt waiting behind a busy one.
guest_start() {
	USER_ID=$((1000 + $1 % 2)) as_user env OMP_NUM_THREADS=1 SLURM_JOB_ID="$1" DRAMTALLY_DIR="job$1" \
		LD_PRELOAD="$LIBRARY" "${@:3}" taskset -c 0 work announce "ready.$2" await "end.$2" &
	await_file "ready.$2"
}

guest_end() {
	: >"end.$1"
	await test ! -e "/proc/$(<"ready.$1")"
}

# guest_eight PMU: the first job, which holds the counters, ends before the others.
guest_eight() {
	local job
	for job in {1..8}; do guest_start "$job" "$job"; done
	grep -v ^power "$STANDIN/opens" >opens.together
	echo 0 >"$STANDIN/$1/refusals"
	nap 1.5
	cat "$STANDIN/$1/refusals" >refusals
	guest_end 1
	nap 1
	touch end.{2..8}
	wait
}

# In each of two jobs, the reader ends before the job's other process.
guest_successors() {
	guest_start 1 holder
	guest_start 1 holders-successor
	guest_start 2 borrower
	guest_start 2 borrowers-successor
	guest_end holder
	guest_end borrower
	nap 1
	grep -v ^power "$STANDIN/opens" >opens.together
	guest_end borrowers-successor
	guest_end holders-successor
}

# guest_mishap SIGNAL: to the holder.
guest_mishap() {
	guest_start 1 1
	guest_start 2 2
	nap 0.5
	kill "-$1" "$(<ready.1)"
	nap 2
	guest_end 2
	kill -KILL "$(<ready.1)" || true
}

guest_apart() {
	guest_start 1 1
	guest_start 2 2 DRAMTALLY_OWN_COUNTERS=1
	nap 1
	touch end.1 end.2
	wait
}

# The site closes the controllers to users after the second job has made its plan.
guest_unentitled() {
	guest_start 1 1
	guest_start 2 2
	guest_start 2 successor
	paranoid 2
	kill -KILL "$(<ready.2)"
	nap 1.5
	guest_end successor
	guest_end 1
}

guest_slurm_script() {
	SLURM_JOB_ID=$2 SLURM_JOB_UID=1000 "$PREFIX/libexec/dramtally/resctrl-$1"
}

guest_group_made() {
	guest_slurm_script prolog 10
	guest_slurm_script prolog ../x
	ls /sys/fs/resctrl/mon_groups >during
	guest_slurm_script epilog 10
	guest_slurm_script epilog 10
	ls /sys/fs/resctrl/mon_groups >afterwards
}

guest_beside_a_stranger() {
	as_user env OMP_NUM_THREADS=1 LD_PRELOAD="$LIBRARY" taskset -c 0 work spin 1
}

# guest_in_group JOB TEXT TEXT: the files of the job's two caches go from 1000000000 to these. The
# emulated processor has no resctrl, so the test makes the files that the kernel would.
guest_in_group() {
	local group=/sys/fs/resctrl/mon_groups/job_$1 cpu file files=()
	for cpu in 0 2; do
		printf -v file '%s/mon_data/mon_L3_%02d' "$group" "$(<"/sys/devices/system/cpu/cpu$cpu/cache/index3/id")"
		mkdir -p "$file"
		files+=("$file/mbm_total_bytes")
		echo 1000000000 >"$file/mbm_total_bytes"
	done
	: >"$group/tasks"
	guest_slurm_script prolog "$1"
	OMP_NUM_THREADS=1 SLURM_JOB_ID=$1 as_user taskset -c 0 sh -c 'SLURM_TASK_PID=$$ "$0" >/dev/null
		LD_PRELOAD=$1 exec work spin 0.5 announce ready await end' "$PREFIX/libexec/dramtally/task-prolog" "$LIBRARY" &
	await_file ready
	echo "$2" | dd status=none conv=notrunc of="${files[0]}"
	echo "$3" | dd status=none conv=notrunc of="${files[1]}"
	: >end
	wait $!
}

guest_milan() {
	plug
	scene milan guest_eight amd_df
	scene successors guest_successors
	scene holder-killed guest_mishap KILL
	scene holder-stopped guest_mishap STOP
	scene apart guest_apart
	scene unentitled guest_unentitled
}

guest_granite_rapids() {
	plug
	scene granite-rapids guest_eight uncore_imc_0
	mount -t tmpfs none /sys/fs
	mkdir -p /sys/fs/resctrl/mon_groups
	scene group-made guest_group_made
	taskset -c 1 work spin 600 &
	scene shared guest_beside_a_stranger
	scene resctrl guest_in_group 11 3000000000 5000000000
	scene resctrl-reset guest_in_group 12 0000000007 Unavailable
	paranoid 2
	scene resctrl-alone guest_in_group 13 3000000000 5000000000
	kill $!
}

setup_file() {
	boot zen3 guest_milan
	boot granite-rapids guest_granite_rapids
}

report_on() {
	dramtally report --format json "job$1" >report.json
}

# moves LINES: so many each microsecond on socket 0, and twice that on socket 1, while they were read.
# A change of holder is only scaled, and may be slow here.
moves() {
	holds report.json "(.sockets | length) == 2 and every(.sockets[]; (.socket + 1) as \$factor | .metrics
		| .dram_bytes_per_second.value / .dram_bytes.coverage | near($1 * 64e6 * \$factor; 0.05))"
}

# all_eight_have LINES
all_eight_have() {
	local job
	for job in {1..8}; do
		report_on "$job"
		moves "$1"
		holds report.json 'warns("counters_busy") | not'
	done
	same "$(readers work 0 opens.together) $(readers work 1 opens.together)" "1 1"
	same "$(<refusals)" 0
}

@test "eight jobs of two users on Milan all get bytes, from counters that the kernel never rotates" {
	after milan
	all_eight_have 308
}

@test "so do eight on Granite Rapids, where one job's events fill the counters" {
	after granite-rapids
	all_eight_have '(408 + 186)'
}

@test "within a job, the holder's part and the borrower's pass to the next reader" {
	after successors
	same "$(readers work 0 opens.together)" 1
	for job in 1 2; do
		report_on $job
		moves 308
	done
}

@test "a job goes on counting when the holder is killed or stopped, and says what it missed" {
	for mishap in killed stopped; do
		after holder-$mishap
		report_on 2
		same "$(readers work 0)" 2
		moves 308
		holds report.json '.sockets[0].metrics.dram_bytes.coverage < 1'
		holds report.json 'warns("reader_gap")'
	done
}

@test "with own-counters a job depends on no other" {
	after apart
	same "$(readers work 0)" 2
	report_on 2
	moves 308
}

@test "a user who may not open the controllers gets no counts from another's job" {
	after unentitled
	report_on 2
	holds report.json 'warns("open_failed")'
	holds report.json 'every(.sockets[]; .metrics.dram_bytes | .value == null or .coverage < 1)'
}

@test "on a shared socket a job's part by its fills is a lower bound, and the range is stated" {
	after shared
	holds report.json '.metrics.dram_bytes | .quality == "estimated" and .bound == "lower" and (.source | test("fills"))'
	holds report.json '.warnings | any(.code == "shared_socket" and (.message | test("between .*B and the socket")))'
}

@test "Slurm's scripts make and remove a job's group in resctrl, and never fail" {
	after group-made
	same "$(<during)" job_10
	same "$(<afterwards)" ''
}

@test "resctrl gives a job its own bytes on a shared socket, and without the controllers" {
	for scene in resctrl resctrl-alone; do
		after $scene
		holds report.json '.metrics.dram_bytes | .value == 6e9 and .quality == "measured" and (.source | test("resctrl"))'
	done
	holds report.json '.metrics.socket_dram_bytes | unavailable'
	holds report.json '[.timeline[] | .dram_bytes_per_second * .seconds] | add | near(6e9; 0.1)'
	after resctrl
	has_traffic 2 408 186
	holds report.json '.metrics | .dram_write_bytes.value / .dram_read_bytes.value | near(186 / 408; 0.02)'
}

@test "a count of resctrl's that falls, or is a word, is missing and not 0" {
	after resctrl-reset
	holds report.json 'warns("resctrl_unavailable")'
	holds report.json '.metrics.dram_bytes | .value > 0 and (.source | test("resctrl") | not)'
}
