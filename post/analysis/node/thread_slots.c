/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/node/thread_slots.h"

#include <math.h>

/* A thread may still be on its way out, for this long, when its successor starts. */
#define LEAVING_SECONDS 0.02

struct seat {
	double taken_seconds;
	double useful_seconds;
};

/* A thread's arrival or departure. */
struct move {
	double instant;
	size_t thread;
};

struct seating {
	struct model_rank *rank;
	struct seat *seats;
	size_t count;
	size_t *seat_of; /* by thread */
};

static struct thread_detail *detail_of(const struct model_thread *thread)
{
	return (struct thread_detail *)thread->detail;
}

static bool takes_a_seat(const struct model_thread *thread)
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

/* Each thread that arrives takes the seat that has been free the longest, or else a new one. */
static void seat_threads(struct seating *seating, struct arena *scratch)
{
	const struct model_rank *rank = seating->rank;
	struct move *arrivals = NEW(scratch, struct move, rank->thread_count);
	struct move *departures = NEW(scratch, struct move, rank->thread_count);
	size_t count = 0;

	for (size_t i = 0; i < rank->thread_count; i++) {
		const struct model_thread *thread = &rank->threads[i];
		double stay = thread->seconds - MIN(thread->seconds / 2, LEAVING_SECONDS);

		if (!takes_a_seat(thread) || is_pool(thread))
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
		size_t seat = departures->instant < arrival->instant
				      ? seating->seat_of[departures++->thread]
				      : seating->count++;

		seating->seat_of[arrival->thread] = seat;
		seating->seats[seat].taken_seconds += thread->seconds;
		seating->seats[seat].useful_seconds += thread->useful_seconds;
	}
}

static double free_seconds(const struct seating *seating, const struct seat *seat)
{
	return MAX(seating->rank->seconds - seat->taken_seconds, 0);
}

/*
 * When the threads of a pool lived is not on record. They fill the time that the others leave, and
 * get more seats only if that is too little. Returns the useful time of each of those.
 */
static double seat_pool(struct seating *seating, const struct model_thread *pool)
{
	double window = seating->rank->seconds, room = 0, added = 0;

	FOR_EACH(seat, seating->seats, seating->count)
		room += free_seconds(seating, seat);
	if (window > 0 && pool->seconds > room)
		added = MIN(ceil((pool->seconds - room) / window), pool->threads);
	detail_of(pool)->seats = added;
	room += added * window;
	if (room <= 0)
		return 0;
	FOR_EACH(seat, seating->seats, seating->count)
		seat->useful_seconds += pool->useful_seconds * free_seconds(seating, seat) / room;
	return added > 0 ? pool->useful_seconds * window / room : 0;
}

static double part_of_seat(const struct seat *seat, const struct model_thread *thread)
{
	return seat->taken_seconds > 0 ? thread->seconds / seat->taken_seconds : 1;
}

void seats_assign(struct host_work *work, struct model_rank *rank)
{
	struct rank_detail *detail = rank_detail(rank);
	struct seating seating = {
		.rank = rank,
		.seats = NEW(work->scratch, struct seat, rank->thread_count),
		.seat_of = NEW(work->scratch, size_t, rank->thread_count),
	};
	double greatest = 0;

	seat_threads(&seating, work->scratch);
	detail->seats = (double)seating.count;
	for (size_t i = 0; i < rank->thread_count; i++) {
		const struct model_thread *thread = &rank->threads[i];

		if (!takes_a_seat(thread))
			continue;
		detail_of(thread)->is_seated = true;
		if (is_pool(thread)) {
			greatest = fmax(greatest, seat_pool(&seating, thread));
			detail->seats += thread->detail->seats;
		} else {
			detail_of(thread)->seats =
				part_of_seat(&seating.seats[seating.seat_of[i]], thread);
		}
		detail->useful_seconds += thread->useful_seconds;
	}
	FOR_EACH(seat, seating.seats, seating.count)
		greatest = MAX(greatest, seat->useful_seconds);
	detail->greatest_useful_seconds = greatest;
}
