/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/model/reasons.h"

#define RUN_CHECK "Run 'dramtally check' on the compute node."
#define SEE_WARNING "The report's warnings say why, and what to change."
#define NOTHING_TO_FIX "Nothing needs to be done."

/* clang-format off */
#define BECAUSE(code, why, remedy) { .reason = (code), .cause = (why), .fix = (remedy) }

static const struct figure reasons[WHY_COUNT] = {
	[WHY_PLAN_LOST] = BECAUSE("damaged_dump",
		"The part of the dump that says what was counted is lost.",
		"Copy the dump again from where it was written, or run the job again."),
	[WHY_NO_EVENT] = BECAUSE("no_event",
		"No event that is counted on this processor tells this.",
		"'dramtally events' lists what the node offers."),
	[WHY_NOT_COUNTED] = BECAUSE("not_counted",
		"Threads ran while no counter followed them: before it was open, or on a kind of core that lacks the event.",
		"Measure a longer run; on a hybrid processor, bind the threads to one kind of core."),
	[WHY_NOT_PER_THREAD] = BECAUSE("not_per_thread",
		"Memory controllers cannot tell whose traffic they count.",
		"Add a run under 'dramtally simulate'."),
	[WHY_NO_FILLS] = BECAUSE("nothing_counted",
		"The cores' events for fills from DRAM counted nothing at all.",
		"Use 'dramtally simulate'; 'dramtally calibrate' tests the node's counters."),
	[WHY_NO_WRITES] = BECAUSE("no_event",
		"A core's own events see what it reads from DRAM, and not what is written back.",
		"Count at the memory controllers, or use 'dramtally simulate'."),
	[WHY_UNSPLIT] = BECAUSE("no_event",
		"This processor's events do not tell reads from writes.",
		"Use their sum, or 'dramtally simulate'."),
	[WHY_NO_HBM] = BECAUSE("no_hbm",
		"No high-bandwidth memory was counted.",
		NOTHING_TO_FIX),
	[WHY_NO_DDR] = BECAUSE("no_ddr",
		"Only high-bandwidth memory was counted.",
		NOTHING_TO_FIX),
	[WHY_SOCKET_UNREAD] = BECAUSE("socket_unread",
		"No process left a reading of a socket's counters.",
		"Give the dumps of all the job's steps; if there are no more, run 'dramtally check' on the compute node."),
	[WHY_READER_GAP] = BECAUSE("reader_gap",
		"A socket went unread for some of the time, as when its reader ends early.",
		"Run the job again if the gap matters."),
	[WHY_SHARED] = BECAUSE("shared_socket",
		"Others used the socket too, and its memory controllers count everybody.",
		"Run on whole nodes, as with 'sbatch --exclusive'."),
	[WHY_UNBOUND] = BECAUSE("unbound_threads",
		"Threads moved between sockets, so their counts belong to none.",
		"Bind them, as with OMP_PROC_BIND=true and 'srun --cpu-bind=cores'."),
	[WHY_MISSING_RANKS] = BECAUSE("missing_ranks",
		"Some ranks left no record.",
		"Give the dumps of all nodes, and preload the library in every rank."),
	[WHY_NO_COMMON_NODE] = BECAUSE("no_common_node",
		"No node counted both FLOPs and bytes.",
		RUN_CHECK),
	[WHY_SIMULATED] = BECAUSE("simulated",
		"A simulated run has counts of bytes and FLOPs, but no true times.",
		"Run the same command under 'dramtally run' too, with the same output directory."),
	[WHY_NOT_SIMULATED] = BECAUSE("not_simulated",
		"No counter that gives this was sampled for each function.",
		"Add a run under 'dramtally simulate'."),
	[WHY_NOT_SAMPLED] = BECAUSE("not_sampled",
		"The native run has no profile of its functions.",
		"Repeat it under 'dramtally run', without --no-functions."),
	[WHY_OTHER_CODE] = BECAUSE("other_code",
		"Its library chose other code for the simulator's processor.",
		"Make it choose alike in both runs, as with OPENBLAS_CORETYPE=Haswell or MKL_ENABLE_INSTRUCTIONS=AVX2."),
	[WHY_STEP_NOT_SIMULATED] = BECAUSE("not_simulated",
		"Some of the job has no simulated run to match it.",
		"Simulate each of its steps, with as many ranks."),
	[WHY_NO_TIMELINE] = BECAUSE("simulated",
		"Simulated bytes have no timeline, and so no peak.",
		"Run the job on a node where 'dramtally check' can count bytes."),
	[WHY_NO_MPI] = BECAUSE("no_mpi",
		"The program does not use MPI.",
		NOTHING_TO_FIX),
	[WHY_NO_OPENMP] = BECAUSE("no_openmp",
		"No OpenMP region ran here.",
		NOTHING_TO_FIX),
	[WHY_MPI_UNRECORDED] = BECAUSE("mpi_unrecorded",
		"Some MPI calls went unrecorded, so their time cannot be told from work.",
		SEE_WARNING),
	[WHY_OPENMP_UNRECORDED] = BECAUSE("openmp_unrecorded",
		"Some OpenMP regions or waits went unrecorded, so waiting cannot be told from work.",
		SEE_WARNING),
	[WHY_NO_MEMORY_SIZE] = BECAUSE("not_reported",
		"The kernel did not tell the size of the process.",
		"Run the job with /proc mounted."),
	[WHY_NO_ENERGY] = BECAUSE("not_reported",
		"The energy counter did not move, as in a virtual machine, or for memory that the board does not meter.",
		"Use a node whose firmware reports it."),
	[WHY_SHORT_REGION] = BECAUSE("short_region",
		"Counters are not read around calls of an OpenMP region that are too short to be worth it.",
		"Mark a longer stretch with dramtally_begin() and dramtally_end(), or use 'dramtally simulate'."),
	[WHY_ROUGH] = BECAUSE("rough_estimate",
		"The estimate is rough: there were few bursts, or much of the time goes to very short calls.",
		"Run it for longer, or count exactly with 'dramtally simulate'."),
	[WHY_NOT_IN_REGIONS] = BECAUSE("not_estimated",
		"Bursts do not follow the edges of regions.",
		"Use 'dramtally run --estimate', or add a run under 'dramtally simulate'."),
	[WHY_NOT_AT_EDGES] = BECAUSE("not_a_reader",
		"Memory controllers are read only at the edges of a marked region, by the process that reads the socket.",
		"Mark the region with dramtally_begin() and dramtally_end() in every rank."),
	[WHY_OTHER_LEVEL] = BECAUSE("other_level",
		"A core's events belong to threads, and all others to sockets.",
		"See 'dramtally report --by thread' and '--by socket'."),
	[WHY_NOT_GLIMPSED] = BECAUSE("nothing_counted",
		"The events that tell this get only glimpses of the run, and saw too little in those.",
		"Measure a longer run."),
	[WHY_NO_LOCALITY] = BECAUSE("no_event",
		"Local and remote reads were not counted: the node has one NUMA node, its cores have no such events, or no counter was free.",
		"'dramtally check --verbose' lists the events. Turning off the NMI watchdog frees a counter."),
	[WHY_COUNTERS_NOT_SAMPLED] = BECAUSE("not_sampled",
		"The counters of some threads, or all, were not sampled.",
		"Run the job under 'dramtally run', and raise 'ulimit -l' if it was."),
};

