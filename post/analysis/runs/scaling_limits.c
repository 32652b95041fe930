/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Why the largest run falls short of perfect scaling. Time is lost in two ways. Threads wait, which
 * one run shows, so its own findings say why. Or the work itself takes more CPU time than it did in
 * the base, which only the two runs together show.
 */
#include "post/analysis/findings/findings.h"
#include "post/analysis/findings/rule.h"
#include "post/analysis/runs/scaling.h"
#include "post/util/map.h"
#include "preload/common/base/text.h"

/* Of the largest run's time. Two runs of one program differ by some percent. */
#define LOSS_MIN 0.05
#define ROUTINES_MAX 10
/* Work that so few threads could have done in its time was done by one. */
#define ONE_WORKER 1.15
/* Work is repeated by every rank if it grows by this part of the growth in ranks. */
#define REPEATED_PART 0.75
#define NEAR_MEMORY_ROOF 0.5
/* Without a roof: a core that moves this much is streaming. */
#define STREAMING_BYTES_PER_SECOND 3e9

#define WAITS_FOR_OTHERS                                                              \
	(DOING(MPI) | DOING(FORK_JOIN) | DOING(BARRIER) | DOING(LOCK) | DOING(TASK) | \
	 DOING(SCHEDULE) | DOING(IDLE_WORKER) | DOING(NO_CPU))

/* One of the two runs. */
struct end {
	const struct scaled_run *run;
	const struct report *report;
	struct diagnosis diagnosis;
	struct routines routines; /* with their time at work */
};

struct search {
	struct scaling *scaling;
	struct end base, largest;
	struct diagnosis *diagnosis; /* the largest run's, which collects the findings */
};

static struct end end_of(const struct scaled_run *run, const struct report *report,
			 struct arena *arena)
{
	struct end end = { run,
			   report,
			   { report->model, report->model->profile, report->roofs, arena } };

	if (report->model->profile)
		end.routines = routines_doing(&end.diagnosis, ~WAITS_FOR_OTHERS);
	return end;
}

static const struct routine *routine_named(const struct end *end, const char *name)
{
	FOR_EACH(routine, end->routines.items, name ? end->routines.count : 0)
		if (text_equal(routine->place.function, name))
			return routine;
	return NULL;
}

static double work_of(const struct routine *routine)
{
	return routine ? spent_seconds(&routine->spent) : 0;
}

/* The others wait for the busiest rank, so its time counts. */
static double elapsed_in(const struct end *end, const struct routine *routine)
{
	return routine ? fmax(routine->share * end->run->seconds, routine->spent.busiest_seconds)
		       : 0;
}

static const char *cores_text(const struct search *search, const struct end *end)
{
	return SAY(search->diagnosis, "%s", quantity_of(end->run->cores, "core").text);
}

static const char *trend_of(const struct search *search, const char *function)
{
	const struct routine *now = routine_named(&search->largest, function);

	if (!now || !search->base.routines.count)
		return "";
	return SAY(search->diagnosis, "It takes %s on %s, and %s on %s. ",
		   quantity(elapsed_in(&search->base, routine_named(&search->base, function)),
			    UNIT_SECONDS)
			   .text,
		   cores_text(search, &search->base),
		   quantity(elapsed_in(&search->largest, now), UNIT_SECONDS).text,
		   cores_text(search, &search->largest));
}

static void add(struct search *search, enum finding_kind kind, struct place place,
		double lost_share, const char *evidence, const char *advice)
{
	search->diagnosis->kind = kind;
	finding_add(search->diagnosis, place, lost_share, 1,
		    SAY(search->diagnosis, "%s%s", trend_of(search, place.function), evidence),
		    advice);
}

static bool is_a_wait(enum finding_kind kind)
{
	return kind == FINDING_SERIAL_SECTION || kind == FINDING_THREAD_IMBALANCE ||
	       kind == FINDING_LOCK_CONTENTION || kind == FINDING_FINE_GRAINED_REGIONS ||
	       kind == FINDING_RANK_IMBALANCE || kind == FINDING_SMALL_MESSAGES;
}

