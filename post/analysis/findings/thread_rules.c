/* SPDX-License-Identifier: BSD-3-Clause */
/* Threads that wait for each other, or for a CPU. */
#include <math.h>

#include "post/analysis/findings/rule.h"
#include "post/util/map.h"
#include "preload/common/base/text.h"

/* A fork and a join take a few microseconds, and so matter to a region that is shorter than this.
 */
#define BRIEF_REGION_SECONDS 50e-6

static double threads_of_rank(const struct model *model)
{
	return model->job.thread_slots / MAX(model->job.ranks, 1);
}

static bool is_work(const struct model_stack *stack, const void *unused)
{
	return !activity_is_waiting(stack->activity) || stack->activity == ACTIVITY_PAGE_FAULT;
}

static bool is_work_outside_regions(const struct model_stack *stack, const void *unused)
{
	return is_work(stack, NULL) && !stack->is_in_region && stack->spent.main_seconds > 0;
}

/* A stack may be cut short before it shows its region. Then the workers were there as long. */
static bool is_left_to_main_thread(const struct routine *routine, struct routines all)
{
	FOR_EACH(same, all.items, all.count)
		if (text_equal(same->place.function, routine->place.function))
			return same->spent.other_seconds <
			       same->spent.main_seconds - routine->spent.main_seconds / 2;
	return false;
}

static void add_serial(struct diagnosis *diagnosis, struct place place, double share,
		       double threads)
{
	finding_add(
		diagnosis, place, share, 1 - 1 / threads,
		SAY(diagnosis, "For %s of the time one thread works%s, while %.0f could.",
		    percent_text(diagnosis, share), place.function ? " here" : "", threads),
		place.function
			? SAY(diagnosis,
			      "Put %s before its outer loop; or run with more ranks and fewer threads.",
			      directive(diagnosis, &place,
					is_fortran(&place) ? "parallel do" : "parallel for"))
			: "Parallelise more of the code, or run with more ranks and fewer threads. 'dramtally run' shows where.");
}

void find_serial_section(struct diagnosis *diagnosis)
{
	double serial = job_value(diagnosis, METRIC_OPENMP_SERIAL_SHARE);
	double threads = threads_of_rank(diagnosis->model);
	struct routines working, outside;

	if (isnan(serial) || threads < 1.5)
		return;
	if (!diagnosis->profile) {
		add_serial(diagnosis, NOWHERE, serial, threads);
		return;
	}
	working = routines_where(diagnosis, is_work, NULL);
	outside = routines_where(diagnosis, is_work_outside_regions, NULL);
	FOR_EACH(routine, outside.items, outside.count)
		if (is_left_to_main_thread(routine, working))
			add_serial(diagnosis, routine->place, routine->share, threads);
}

static bool is_team(const struct model_region *region)
{
	return region->kind == REGION_OPENMP && region->team_size > 1 && region->count > 0;
}

static double calls_of_rank(const struct model_region *region)
{
	return (double)region->count / MAX(region->ranks, 1);
}

static bool is_brief(const struct model_region *region)
{
	return region->seconds < BRIEF_REGION_SECONDS * calls_of_rank(region);
}

static struct place place_of_region(const struct model_region *region)
{
	return (struct place){ region->function, region->file, "", region->line };
}

/* The locks in a region let one thread get ahead, which is none of the schedule's doing. */
static double share_in_locks(const struct diagnosis *diagnosis, const struct model_region *region)
{
	struct routines locking =
		diagnosis->profile ? routines_doing(diagnosis, DOING(LOCK)) : (struct routines){};

	FOR_EACH(routine, locking.items, locking.count)
		if (text_equal(routine->place.function, region->function))
			return routine->share;
	return 0;
}