static const struct figure faults[FAULT_COUNT] = {
	[FAULT_NEVER_RAN] = BECAUSE("counters_busy",
		"Events were opened but never ran, since something else held the counters.",
		"Stop the other profiler or monitor, or ask the administrator to; 'dramtally check' on the node tells more."),
	[FAULT_DESCRIPTOR_LIMIT] = BECAUSE("descriptor_limit",
		"The limit on open files left too few descriptors for all the counters.",
		"Raise it before the job starts: ulimit -n \"$(ulimit -Hn)\"."),
	[FAULT_OPEN_FAILED] = BECAUSE("open_failed",
		"The kernel refused the job events that it had allowed the probe.",
		RUN_CHECK),
	[FAULT_READ_FAILED] = BECAUSE("read_failed",
		"Reading a counter gave no count, as happens when its CPU goes offline.",
		RUN_CHECK),
	[FAULT_IMPOSSIBLE_RATE] = BECAUSE("impossible_rate",
		"A counter rose faster than the hardware can, so those intervals were left out.",
		"Run 'dramtally calibrate' on the node to test its counters."),
	[FAULT_SHORT_LIVED] = BECAUSE("short_lived_threads",
		"The program started very many short threads, which get no counters.",
		"Keep the threads in a pool, or use 'dramtally simulate'."),
	[FAULT_UNTRANSLATED] = BECAUSE("untranslated_code",
		"Some code ran natively, uncounted: it was generated at run time, or has instructions that the translator does not know.",
		"Turn off the program's just-in-time compiler, or try 'dramtally simulate --engine valgrind'."),
	[FAULT_NO_BURST] = BECAUSE("too_few_bursts",
		"The run was too short for an estimate.",
		"Run it for longer, or count exactly with 'dramtally simulate'."),
	[FAULT_HOLDER_LOST] = BECAUSE("reader_gap",
		"Another job held the socket's counters for all, and was killed or stopped.",
		"Run the job again if the gap matters; with --own-counters it depends on no other."),
	[FAULT_NO_RESCTRL_COUNT] = BECAUSE("resctrl_unavailable",
		"For some of the time resctrl had no count for the job's group, or began it anew.",
		"Ask the administrator whether the group can keep its counters; see mbm_assign_mode."),
};
/* clang-format on */

const struct figure *why(enum why which)
{
	return &reasons[which];
}

const struct figure *why_fault(enum fault fault)
{
	return fault == FAULT_NONE ? why(WHY_NOT_COUNTED) : &faults[fault];
}

static const char *text_or(const char *text, const char *otherwise)
{
	return text && *text ? text : otherwise;
}

struct figure why_not_planned(const struct plan_capability *capability)
{
	if (!text_or(capability->reason, NULL))
		return *why(WHY_NO_EVENT);
	return figure_missing(capability->reason, text_or(capability->cause, NULL),
			      text_or(capability->fix, RUN_CHECK));
}

struct figure origin_in_plan(const struct plan_capability *capability, const char *usual_source)
{
	struct figure origin = figure_measured(0, usual_source);

	if (capability->quality == QUALITY_UNAVAILABLE)
		return origin;
	if (capability->quality != QUALITY_SCALED)
		origin.quality = capability->quality;
	origin.bound = capability->bound;
	origin.source = text_or(capability->source, usual_source);
	origin.reason = text_or(capability->reason, NULL);
	origin.cause = text_or(capability->cause, NULL);
	origin.fix = text_or(capability->fix, NULL);
	return origin;
}
