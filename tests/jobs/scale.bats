#!/usr/bin/env bats
# "dramtally scale", on the made-up jobs that scaling_job.c works out, and on real runs.
# shellcheck disable=SC2016 # the variables are jq's

load ../lib/common
load ../lib/reports

# scale ARGUMENT...: writes scale.json.
scale() {
	dramtally scale --format json "$@" >scale.json
}

# leads KIND FUNCTION GAIN
leads() {
	holds scale.json ".findings[0] | .kind == \"$1\" and .function == $2 and (.gain | within($3; 0.01))"
}

@test "perfect scaling has no finding, and its largest size is the one to ask for" {
	make_study none 4096 1 512 64 8
	scale none
	holds scale.json '[.runs[].ranks] == [1, 8, 64, 512, 4096] and .findings == [] and .warnings == []
		and every(.runs[]; .ranks as $ranks | (.speedup | near($ranks; 1e-6)) and (.efficiency | near(1; 1e-6))
			and (.core_hours | near(40960 / 3600; 1e-6)) and .metrics.parallel_efficiency.value == 1)'
	holds scale.json '.ask_for | .ranks == 4096 and .nodes == 64 and (.reason | contains("A larger size may still pay"))'
}

@test "work that one rank does alone is named, and Amdahl's law holds" {
	need_feature LIBDW
	make_study serial 1 64 1024 4096
	scale serial
	holds scale.json 'every(.runs[]; .ranks as $ranks | .speedup | near(40970 / (40960 / $ranks + 10); 1e-6))'
	leads serial_section '"assemble"' 0.5
	holds scale.json '.functions[0] | .function == "assemble" and (.speedup | near(1; 0.001))'
	holds scale.json '.ask_for | .ranks == 1024 and .request == "#SBATCH --nodes=16 --ntasks=1024 --cpus-per-task=1 --time=3"'
	scale serial --efficiency 50%
	holds scale.json '.ask_for.ranks == 4096'
	scale serial --efficiency 90
	holds scale.json '.ask_for.ranks == 64'
}

@test "so is work that every rank repeats, though no rank waits" {
	need_feature LIBDW
	make_study repeated 64 4096
	scale repeated
	leads serial_section '"assemble"' '(10 - 10 / 64) / 20'
	holds scale.json '.runs[1] | .metrics.parallel_efficiency.value == 1 and (.computation_scalability | near(650 / 64 / 20; 1e-6))'
}

@test "imbalance is named" {
	need_feature LIBDW
	make_study imbalance 1 4096
	scale imbalance
	leads rank_imbalance '"sweep"' '1 / 3'
	holds scale.json '.ask_for.ranks == 1'
}

@test "saturated memory is named, with a roof or without" {
	need_feature LIBDW
	make_study memory 1 16 64 4096
	scale memory --roof-bandwidth 160
	leads memory_bound '"sweep"' 0.75
	holds scale.json '(.findings[0].evidence | contains("100% of the memory roof")) and .ask_for.ranks == 16'
	holds scale.json '.runs[3].roofs.bandwidth_share.value | near(1; 0.001)'
	scale memory
	leads memory_bound '"sweep"' 0.75
}

@test "communication is named by its call" {
	make_study communication 2 4096
	scale communication
	leads communication null '12 / 22'
	holds scale.json '.findings[0].evidence | contains("MPI_Allreduce")'
}

@test "weak scaling is held to a constant time" {
	make_study weak 1 4096
	scale --weak weak
	holds scale.json '.scaling == "weak" and .findings == [] and (.runs[1] | .efficiency == 1 and .speedup == 4096)'
	scale weak
	holds scale.json '.runs[1].speedup == 1 and .ask_for.ranks == 1'
}