static bool is_left_to_one_rank(const struct search *search, const struct finding *finding)
{
	const struct routine *routine = routine_named(&search->largest, finding->place.function);

	return finding->kind == FINDING_RANK_IMBALANCE && routine &&
	       routine->spent.main_seconds <= ONE_WORKER * routine->spent.busiest_seconds;
}

static void find_waits(struct search *search)
{
	const struct findings *findings = &search->largest.report->findings;

	FOR_EACH(finding, findings->items, findings->count) {
		if (!is_a_wait(finding->kind) || finding->gain < LOSS_MIN)
			continue;
		if (is_left_to_one_rank(search, finding))
			add(search, FINDING_SERIAL_SECTION, finding->place, finding->gain,
			    "One rank does all of it, while the others wait in MPI.",
			    "Share this work out among the ranks, or do it less often.");
		else
			add(search, finding->kind, finding->place, finding->gain, finding->evidence,
			    finding->advice);
		search->diagnosis->found.items[search->diagnosis->found.count - 1].seconds =
			finding->seconds;
	}
}

/* Its other waits then say nothing, nor do the times of its routines. */
static void add_lack_of_cpus(struct search *search)
{
	const struct model *model = search->largest.report->model;

	add(search, FINDING_OVERSUBSCRIBED, NOWHERE, 1 - search->largest.run->efficiency,
	    SAY(search->diagnosis,
		"The %s of the largest run wait for CPUs, so it shows nothing of the program.",
		quantity_of(search->largest.run->cores, "thread").text),
	    SAY(search->diagnosis, "Give each thread a core to itself, or leave out job %s.",
		model->job.id));
}

static double communication_seconds(const struct end *end)
{
	return (1 - job_value(&end->diagnosis, METRIC_RANK_COMMUNICATION_EFFICIENCY)) *
	       end->run->seconds;
}

static void find_communication(struct search *search)
{
	const struct model *model = search->largest.report->model;
	const struct model_call *call =
		model->call_site_count ? &model->call_sites->call : model->calls;
	double seconds = communication_seconds(&search->largest);
	double share = seconds / search->largest.run->seconds;

	FOR_EACH(finding, search->diagnosis->found.items, search->diagnosis->found.count)
		share -= finding->kind == FINDING_SMALL_MESSAGES ? finding->gain : 0;
	if (!(share >= LOSS_MIN) || !model->call_count)
		return;
	search->diagnosis->kind = FINDING_COMMUNICATION;
	finding_add(
		search->diagnosis, model->call_site_count ? model->call_sites->place : NOWHERE,
		share, 1,
		SAY(search->diagnosis,
		    "Even the busiest rank spends %s in MPI on %s, against %s on %s. The costliest call is %s.",
		    quantity(seconds, UNIT_SECONDS).text, cores_text(search, &search->largest),
		    quantity(fmax(communication_seconds(&search->base), 0), UNIT_SECONDS).text,
		    cores_text(search, &search->base), call->name),
		call->collective
			? "Make the collective call less often, or overlap its non-blocking form with work. Fewer ranks with more threads also help."
			: "Overlap the messages with work, or give each rank a part with less surface. Fewer ranks with more threads also help.");
}

/* The size of the data that a routine streams through in one rank; 0 if most of its time is
 * elsewhere. */
static double streamed_bytes(const struct end *end, const struct routine *routine)
{
	const struct model_profile *profile = end->diagnosis.profile;
	double bytes = 0, seconds = 0;

	FOR_EACH(item, profile->loops, routine ? profile->loop_count : 0) {
		const struct model_loop *loop = *item;

		if (!text_equal(loop->place.function, routine->place.function) ||
		    loop->facts.footprint_bytes < LARGE_DATA_BYTES)
			continue;
		seconds += spent_seconds(&loop->spent);
		bytes = fmax(bytes, loop->facts.footprint_bytes);
	}
	return seconds >= work_of(routine) / 2 ? bytes : 0;
}

static double cores_of_a_node(const struct end *end)
{
	return end->run->cores / MAX(end->report->model->job.nodes, 1);
}

