/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Counting each byte once, when several processes have read the same domain.
 *
 * Normally one elected process per job reads a domain, and its read period ends when a successor's
 * begins. The merge cannot rely on that. Processes in different network namespaces elect apart, and
 * one that can reach no leader reads alone. So read periods can overlap in any way, and each reader
 * has seen all of the domain's traffic during its own.
 *
 * The readers do not know of each other, and any of them may have been killed. A read period then
 * ends at its last stored totals, and some of its timeline frames (here: slices) may be lost. All
 * that is assumed is that the readers of one host share a monotonic clock.
 *
 * For each domain, the read periods are sorted by their start. Each is then in one of three states,
 * compared with the last one that was kept:
 *
 * - Covered: the two differ only by slivers, or it lies within the other. The covered one is
 *   dropped.
 * - Apart: it counts in full. Any time between the two was not read, and lowers the coverage.
 * - Overlapping: the two are spliced, and what both have counted is taken off the later.
 *
 * In the last case, a count is known only at the instants when it was read, so nothing is
 * interpolated. The two are spliced where a read of the earlier is followed most closely by a read
 * of the later. Say A reads at 0, 4 and 8 s, and B at 3, 5, 9 and 12 s. The result is A's count
 * from 0 to 4 s plus B's from 5 to 12 s, and one second is reported as unread. A byte can be lost
 * that way, but never counted twice.
 */

#include "post/dumps/read_periods.h"

#include <math.h>

/* The instants in a frame are truncated to microseconds. */
#define ROUNDING_SECONDS 1.5e-6

/* A domain's read periods, before their overlaps are resolved. */
struct claims {
	const struct plan_domain *domain;
	struct reading *items;
	size_t count;
	enum fault fault;
};

static struct claims *claims_on(struct map *map, const struct plan_domain *domain,
				struct arena *arena)
{
	struct claims *claims =
		MAP_GET(map, (uint64_t)domain->socket << 32 | domain->cpu, struct claims, arena);

	if (!claims->domain)
		claims->domain = domain;
	return claims;
}

/*
 * Gives the reading its timeline frames: those whose middle lies within it. Frames and read periods
 * are both sorted by domain and time, so one pass serves all of a record's.
 */
static void find_slices(struct reading *reading, size_t *next_frame, struct arena *arena)
{
	const struct record *record = reading->record;
	uint32_t domain = reading->read_period->domain;

	for (; *next_frame < record->traffic_count; ++*next_frame) {
		const struct dump_traffic *traffic = &record->traffic[*next_frame];
		struct span span = record_traffic_span(record, traffic);
		double middle = (span.begin + span.end) / 2;
		double bytes = (double)traffic->read_bytes + (double)traffic->write_bytes +
			       (double)traffic->unsplit_bytes;

		if ((ORDER(traffic->domain, domain) ?: ORDER(middle, reading->whole.end)) > 0)
			return;
		if (traffic->domain == domain && span_length(span) > 0 &&
		    middle >= reading->whole.begin)
			*APPEND(arena, reading->slices, reading->slice_count) =
				(struct slice){ span, bytes, traffic };
	}
}

static void add_claim(struct map *map, const struct record *record,
		      const struct dump_read_period *read_period, size_t *next_frame,
		      struct arena *arena)
{
	const struct plan_domain *domain = &record->plan->domains[read_period->domain];
	struct claims *claims = claims_on(map, domain, arena);
	struct span whole = { record_time(record, read_period->begin_ns),
			      record_time(record, read_period->end_ns) };
	struct reading *reading;
	bool counted = false;

	FOR_EACH(schedule, read_period->counts.schedules, read_period->counts.schedule_count) {
		counted |= schedule->counted_ns > 0;
		claims->fault = schedule->fault ?: claims->fault;
	}
	if (!counted || whole.end <= whole.begin)
		return;
	reading = APPEND(arena, claims->items, claims->count);
	*reading = (struct reading){ record, read_period, domain, whole, whole, { 1, 1, 1 } };
	find_slices(reading, next_frame, arena);
}

/*
 * The share of a read period that falls within both the windows and the limit, in proportion to its
 * slices.
 */
static struct portion portion_in(const struct reading *reading, const struct spans *windows,
				 struct span limit)
{
	double time = spans_overlap(windows, limit) / span_length(reading->whole);
	double bytes = 0, all_bytes = 0, busy = 0, all_busy = 0;

	FOR_EACH(slice, reading->slices, reading->slice_count) {
		double part = spans_overlap(windows, span_common(slice->span, limit)) /
			      span_length(slice->span);

		bytes += part * slice->bytes;
		all_bytes += slice->bytes;
		busy += part * (double)slice->traffic->busy_ms;
		all_busy += (double)slice->traffic->busy_ms;
	}
	return (struct portion){ all_bytes > 0 ? bytes / all_bytes : time, time,
				 all_busy > 0 ? busy / all_busy : time };
}

static bool is_by(double instant, double limit)
{
	return instant <= limit + ROUNDING_SECONDS;
}

/*
 * Where two overlapping readings are joined: the earlier is left at one of its reads, and the later
 * is resumed at one of its own, at the same instant or after.
 */
struct splice {
	double gap;	/* the time between those reads, which neither accounts for */
	double surplus; /* the earlier's bytes after its read, plus the later's before its own */
};

