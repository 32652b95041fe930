#!/usr/bin/env bats
# The text report. The usual job has 4 sockets, each of which moves 3600 + 1550 GB and does
# 560 GFLOP in 60 s.

load ../lib/common
load ../lib/reports

fits_the_screen() {
	fits_the_width "$1"
	(($(wc -l <<<"$1") < 24)) || fail "too long: $1"
}

# run_task JOB ARRAY TASK
run_task() {
	SLURM_JOB_ID=$1 SLURM_ARRAY_JOB_ID=$2 SLURM_ARRAY_TASK_ID=$3 SLURM_STEP_ID=0 SLURM_PROCID=0 \
		dramtally run --all sleep 0.01
}

@test "the summary has the headline figures, their roofs and their sources" {
	run -0 report usual "${ROOFS[@]}"
	contains "${lines[0]}" "solver, job 101: completed in 60.0 s; 4 ranks, 32 threads, 2 nodes"
	contains "${lines[1]}" "Bound by memory bandwidth"
	grep -Ex 'Bandwidth +343 GB/s, 78.0% of the 440 GB/s roof +measured' <<<"$output"
	contains "$output" "peak 400 GB/s over 1.00 s"
	contains "$output" "20.6 TB: 14.4 TB read, 6.20 TB written"
	contains "$output" "2.24 TFLOP at 37.3 GFLOP/s, 1.9% of the 2.00 TFLOP/s roof"
	contains "$output" "100% double, 14.3% scalar, 85.7% 256-bit"
	contains "$output" "0.109 FLOP/byte"
	contains "$output" "IPC 0.500"
	contains "$output" "peak memory 400 MB"
	contains "$output" "24.0 kJ at 400 W"
	contains "$output" "LLC_MISSES: 1,920,000"
	contains "$output" "node001/0: 85.8 GB/s"
	contains "$output" "bytes: memory controllers (uncore_imc); FLOPs: core counters"
}

@test "the summary says where the time went" {
	run -0 report usual
	contains "$output" "4.5% of the time: MPI_Allreduce 3.4%, MPI_Send 1.1%"
	contains "$output" "95.5% parallel = 98.5% load balance x 97.0% communication"
	contains "$output" "rank 0 on node001 (58.2 s outside MPI)"
	grep -Ex 'Regions +solve +50.0%, 1.12 TFLOP' <<<"$output"
}

@test "the summary fits a screen, whatever the size of the job" {
	for kind in single usual large blind simulated steps killed hbm; do
		LANG=C.UTF-8 run -0 report $kind "${ROOFS[@]}"
		fits_the_screen "$output"
		run -0 report $kind
		fits_the_screen "$output"
	done
}

@test "warnings that would not fit the screen are counted" {
	mkdir -p .data/dramtally/roofs
	touch .data/dramtally/roofs/{1..9}.json
	run -0 report killed
	fits_the_screen "$output"
	grep -E '^Bandwidth +361 GB/s' <<<"$output"
	grep -E '^Fix ' <<<"$output"
	contains "$output" "and $((11 - $(grep -c ^Warning <<<"$output"))) more"
	(($(report killed --verbose | grep -c ^Warning) == 11))
}

@test "the closing hint names the same job, and a job's name will do for --job" {
	make_up steps
	DRAMTALLY_DIR=$JOBS/steps run -0 dramtally report 110.1 --verbose
	contains "${lines[0]}" "job 110.1:"
	contains "${lines[-1]}" "dramtally report 110.1 --by"
}

@test "an array's task is found by the name that Slurm shows, in a directory or the spool" {
	local dir
	mkdir -m 3777 spool
	export DRAMTALLY_SPOOL=$PWD/spool
	for dir in "$PWD/out" "$PWD/spool"; do
		export DRAMTALLY_DIR=$dir
		run_task 1001 998 1
		run_task 998 998 10
		run_task 1003 1002 1
		dramtally report --job 998_1 -o task.json
		holds task.json '.job.id == "1001"'
		dramtally compare 998_10.0 1002_1 --format json >both.json
		holds both.json '[.a.id, .b.id] == ["998.0", "1003"]'
		run -1 dramtally report --job 998_2
		contains "$output" "no job 998_2"
	done
	contains "$(dramtally report out --job 1002_1)" "job 1003:"
}

@test "--verbose brings back what did not fit" {
	run -0 report usual "${ROOFS[@]}"
	lacks "$output" "given by flag"
	run -0 report usual "${ROOFS[@]}" --verbose
	contains "$output" "given by flag"
}

@test "a missing figure has its reason and its fix, and is never 0" {
	run -0 report blind
	grep -Ex 'Bandwidth +unavailable' <<<"$output"
	grep -Ex 'FLOPs +unavailable' <<<"$output"
	contains "$output" "(no_pmu)"
	grep -E "^Fix .*'dramtally simulate" <<<"$output"
	run -0 report blind --by socket
	lacks "$output" " 0 B"
	contains "$output" "unavailable (no_pmu)"
}

@test "without roofs it says how to get them" {
	run -0 report usual
	contains "$output" "dramtally calibrate"
	lacks "$output" "of the roof"
}

@test "a killed job says so, names the ranks, and gives its coverage" {
	run -0 report killed
	contains "${lines[0]}" "incomplete after 10 min 00 s; 6 of 8 ranks"
	contains "$output" "measured, covers 75%"
	grep -E '^Warning .*0-5' <<<"$output"
	grep -E '^Warning .*6-7' <<<"$output"
}

@test "the one slow socket among 1,600 is named" {
	run -0 report large
	grep -E '^Outliers .*node003/1: 34.3 GB/s' <<<"$output"
}

