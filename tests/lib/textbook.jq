# From the spans of work that tests/programs/timers.h prints, the figures by their definitions.

def mean: add / length;
def work_by_thread: group_by(.thread) | map(map(.to - .from) | add);
def length_of_time: (map(.to) | max) - (map(.from) | min);

length_of_time as $elapsed
| work_by_thread as $useful
| (map(select(.team > 0)) | group_by(.team)) as $teams
| {
	seconds: $elapsed,
	load_balance: (($useful | mean) / ($useful | max)),
	communication_efficiency: (($useful | max) / $elapsed),
	parallel_efficiency: (($useful | mean) / $elapsed),
	mpi_share: (1 - ($useful | mean) / $elapsed)
} + if $teams == [] then {} else {
	time_share: (($teams | map(length_of_time) | add) / $elapsed),
	openmp_serial_share: (1 - ($teams | map(length_of_time) | add) / $elapsed),
	openmp_imbalance: ($teams | map(work_by_thread) | 1 - (map(mean) | add) / (map(max) | add))
} end
