/* SPDX-License-Identifier: BSD-3-Clause */
/* Time that a routine leaves to the C library and the kernel. */
#include <math.h>
#include <string.h>

#include "post/analysis/findings/rule.h"

#define PAGE_BYTES 4096
/* Memory is being mapped again and again if faults have brought in this many times its peak. */
#define REFAULTED 3
/* Reads and writes keep a CPU for no longer than this, and move at least so much meanwhile. */
#define IO_CALL_SECONDS 5e-6
#define IO_BYTES_PER_SECOND 5e8
/* Page faults bring in at least this much. */
#define FAULTED_BYTES_PER_SECOND 1e9
/* Each of many quick calls also costs its caller: spills, the PLT, and a loop that stays scalar. */
#define WITH_CALLERS_PART 1.15
#define SMALL_IO_BYTES 2048

static bool is_copying(const struct model_stack *stack, const void *unused)
{
	const struct model_loop *loop = stack->loop;

	return stack->activity == ACTIVITY_COPY ||
	       (loop && loop_is_plain(loop) && loop->facts.only_copies &&
		!loop->facts.stalls[STALL_STRIDED] && !loop->facts.stalls[STALL_INDIRECT]);
}

void find_needless_copies(struct diagnosis *diagnosis)
{
	struct routines copying = routines_where(diagnosis, is_copying, NULL);
	struct routines clearing = routines_doing(diagnosis, DOING(CLEAR));

	FOR_EACH(routine, copying.items, copying.count)
		finding_add(
			diagnosis, routine->place, routine->share, 0.95,
			SAY(diagnosis, "Copying here, in %s, takes %s of the time.",
			    routine->callee ?: "a loop that does nothing else",
			    percent_text(diagnosis, routine->share)),
			is_fortran(&routine->place)
				? "Pass contiguous sections, so that no temporary is made (-Warray-temporaries shows them), and swap arrays with pointers or move_alloc."
				: "Pass and return large objects by reference or pointer, and swap buffers instead of copying one to the other.");
	FOR_EACH(routine, clearing.items, clearing.count)
		finding_add(
			diagnosis, routine->place, routine->share, 0.5,
			SAY(diagnosis, "Clearing memory here takes %s of the time.",
			    percent_text(diagnosis, routine->share)),
			"Clear only what was used, or let the first store take the place of the zero.");
}

/* Faults are the price of allocating if the same amount of memory comes and goes many times. */
static bool is_refaulting(const struct diagnosis *diagnosis)
{
	double peak = figure_value(&diagnosis->model->metrics.of[METRIC_PEAK_MEMORY_BYTES]);
	struct spent faults = spent_doing(diagnosis, DOING(PAGE_FAULT));

	/* Huge pages make few faults, but take their time. */
	return (double)diagnosis->profile->usage.page_faults * PAGE_BYTES > REFAULTED * peak ||
	       spent_seconds(&faults) * FAULTED_BYTES_PER_SECOND > REFAULTED * peak;
}

/* The faults fall wherever the memory is first used, and go to the routine that frees most. */
void find_allocation(struct diagnosis *diagnosis)
{
	struct routines routines = routines_doing(diagnosis, DOING(ALLOCATION));
	struct routines faulting = routines_doing(diagnosis, DOING(PAGE_FAULT));
	struct spent faults = spent_doing(diagnosis, DOING(PAGE_FAULT));
	double share = profile_elapsed_share(diagnosis->profile, &faults);
	bool maps_anew = is_refaulting(diagnosis);

	FOR_EACH(routine, routines.items, routines.count)
		finding_add(
			diagnosis, routine->place, routine->share,
			maps_anew ? 1 : WITH_CALLERS_PART,
			SAY(diagnosis,
			    "Allocating and freeing here, above all in %s, takes %s of the time.",
			    routine->callee ?: "the allocator",
			    percent_text(diagnosis, routine->share)),
			"Allocate once, before the loop, and use the buffer again; give a growing array its full size at the start.");
	if (faulting.count && maps_anew)
		finding_add(
			diagnosis, (routines.count ? routines : faulting).items->place, share, 0.95,
			SAY(diagnosis,
			    "Memory is given back and mapped anew again and again: %s take %s of the time.",
			    quantity_of((double)diagnosis->profile->usage.page_faults, "page fault")
				    .text,
			    percent_text(diagnosis, share)),
			"Keep large work arrays from one call to the next. Without a change of code, set MALLOC_TRIM_THRESHOLD_ and MALLOC_MMAP_THRESHOLD_ to 4000000000.");
}

/* Where the kernel withholds its samples, its time is the I/O's if there are calls enough for it.
 */
static double unplaced_io_share(const struct diagnosis *diagnosis)
{
	const struct model_profile *profile = diagnosis->profile;
	double most = IO_CALL_SECONDS * (double)profile->usage.io_calls +
		      (double)profile->usage.io_bytes / IO_BYTES_PER_SECOND;
	struct spent unplaced = {};

	FOR_EACH(stack, profile->stacks, profile->stack_count)
		if (!stack->frame && stack->activity == ACTIVITY_KERNEL)
			unplaced.main_seconds += stack->spent.main_seconds;
	unplaced.main_seconds = fmin(unplaced.main_seconds, most);
	return profile_elapsed_share(profile, &unplaced);
}

static const char *advice_on_io(const struct routine *routine, bool is_small)
{
	const char *callee = routine->callee ?: "";

	if (strstr(callee, "flush") || strstr(callee, "sync") || strstr(callee, "endl"))
		return "Do not flush after each record: leave that to the buffer, and end lines with '\\n' rather than std::endl.";
	if (strstr(callee, "open") || strstr(callee, "close"))
		return "Open the file once, and keep it open.";
	if (is_small)
		return "Gather the records in a buffer, and read or write it in pieces of a megabyte or so.";
	return "Write or read less often, whole arrays at a time, and in binary form rather than as text.";
}

void find_io_bound(struct diagnosis *diagnosis)
{
	const struct dump_usage *usage = &diagnosis->profile->usage;
	struct routines routines = routines_doing(diagnosis, DOING(IO));
	double mean_bytes = (double)usage->io_bytes / fmax((double)usage->io_calls, 1);

	FOR_EACH(routine, routines.items, routines.count) {
		double share = routine->share +
			       (routine == routines.items ? unplaced_io_share(diagnosis) : 0);

		finding_add(
			diagnosis, routine->place, share, 0.9,
			SAY(diagnosis,
			    "Its input and output, above all in %s, takes %s of the time. The job made %s to read or write, of %s on average.",
			    routine->callee ?: "the kernel", percent_text(diagnosis, share),
			    quantity_of((double)usage->io_calls, "system call").text,
			    quantity(mean_bytes, UNIT_BYTES).text),
			advice_on_io(routine,
				     usage->io_calls > 1000 && mean_bytes < SMALL_IO_BYTES));
	}
}