@test "a simulated run has counts, and neither rates nor times" {
	run -0 report simulated
	grep -Ex 'Intensity +0.250 FLOP/byte +simulated' <<<"$output"
	lacks "$output" "60.0 s"
	lacks "$output" "GB/s"
	run -0 report simulated --by time
	contains "$output" "no timeline"
}

@test "--with pairs runs that differ" {
	make_up simulated
	run -0 report blind --with "$JOBS/simulated"
	grep -Ex 'Bandwidth +128 GB/s +simulated' <<<"$output"
	contains "$output" "simulated in job 108"
}

@test "HBM is shown apart from DDR" {
	run -0 report hbm
	grep -Ex 'HBM +48.0 TB at 800 GB/s, beside 20.6 TB of DDR +measured' <<<"$output"
	run -0 report hbm --by channel
	grep -E 'uncore_hbm_0 +hbm +12.0 TB' <<<"$output"
}

@test "functions have the native run's time and the simulated run's counts" {
	make_up profiled-simulated
	run -0 report profiled --with "$JOBS/profiled-simulated"
	grep -Ex 'Functions +solver\+0x1000 +75.0%, 0.100 FLOP/byte' <<<"$output"
	run -0 report profiled --with "$JOBS/profiled-simulated" --by function
	fits_the_width "$output"
	grep -E '^solver\+0x1000 +12 min 00 s +75.0% .*142 GB/s +14.2 GFLOP/s +0.100' <<<"$output"
	report profiled --with "$JOBS/profiled-simulated" --format json >report.json
	holds report.json '.functions[0].metrics | .dram_bytes.value == 6.4e12 and .flops.value == 640e9'
}

@test "steps are listed with their commands, and --job picks one" {
	run -0 report steps
	grep -Ex ' +1: /opt/app/bin/solver restart.dat +60.0 s, 20.6 TB' <<<"$output"
	contains "$output" "41.2 TB"
	DRAMTALLY_DIR=$JOBS/steps run -0 dramtally report --job 110.1
	contains "${lines[0]}" "job 110.1: completed in 60.0 s"
	lacks "$output" "41.2 TB"
}

@test "each table has its rows, within the screen's width" {
	while read -r view row; do
		run -0 report usual --by "$view"
		fits_the_width "$output"
		tr -s ' ' <<<"$output" | grep -F -- "$row" || fail "no '$row' in: $output"
	done <<'END'
job     101 solver completed 60.0 s 2 4 32
step    0 /opt/app/bin/solver input.dat completed
node    node002 2 16 7.20 TB 3.10 TB 172 GB/s 200 GB/s 1.12 TFLOP
socket  node002 1 3.60 TB 1.55 TB 85.8 GB/s 100 GB/s 560 GFLOP 9.33 GFLOP/s
socket  node002 1 0.109 0.500 6.00 kJ
channel node002 1 uncore_imc_1 ddr 2.58 TB 1.80 TB 775 GB
rank    3 node002 8 560 GFLOP
thread  3 7 node002 openmp 15 70.0 GFLOP
thread  60,000
region  solve user 4 30.0 s 50.0% 1.12 TFLOP
call    MPI_Send 20,000 2.70 s 1.1% 20.0 MB
event   LLC_MISSES 1,920,000 thread measured
time    30.0 s 1.00 s 400 GB/s 280 GB/s 120 GB/s 37.3 GFLOP/s
metric  Arithmetic intensity 0.109 FLOP/byte measured
END
}

@test "an empty table says how to fill it" {
	run -0 report usual --by function
	contains "$output" "dramtally run"
}

@test "the text is ASCII outside UTF-8, and has a sparkline in either" {
	LC_ALL=C run -0 report usual
	contains "$output" "......####"
	run -1 env LC_ALL=C grep '[^ -~]' <<<"$output"
	LC_ALL=en_GB.utf8 run -0 report usual
	contains "$output" "▂▂████"
}

@test "colour is for terminals, unless NO_COLOR is set" {
	need script
	make_up usual
	unset NO_COLOR
	export TERM=xterm
	contains "$(script -qec "dramtally report '$JOBS/usual'" /dev/null </dev/null)" $'\e[1m'
	lacks "$(NO_COLOR=1 script -qec "dramtally report '$JOBS/usual'" /dev/null </dev/null)" $'\e[1m'
	lacks "$(report usual)" $'\e'
}

@test "no escape in a name reaches any output" {
	for view in job step node socket channel rank thread region event; do
		report hostile --by $view
		report hostile --by $view --format csv
	done >all
	for format in text json html svg line prometheus; do report hostile --format $format; done >>all
	dramtally compare "$JOBS/hostile" "$JOBS/hostile" >>all
	grep -qF "$HOSTILE" all
	run -1 env LC_ALL=C grep -c $'[\e\xff]' all
}

@test "bad usage says what to do" {
	run -2 report usual --by sockets
	contains "$output" "socket"
	run -2 report usual --format html --by rank
	contains "$output" "text, json or csv"
	run -2 report usual -o report.PDF
	contains "$output" ".html"
	run -1 report blind --format svg -o roofline.svg
	contains "$output" "dramtally simulate"
	[[ ! -e roofline.svg ]]
	run -1 report usual -o no/such/directory.html
	contains "$output" "cannot write no/such/directory.html"
	run -1 report usual -o /dev/full
	contains "$output" "No space left"
}

@test "-o does not overwrite a dump" {
	echo precious >node.dump
	run -1 report usual -o node.dump
	[[ $(<node.dump) == precious ]]
}