void find_thread_imbalance(struct diagnosis *diagnosis)
{
	const struct model *model = diagnosis->model;

	if (!model_has(model, METRIC_OPENMP_IMBALANCE))
		return;
	FOR_EACH(region, model->regions, MIN(model->region_count, 50)) {
		double share = region->seconds / model->job.elapsed_seconds;
		double lost = region->longest_work_seconds - region->mean_work_seconds;

		if (!is_team(region) || is_brief(region) || lost <= 0 ||
		    share_in_locks(diagnosis, region) > share / 2)
			continue;
		finding_add(
			diagnosis, place_of_region(region), share, fmin(lost / region->seconds, 1),
			SAY(diagnosis,
			    "In this parallel region the mean thread has %s of the work of the busiest, and then waits for it.",
			    percent_text(diagnosis,
					 region->mean_work_seconds / region->longest_work_seconds)),
			"Hand out its iterations in small chunks, with schedule(dynamic, 16) or, if their cost rises evenly, schedule(static, 16).");
	}
}

/* Few threads can be in a lock's queue without waiting, so nearly all of its time could go. */
void find_lock_contention(struct diagnosis *diagnosis)
{
	struct routines routines = routines_doing(diagnosis, DOING(LOCK));

	if (diagnosis->profile->threads < 1.5 &&
	    diagnosis->model->job.threads <= diagnosis->model->job.ranks)
		return;
	FOR_EACH(routine, routines.items, routines.count)
		finding_add(
			diagnosis, routine->place, routine->share, 1,
			SAY(diagnosis,
			    "Its threads spend %s of the time at a lock, above all in %s.",
			    percent_text(diagnosis, routine->share),
			    routine->callee ?: "the runtime"),
			"Let each thread gather its own result, as a reduction clause does, and take the lock once at the end.");
	FOR_EACH(item, diagnosis->profile->loops, diagnosis->profile->loop_count) {
		const struct model_loop *loop = *item;

		if (loop->facts.stalls[STALL_ATOMIC] > 0 && !loop->facts.stalls[STALL_SHARED_LINE])
			finding_add(
				diagnosis, loop->place, loop_share(diagnosis, loop),
				0.95 * loop->facts.stalls[STALL_ATOMIC],
				SAY(diagnosis, "The %s spends %s of its time on atomic updates.",
				    loop_name(diagnosis, loop),
				    percent_text(diagnosis, loop->facts.stalls[STALL_ATOMIC])),
				"Let each thread update a copy of its own, as a reduction clause does, and add the copies up at the end.");
	}
}

/*
 * The share of the time that goes on the forks and joins of brief regions. A brief region's own
 * clock misses its fork, and takes cache misses for work. So samples are used where there are any,
 * less what the main thread waits in long regions.
 */
static double overhead_of_brief_regions(const struct diagnosis *diagnosis)
{
	const struct model *model = diagnosis->model;
	double clocked = 0, of_long_ones = 0, sampled = 0;

	FOR_EACH(region, model->regions, model->region_count) {
		if (is_team(region))
			*(is_brief(region) ? &clocked : &of_long_ones) +=
				fmax(region->seconds - region->mean_work_seconds, 0) /
				model->job.elapsed_seconds;
	}
	if (diagnosis->profile)
		sampled =
			spent_doing(diagnosis, DOING(FORK_JOIN) | DOING(BARRIER) | DOING(SCHEDULE))
				.main_seconds /
			diagnosis->profile->window_seconds;
	return fmax(clocked, sampled - of_long_ones);
}

static void find_brief_regions(struct diagnosis *diagnosis)
{
	const struct model *model = diagnosis->model;
	double overhead = overhead_of_brief_regions(diagnosis), calls = 0;

	FOR_EACH(region, model->regions, model->region_count)
		calls += is_team(region) && is_brief(region) ? calls_of_rank(region) : 0;
	FOR_EACH(region, model->regions, model->region_count)
		if (is_team(region) && is_brief(region))
			finding_add(
				diagnosis, place_of_region(region),
				overhead * calls_of_rank(region) / calls, 1,
				SAY(diagnosis,
				    "This parallel region is started %s, for %s each time, so that forks and joins take most of that.",
				    quantity_of(calls_of_rank(region), "time").text,
				    quantity(region->seconds / calls_of_rank(region), UNIT_SECONDS)
					    .text),
				"Move the parallel directive out to the loop around it; or keep small cases serial with an if clause.");
}