/*
 * Finds the splice with the shortest gap. It cannot lie beyond a lost frame, whose bytes are
 * unknown.
 */
static struct splice find_splice(const struct reading *earlier, const struct reading *later)
{
	double leave = earlier->whole.end, resume = later->whole.begin, surplus = 0;
	struct splice best = { INFINITY };
	size_t kept = earlier->slice_count;

	while (kept && is_by(leave, earlier->slices[kept - 1].span.end)) {
		leave = earlier->slices[--kept].span.begin;
		surplus += earlier->slices[kept].bytes;
	}
	for (size_t skipped = 0; skipped < later->slice_count; skipped++) {
		const struct slice *slice = &later->slices[skipped];

		while (kept < earlier->slice_count &&
		       is_by(earlier->slices[kept].span.end, resume)) {
			leave = earlier->slices[kept].span.end;
			surplus -= earlier->slices[kept++].bytes;
		}
		if (is_by(leave, resume) && resume - leave < best.gap)
			best = (struct splice){ resume - leave, surplus };
		if (!is_by(slice->span.begin, resume))
			break;
		resume = slice->span.end;
		surplus += slice->bytes;
	}
	return best;
}

/*
 * Trims a reading to what the earlier one cannot have counted. The gap is reported as unread time.
 */
static void yield_to(struct reading *reading, const struct reading *earlier)
{
	struct splice splice = find_splice(earlier, reading);
	double gap = is_by(splice.gap, 0) ? 0 : splice.gap, bytes = 0;

	reading->span.begin = MIN(earlier->whole.end + gap, reading->whole.end);
	reading->portion = portion_in(reading, &(struct spans){ &reading->span, 1 }, reading->span);
	FOR_EACH(slice, reading->slices, reading->slice_count)
		bytes += slice->bytes;
	if (span_length(reading->span) > 0)
		reading->portion.of_traffic = bytes > 0 ? MAX(1 - splice.surplus / bytes, 0) : 0;
}

/* Whether the other has read the same time, but for slivers at the edges. */
static bool is_covered(const struct reading *reading, const struct reading *other)
{
	double common = span_length(span_common(reading->whole, other->whole));
	double rest = span_length(reading->whole) - common;

	return rest <= SLIVER_SECONDS && rest < common;
}

static int compare_claims(const void *left, const void *right)
{
	const struct reading *a = left, *b = right;

	return ORDER(a->whole.begin, b->whole.begin) ?:
	       ORDER(b->whole.end, a->whole.end)     ?:
						       ORDER(a->record->process.key, b->record->process.key);
}

static struct domain_readings resolve(struct claims *claims, struct arena *arena)
{
	struct domain_readings domain = { claims->domain->socket, claims->domain->cpu,
					  claims->domain, claims->items, .fault = claims->fault };
	struct reading *kept = claims->items;
	size_t count = 0;

	SORT(claims->items, claims->count, compare_claims);
	FOR_EACH(claim, claims->items, claims->count) {
		if (count && is_covered(claim, &kept[count - 1]))
			continue;
		if (count && is_covered(&kept[count - 1], claim))
			count--;
		if (count && claim->whole.begin < kept[count - 1].whole.end)
			yield_to(claim, &kept[count - 1]);
		kept[count++] = *claim;
	}
	FOR_EACH(reading, kept, count)
		spans_add(&domain.spans, reading->span, arena);
	return domain;
}

static int compare_domains(const void *left, const void *right)
{
	const struct domain_readings *a = left, *b = right;

	return ORDER(a->socket, b->socket) ?: ORDER(a->cpu, b->cpu);
}

size_t read_periods_resolve(const struct records *records, struct domain_readings **domains)
{
	struct arena *arena = records->scratch;
	const struct plan *last_plan = NULL;
	struct map map = { 0 };

	FOR_EACH(item, records->items, records->count) {
		const struct record *record = *item;
		size_t next_frame = 0;

		if (!record->plan)
			continue;
		if (record->plan != last_plan)
			FOR_EACH(domain, record->plan->domains, record->plan->domain_count)
				claims_on(&map, domain, arena);
		last_plan = record->plan;
		FOR_EACH(read_period, record->process.read_periods,
			 record->process.read_period_count)
			if (read_period->domain < record->plan->domain_count)
				add_claim(&map, record, read_period, &next_frame, arena);
	}
	*domains = NEW(arena, struct domain_readings, map.count);
	for (size_t i = 0; i < map.count; i++)
		(*domains)[i] = resolve(map.items[i], arena);
	SORT(*domains, map.count, compare_domains);
	return map.count;
}

struct portion reading_within(const struct reading *reading, const struct spans *windows,
			      const struct spans *all_windows)
{
	double own = spans_overlap(windows, reading->span);
	double all = spans_overlap(all_windows, reading->span);

	/*
	 * If the windows hold all of it but a sliver, use all of it, so that an exact count stays
	 * exact.
	 */
	if (all - own <= SLIVER_SECONDS && own > all / 2)
		return reading->portion;
	if (own <= SLIVER_SECONDS && own < MIN(all, spans_length(windows)) / 2)
		return (struct portion){ 0 };
	return portion_in(reading, windows, reading->span);
}