/* As if all threads were in the function; the job's where that is not known. */
static double bandwidth_in(const struct end *end, const char *name)
{
	const struct model *model = end->report->model;
	const struct figure *rate = &model->metrics.of[METRIC_DRAM_BYTES_PER_SECOND];

	FOR_EACH(function, model->functions, name ? model->function_count : 0)
		if (text_equal(function->name, name) &&
		    figure_known(&function->metrics.of[METRIC_DRAM_BYTES_PER_SECOND]))
			rate = &function->metrics.of[METRIC_DRAM_BYTES_PER_SECOND];
	return figure_is_vague(rate) ? NAN : figure_value(rate);
}

/* Why the memory is taken to be saturated, or NULL. The routine is NULL for the whole job. */
static const char *sign_of_saturation(const struct search *search, const struct routine *routine)
{
	const struct end *largest = &search->largest;
	const char *name = routine ? routine->place.function : NULL;
	double rate = bandwidth_in(largest, name), base_rate = bandwidth_in(&search->base, name);
	double share = rate / figure_value(&largest->report->roofs->job.of[ROOF_BANDWIDTH]);
	double bytes = routine ? streamed_bytes(largest, routine) : 0;

	if (cores_of_a_node(largest) <= cores_of_a_node(&search->base))
		return NULL;
	if (share >= NEAR_MEMORY_ROOF)
		return SAY(search->diagnosis, "at %s it is at %s of the memory roof",
			   quantity(rate, UNIT_BYTES_PER_SECOND).text,
			   percent_text(search->diagnosis, share));
	if (isnan(share) && base_rate >= STREAMING_BYTES_PER_SECOND * search->base.run->cores &&
	    rate / largest->run->cores < base_rate / search->base.run->cores)
		return SAY(
			search->diagnosis, "a core's bandwidth falls from %s to %s",
			quantity(base_rate / search->base.run->cores, UNIT_BYTES_PER_SECOND).text,
			quantity(rate / largest->run->cores, UNIT_BYTES_PER_SECOND).text);
	if (bytes > 0)
		return SAY(search->diagnosis, "its loops stream through %s in each rank",
			   quantity(bytes, UNIT_BYTES).text);
	return NULL;
}

/* Every rank takes as long as one did, and has as much data. */
static bool is_repeated(const struct search *search, const struct routine *routine, double growth)
{
	const struct routine *before =
		routine ? routine_named(&search->base, routine->place.function) : NULL;
	double ranks = (double)search->largest.report->model->job.ranks /
		       MAX(search->base.report->model->job.ranks, 1);

	if (!before || ranks <= 1 || growth - 1 < REPEATED_PART * (ranks - 1))
		return false;
	return search->scaling->is_weak ||
	       streamed_bytes(&search->largest, routine) >=
		       REPEATED_PART * streamed_bytes(&search->base, before);
}

/* These make the work itself slower as more threads share what they use. */
static const struct finding *contention_in(const struct search *search, const char *function)
{
	const struct findings *findings = &search->largest.report->findings;

	FOR_EACH(finding, findings->items, function ? findings->count : 0)
		if (text_equal(finding->place.function ?: "", function) &&
		    (finding->kind == FINDING_FALSE_SHARING || finding->kind == FINDING_IO_BOUND ||
		     finding->kind == FINDING_ALLOCATION ||
		     finding->kind == FINDING_LOCK_CONTENTION))
			return finding;
	return NULL;
}