@test "ranks are held against threads" {
	make_study imbalance "1 64" "64 1" "1 1"
	scale imbalance
	holds scale.json '[.runs[] | [.ranks, .threads, .threads_per_rank]] == [[1, 1, 1], [64, 64, 1], [1, 64, 64]]'
	holds scale.json '.ask_for | .ranks == 1 and .threads_per_rank == 64'
	scale imbalance/64x1 imbalance/1x64
	holds scale.json '.ask_for.threads_per_rank == 64 and (.runs[0].speedup | near(2 / 3; 1e-6))'
}

@test "text, CSV and the page agree with JSON" {
	make_study serial 1 64 4096
	run -0 dramtally scale serial
	fits_the_width "$output"
	contains "$output" "Ask for     64 ranks x 1 thread on 1 node"
	grep -Ex '4096 x 1 +#{26}\.{24} 2,?0[45][0-9]' <<<"$output"
	dramtally scale serial -o scale.csv
	[[ $(cut -d, -f6,11 scale.csv | paste -sd' ') == "ranks,elapsed_seconds 1,40970 64,650 4096,20" ]]
	dramtally scale serial -o scale.HTML
	contains "$(<scale.HTML)" "Ask for 64 ranks x 1 thread on 1 node."
	run -2 dramtally scale serial -o scale.pdf
}

@test "one size is too few, and a bad efficiency is bad usage" {
	make_study none 8
	run -1 dramtally scale none
	contains "$output" "two sizes"
	run -1 dramtally scale none 999
	contains "$output" 999
	for limit in 0.7 101 -5% high; do
		run -2 dramtally scale --efficiency "$limit" none
	done
}

@test "a job that was killed has no speed-up, and a simulated one is left out" {
	make_up usual single killed simulated
	scale "$JOBS"/{usual,single,killed,simulated}
	holds scale.json 'warns("incomplete") and warns("simulated_only")
		and ([.runs[] | .speedup == null] == [false, false, true])'
}

@test "real runs are found by their label, and repeats are joined" {
	compile app cc rebuilt.c -fopenmp
	for threads in 2 1 2; do
		OMP_NUM_THREADS=$threads OMP_WAIT_POLICY=passive dramtally run --label study ./app 2>/dev/null
	done
	dramtally run ./app 1 2>/dev/null
	scale study
	holds scale.json '[.runs[] | [.threads, .repeats]] == [[1, 1], [2, 2]] and .warnings == []'
}

@test "more threads than CPUs are named, and nothing else is judged" {
	local cpu
	cpu=$(taskset -cp $$ | grep -o '[0-9]*$')
	compile app cc rebuilt.c -fopenmp -DEDITED
	for threads in 1 4; do
		OMP_NUM_THREADS=$threads taskset -c "$cpu" dramtally run ./app 20 2>/dev/null
	done
	scale
	holds scale.json '[.findings[].kind] == ["oversubscribed"] and .functions == []'
}

@test "the steps of a lone job are its runs" {
	compile app cc rebuilt.c -fopenmp
	for threads in 1 2; do
		SLURM_JOB_ID=7 OMP_NUM_THREADS=$threads OMP_WAIT_POLICY=passive dramtally run ./app 2>/dev/null
	done
	scale 7
	holds scale.json '[.runs[].threads] == [1, 2]'
}

@test "another program, build, argument or input is named" {
	export OMP_WAIT_POLICY=passive
	compile app cc rebuilt.c -fopenmp
	echo 1 >input
	OMP_NUM_THREADS=1 dramtally run -o base ./app 2>/dev/null <input
	export OMP_NUM_THREADS=2
	cp app other
	dramtally run -o program ./other 2>/dev/null
	dramtally run -o argument ./app 2 2>/dev/null
	echo 2 >input
	dramtally run -o fed ./app 2>/dev/null <input
	compile app cc rebuilt.c -fopenmp -DEDITED
	dramtally run -o build ./app 2>/dev/null
	for pair in "program:app in job .*, other in" "argument:'' in job .*, '2' in" "fed:standard input" "build:build of app"; do
		scale base "${pair%%:*}"
		holds scale.json "(.warnings | length == 1) and (.warnings[0].message | test(\"${pair#*:}\"))"
	done
}
