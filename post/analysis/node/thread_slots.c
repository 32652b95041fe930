/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/node/thread_slots.h"

#include <math.h>

/* A thread may still be exiting for this long after its successor has started. */
#define LEAVING_SECONDS 0.02

struct thread_slot {
	double taken_seconds;
	double useful_seconds;
};

/* A thread's arrival or departure. */
struct move {
	double instant;
	size_t thread;
};

struct slot_assignment {
	struct model_rank *rank;
	struct thread_slot *slots;
	size_t count;
	size_t *slot_of; /* by thread */
};

static struct thread_detail *detail_of(const struct model_thread *thread)
{
	return (struct thread_detail *)thread->detail;
}

static bool needs_a_slot(const struct model_thread *thread)
{
	return thread->role != THREAD_OTHER || thread->detail->parallel_seconds > 0;
}

static bool is_pool(const struct model_thread *thread)
{
	return thread->threads > 1;
}

static int compare_moves(const void *left, const void *right)
{
	const struct move *a = left, *b = right;

	return ORDER(a->instant, b->instant) ?: ORDER(a->thread, b->thread);
}

/* Each thread that starts takes the slot that has been free the longest, or else a new one. */
static void assign_slots(struct slot_assignment *assignment, struct arena *scratch)
{
	const struct model_rank *rank = assignment->rank;
	struct move *arrivals = NEW(scratch, struct move, rank->thread_count);
	struct move *departures = NEW(scratch, struct move, rank->thread_count);
	size_t count = 0;

	for (size_t i = 0; i < rank->thread_count; i++) {
		const struct model_thread *thread = &rank->threads[i];
		double stay = thread->seconds - MIN(thread->seconds / 2, LEAVING_SECONDS);

		if (!needs_a_slot(thread) || is_pool(thread))
			continue;
		arrivals[count] = (struct move){ thread->detail->born, i };
		departures[count++] = (struct move){
			thread->role == THREAD_MAIN ? INFINITY : thread->detail->born + stay, i
		};
	}
	SORT(arrivals, count, compare_moves);
	SORT(departures, count, compare_moves);
	FOR_EACH(arrival, arrivals, count) {
		const struct model_thread *thread = &rank->threads[arrival->thread];
		size_t slot = departures->instant < arrival->instant
				      ? assignment->slot_of[departures++->thread]
				      : assignment->count++;

		assignment->slot_of[arrival->thread] = slot;
		assignment->slots[slot].taken_seconds += thread->seconds;
		assignment->slots[slot].useful_seconds += thread->useful_seconds;
	}
}

static double free_seconds(const struct slot_assignment *assignment, const struct thread_slot *slot)
{
	return MAX(assignment->rank->seconds - slot->taken_seconds, 0);
}

/*
 * The dump pools ended threads into one row, without their start times. Assume that they filled the
 * time in which the existing slots were free, and add slots only if that is too little. Returns the
 * useful time of each added slot.
 */
static double assign_pool(struct slot_assignment *assignment, const struct model_thread *pool)
{
	double window = assignment->rank->seconds, room = 0, added = 0;

	FOR_EACH(slot, assignment->slots, assignment->count)
		room += free_seconds(assignment, slot);
	if (window > 0 && pool->seconds > room)
		added = MIN(ceil((pool->seconds - room) / window), pool->threads);
	detail_of(pool)->slots = added;
	room += added * window;
	if (room <= 0)
		return 0;
	FOR_EACH(slot, assignment->slots, assignment->count)
		slot->useful_seconds +=
			pool->useful_seconds * free_seconds(assignment, slot) / room;
	return added > 0 ? pool->useful_seconds * window / room : 0;
}

static double share_of_slot(const struct thread_slot *slot, const struct model_thread *thread)
{
	return slot->taken_seconds > 0 ? thread->seconds / slot->taken_seconds : 1;
}

void thread_slots_assign(struct host_work *work, struct model_rank *rank)
{
	struct rank_detail *detail = rank_detail(rank);
	struct slot_assignment assignment = {
		.rank = rank,
		.slots = NEW(work->scratch, struct thread_slot, rank->thread_count),
		.slot_of = NEW(work->scratch, size_t, rank->thread_count),
	};
	double greatest = 0;

	assign_slots(&assignment, work->scratch);
	detail->slots = (double)assignment.count;
	for (size_t i = 0; i < rank->thread_count; i++) {
		const struct model_thread *thread = &rank->threads[i];

		if (!needs_a_slot(thread))
			continue;
		detail_of(thread)->has_slot = true;
		if (is_pool(thread)) {
			greatest = fmax(greatest, assign_pool(&assignment, thread));
			detail->slots += thread->detail->slots;
		} else {
			detail_of(thread)->slots =
				share_of_slot(&assignment.slots[assignment.slot_of[i]], thread);
		}
		detail->useful_seconds += thread->useful_seconds;
	}
	FOR_EACH(slot, assignment.slots, assignment.count)
		greatest = MAX(greatest, slot->useful_seconds);
	detail->greatest_useful_seconds = greatest;
}