/* Waits that the slowest thread has too are no imbalance of the region as a whole. */
static void find_many_barriers(struct diagnosis *diagnosis)
{
	const struct model *model = diagnosis->model;
	struct routines routines = routines_doing(diagnosis, DOING(BARRIER));
	double unexplained = 0;

	FOR_EACH(region, model->regions, model->region_count)
		if (is_team(region) && !is_brief(region))
			unexplained += (region->seconds - region->longest_work_seconds) /
				       model->job.elapsed_seconds;
	FOR_EACH(routine, routines.items, routines.count) {
		double share = fmin(routine->share, unexplained);

		unexplained -= share;
		if (share > 0)
			finding_add(
				diagnosis, routine->place, share, 0.8,
				SAY(diagnosis,
				    "Even the busiest thread waits at the barriers here, for %s of the time.",
				    percent_text(diagnosis, share)),
				"Do more between barriers: share out an outer loop, or add nowait where the next loop does not need this one's results.");
	}
}

void find_fine_grained_regions(struct diagnosis *diagnosis)
{
	struct routines routines;

	if (!model_has(diagnosis->model, METRIC_OPENMP_IMBALANCE))
		return;
	find_brief_regions(diagnosis);
	if (!diagnosis->profile)
		return;
	find_many_barriers(diagnosis);
	routines = routines_doing(diagnosis, DOING(SCHEDULE) | DOING(TASK));
	FOR_EACH(routine, routines.items, routines.count)
		if (!strstr(routine->callee ?: "", "wait") &&
		    !strstr(routine->callee ?: "", "taskgroup"))
			finding_add(
				diagnosis, routine->place, routine->share, 0.95,
				SAY(diagnosis,
				    "Handing out its work, above all in %s, takes %s of the time.",
				    routine->callee ?: "the runtime",
				    percent_text(diagnosis, routine->share)),
				routine->example->activity == ACTIVITY_TASK
					? "Make fewer and larger tasks, as with a cut-off or a grainsize clause."
					: "Give the schedule a larger chunk, or use schedule(static).");
}

/* With no core to spare, fewer threads do the same work, and save only what is burnt on waiting. */
void find_oversubscribed(struct diagnosis *diagnosis)
{
	const unsigned int spinning =
		DOING(MPI) | DOING(FORK_JOIN) | DOING(BARRIER) | DOING(LOCK) | DOING(IDLE_WORKER);
	const struct model_profile *profile = diagnosis->profile;
	const struct model_node *node = most_crowded_node(diagnosis->model);
	struct spent queued = profile ? spent_doing(diagnosis, DOING(NO_CPU)) : (struct spent){};
	double share = profile ? profile_elapsed_share(profile, &queued)
		       : node  ? 1 - node->crowding.cores / node->crowding.threads
			       : 0;
	const char *waiting = profile ? SAY(diagnosis, "Threads wait for a CPU for %s of the time",
					    percent_text(diagnosis, share))
				      : "Threads lack CPUs";
	struct routines working =
		profile ? routines_where(diagnosis, is_work, NULL) : (struct routines){};
	struct place place = working.count ? working.items->place : NOWHERE;
	double burnt =
		profile ? spent_doing(diagnosis, spinning).samples / fmax(profile->all.samples, 1)
			: 0;

	if (!node) {
		if (share >= 0.1)
			finding_add(
				diagnosis, place, share, 1,
				SAY(diagnosis, "%s, as other programs use the same cores.",
				    waiting),
				"Run it on cores of its own, as with 'sbatch --exclusive', and look for stray processes on the node.");
		return;
	}
	finding_add(
		diagnosis, place, node->crowding.others_were_idle ? share : fmax(share, burnt),
		node->crowding.others_were_idle ? 1 : fmax(burnt / fmax(share, burnt), 0.1),
		SAY(diagnosis, "%s: on %s, %s share %s%s.", waiting, node->host,
		    quantity_of(node->crowding.threads, "thread").text,
		    quantity_of(node->crowding.cores, "core").text,
		    node->crowding.others_were_idle ? " while others are idle" : ""),
		node->crowding.others_were_idle
			? "Give each rank a core for each of its threads: 'srun --cpus-per-task=N', or 'mpirun --map-by slot:PE=N' or '--bind-to none'."
			: "Start no more threads than there are cores: fewer ranks, or a lower OMP_NUM_THREADS.");
}