/* The CPU time of all threads has grown by this factor, which loses this share of the time. */
static void explain_growth(struct search *search, const struct routine *routine, double growth,
			   double lost_share)
{
	struct place place = routine ? routine->place : NOWHERE;
	const struct finding *contention = contention_in(search, place.function);
	const char *saturation = sign_of_saturation(search, routine);
	const char *grown = isfinite(growth) ? SAY(search->diagnosis,
						   "The same work takes %s times the CPU time",
						   quantity(growth, UNIT_RATIO).text)
					     : "The smallest run has no such work";
	bool repeated = is_repeated(search, routine, growth);

	if (contention && contention->kind == FINDING_LOCK_CONTENTION)
		return;
	if (contention)
		add(search, contention->kind, contention->place, lost_share, contention->evidence,
		    contention->advice);
	else if (saturation && (!repeated || !streamed_bytes(&search->largest, routine)))
		add(search, FINDING_MEMORY_BOUND, place, lost_share,
		    SAY(search->diagnosis, "%s as more cores share a node's memory: %s.", grown,
			saturation),
		    "More cores of a node add little. Spread the ranks over more nodes, or move fewer bytes: fuse loops, block for the cache, or use smaller types.");
	else if (repeated)
		add(search, FINDING_SERIAL_SECTION, place, lost_share,
		    SAY(search->diagnosis, "%s, as if every rank did all of it.", grown),
		    "Give each rank its own part of this work, or do it less often.");
	else
		add(search, FINDING_WORK_INFLATION, place, lost_share,
		    SAY(search->diagnosis, "%s.", grown),
		    "Halos or repeated work may grow, or cores may share caches, memory or a clock. Runs with --estimate tell which: the first adds FLOPs.");
}

static void find_growth(struct search *search)
{
	const struct scaled_run *run = search->largest.run;
	double due = search->scaling->is_weak ? run->cores / search->base.run->cores : 1;
	double lost_share = job_value(search->diagnosis, METRIC_PARALLEL_EFFICIENCY) *
			    (1 - run->computation_scalability);

	if (!search->base.routines.count || !search->largest.routines.count) {
		if (lost_share >= LOSS_MIN)
			explain_growth(search, NULL, 1 / run->computation_scalability, lost_share);
		return;
	}
	/* If the whole has not grown, time has only moved from one routine to another. */
	FOR_EACH(routine, search->largest.routines.items,
		 lost_share < LOSS_MIN / 2 ? 0 : search->largest.routines.count) {
		double before =
			due * work_of(routine_named(&search->base, routine->place.function));
		double share = (work_of(routine) - before) / run->cores / run->seconds;

		if (share >= LOSS_MIN)
			explain_growth(search, routine, work_of(routine) / before, share);
	}
}

static int by_falling_loss(const void *left, const void *right)
{
	const struct scaled_routine *a = left, *b = right;

	return ORDER(b->lost_share, a->lost_share) ?: strcmp(a->place.function, b->place.function);
}

static void list_routines(struct search *search)
{
	struct scaling *scaling = search->scaling;
	const struct end *largest = &search->largest;

	FOR_EACH(routine, largest->routines.items,
		 search->base.routines.count ? MIN(largest->routines.count, 10 * ROUTINES_MAX)
					     : 0) {
		double before = elapsed_in(&search->base,
					   routine_named(&search->base, routine->place.function));
		double ideal = scaling_ideal_seconds(scaling, largest->run, before);
		double seconds = elapsed_in(largest, routine);

		if (seconds >= LOSS_MIN / 5 * largest->run->seconds)
			*APPEND(search->diagnosis->arena, scaling->routines,
				scaling->routine_count) = (struct scaled_routine){
				routine->place, before, seconds,
				ideal / seconds * largest->run->cores / search->base.run->cores,
				(seconds - ideal) / largest->run->seconds
			};
	}
	SORT(scaling->routines, scaling->routine_count, by_falling_loss);
	scaling->routine_count = MIN(scaling->routine_count, ROUTINES_MAX);
}

static int by_falling_gain(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return ORDER(b->gain, a->gain) ?: strcmp(a->evidence, b->evidence);
}

void scaling_diagnose(struct scaling *scaling, const struct report *base,
		      const struct report *largest, struct arena *arena)
{
	struct search search = { scaling, end_of(scaling->base, base, arena),
				 end_of(scaling->largest, largest, arena) };

	search.diagnosis = &search.largest.diagnosis;
	if (scaling->base == scaling->largest)
		return;
	if (job_lacks_cpus(largest->model)) {
		add_lack_of_cpus(&search);
	} else {
		list_routines(&search);
		find_waits(&search);
		find_communication(&search);
		find_growth(&search);
	}
	scaling->findings = search.diagnosis->found;
	SORT(scaling->findings.items, scaling->findings.count, by_falling_gain);
}
