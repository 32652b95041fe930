/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/regions/regions.h"

#include "preload/common/base/text.h"
#include "preload/lib/bind/objects.h"
#include "preload/lib/os/futex.h"
#include "preload/lib/os/guest.h"
#include "preload/lib/regions/marks.h"
#include "preload/lib/regions/warnings.h"

#define BUCKET_BITS 9

struct socket_traffic {
	uint64_t stamp;
	uint64_t read;
	uint64_t write;
	uint64_t unsplit;
};

struct region_counts {
	uint64_t time;
	struct dump_counts threads;

	unsigned int threads_inside;
	struct socket_traffic last_edge;
	uint64_t socket_calls;
	struct socket_traffic sockets;
};

/* Regions are looked up without the lock. */
static struct region *_Atomic buckets[1 << BUCKET_BITS];
static struct visit *_Atomic visits;
static _Atomic uint64_t window_began;
static _Atomic size_t region_counts[REGION_KIND_COUNT];

static struct lock lock;
static struct arena memory;

/* The regions as last described; once the window has closed, for good. */
static struct {
	struct arena arena;
	struct dump_region *regions; /* with their addresses in the process */
	struct object **objects;     /* that hold them */
	size_t count;
	bool final;
} snapshot;

/* NOLINTBEGIN(bugprone-macro-parentheses): "region" is declared here */
#define FOR_EACH_REGION(region)                                         \
	for (size_t bucket = 0; bucket < ARRAY_SIZE(buckets); bucket++) \
		for (struct region *region = buckets[bucket]; region; region = region->next)
/* NOLINTEND(bugprone-macro-parentheses) */

static struct region *_Atomic *bucket_of(uintptr_t key)
{
	return &buckets[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BUCKET_BITS)];
}

/* Once another library has taken the place of a region's, the same address is another region. */
static inline bool is_still_there(const struct region *region)
{
	return !region->object || PEEK(region->object->holds_its_place);
}

static inline struct region *find(enum region_kind kind, uintptr_t key, const char *name,
				  size_t length)
{
	for (struct region *region = *bucket_of(key); region; region = region->next)
		if (region->key == key && region->kind == kind &&
		    (kind == REGION_OPENMP
			     ? is_still_there(region)
			     : strncmp(region->name, name, length) == 0 && !region->name[length]))
			return region;
	return NULL;
}

static struct region *add_with_lock(enum region_kind kind, uintptr_t key, const char *name,
				    size_t length)
{
	AS_GUEST;
	struct region *region;

	lock_take(&lock);
	region = find(kind, key, name, length);
	if (!region && region_counts[kind] < REGIONS_OF_A_KIND_MAX &&
	    (region = arena_alloc(&memory, 1, sizeof(*region) + length + 1))) {
		region->key = key;
		region->kind = kind;
		region->object = kind == REGION_OPENMP ? objects_find(key) : NULL;
		memcpy(region->name, name, length);
		region->next = *bucket_of(key);
		*bucket_of(key) = region;
		region_counts[kind]++;
	}
	lock_release(&lock);
	return region;
}

static __attribute__((noinline)) struct region *add(enum region_kind kind, uintptr_t key,
						    const char *name, size_t length)
{
	struct region *region = region_counts[kind] < REGIONS_OF_A_KIND_MAX
					? add_with_lock(kind, key, name, length)
					: NULL;

	if (!region)
		region_warn(kind == REGION_USER ? WARNING_TOO_MANY_NAMES : WARNING_TOO_MANY_OPENMP,
			    name, length);
	return region;
}

struct region *region_at(uintptr_t address)
{
	return find(REGION_OPENMP, address, "", 0) ?: add(REGION_OPENMP, address, "", 0);
}

struct region *region_named(const char *name, size_t length)
{
	uintptr_t key = hash_bytes(HASH_START, name, length);

	return find(REGION_USER, key, name, length) ?: add(REGION_USER, key, name, length);
}

uint64_t regions_window(void)
{
	return window_began;
}

void visit_register(struct visit *visit)
{
	LIST_PUSH(visits, visit);
}

static uint64_t time_so_far(const struct visit *visit, uint64_t now)
{
	uint64_t began = PEEK(visit->began);

	if (began == 0)
		return 0;
	began = MAX(began, PEEK(window_began));
	return now > began ? now - began : 0;
}

static void sum_add(struct region_sum *sum, const struct visit *visit, uint64_t amount)
{
	if (LIKELY(visit->region->first_visitor == visit))
		tally_add(&sum->of_first, amount);
	else
		sum->of_others += amount;
}

static uint64_t sum_read(const struct region_sum *sum)
{
	return sum->of_first + sum->of_others;
}

static void sum_clear(struct region_sum *sum)
{
	sum->of_first = sum->of_others = 0;
}

void visit_count(const struct visit *visit)
{
	struct region *region = visit->region;
	const struct visit *nobody = NULL;

	if (UNLIKELY(!region->first_visitor))
		atomic_compare_exchange_strong(&region->first_visitor, &nobody, visit);
	sum_add(&region->calls, visit, 1);
}

uint64_t visit_end(struct visit *visit, uint64_t now)
{
	struct region *region = PEEK(visit->region);
	uint64_t time = time_so_far(visit, now);

	/* In this order, the sampler may miss the stay for a moment, but never sees it twice. */
	POKE(visit->began, 0);
	if (region)
		sum_add(&region->time, visit, time);
	return time;
}

/* Takes the lock, unless it gives NULL. */
static struct region_counts *lock_counts(struct region *region)
{
	struct region_counts *counts;

	lock_take(&lock);
	if (!region->counts)
		region->counts = ARENA_NEW(&memory, struct region_counts, 1);
	counts = region->counts;
	if (!counts)
		lock_release(&lock);
	return counts;
}

static uint64_t growth(uint64_t before, uint64_t after)
{
	return after > before ? after - before : 0;
}

static void add_difference(struct dump_counts *sum, const struct counter_reading *before,
			   const struct counter_reading *after)
{
	for (size_t i = 0; i < MIN(sum->value_count, before->value_count); i++)
		sum->values[i] += growth(before->values[i], after->values[i]);
	for (size_t i = 0; i < MIN(sum->schedule_count, before->schedule_count); i++) {
		const struct dump_schedule *from = &before->schedules[i],
					   *to = &after->schedules[i];

		sum->schedules[i].counted_ns += growth(from->counted_ns, to->counted_ns);
		sum->schedules[i].running_ns += growth(from->running_ns, to->running_ns);
		sum->schedules[i].missed_ns += growth(from->missed_ns, to->missed_ns);
		if (to->missed_ns > from->missed_ns)
			sum->schedules[i].fault = to->fault;
	}
}

void region_add_counts(struct region *region, const struct counter_reading *before,
		       const struct counter_reading *after, uint64_t time)
{
	AS_GUEST;
	struct region_counts *counts;

	if (before->value_count == 0 || before->value_count != after->value_count)
		return;
	counts = lock_counts(region);
	if (!counts)
		return;
	if (counts->threads.value_count > 0 ||
	    dump_counts_init(&counts->threads, after->value_count, after->schedule_count,
			     &memory) == 0) {
		add_difference(&counts->threads, before, after);
		counts->time += time;
	}
	lock_release(&lock);
}

/* Threads may hand their readings in out of order, but an edge never lies before the last. */
static struct socket_traffic edge_after(struct socket_traffic last,
					const struct counter_reading *reading)
{
	if (reading->read_period_stamp != last.stamp)
		last = (struct socket_traffic){ .stamp = reading->read_period_stamp };
	last.read = MAX(last.read, reading->sockets.read_bytes);
	last.write = MAX(last.write, reading->sockets.write_bytes);
	last.unsplit = MAX(last.unsplit, reading->sockets.unsplit_bytes);
	return last;
}

void region_enter_sockets(struct region *region, const struct counter_reading *reading)
{
	AS_GUEST;
	struct region_counts *counts = lock_counts(region);

	if (!counts)
		return;
	if (counts->threads_inside++ == 0)
		counts->last_edge = edge_after(counts->last_edge, reading);
	lock_release(&lock);
}

void region_leave_sockets(struct region *region, const struct counter_reading *reading)
{
	AS_GUEST;
	struct region_counts *counts = lock_counts(region);
	struct socket_traffic from, to;

	if (!counts)
		return;
	from = counts->last_edge;
	to = counts->last_edge = edge_after(from, reading);
	if (to.stamp != 0 && to.stamp == from.stamp) {
		counts->socket_calls++;
		counts->sockets.read += to.read - from.read;
		counts->sockets.write += to.write - from.write;
		counts->sockets.unsplit += to.unsplit - from.unsplit;
	}
	counts->threads_inside -= counts->threads_inside > 0;
	lock_release(&lock);
}

static void copy_counts(struct dump_region *copy, const struct region_counts *counts,
			struct instant now)
{
	if (dump_counts_init(&copy->counts, counts->threads.value_count,
			     counts->threads.schedule_count, &snapshot.arena) == 0) {
		dump_counts_add(&copy->counts, &counts->threads);
		copy->counted_time_ns = ticks_to_ns(counts->time, now);
	}
	copy->socket_calls = counts->socket_calls;
	copy->socket_read_bytes = counts->sockets.read;
	copy->socket_write_bytes = counts->sockets.write;
	copy->socket_unsplit_bytes = counts->sockets.unsplit;
}

static void copy_region(struct region *region, struct instant now)
{
	struct dump_region *copy = region->copy = &snapshot.regions[snapshot.count];

	snapshot.objects[snapshot.count++] = region->object;
	*copy = (struct dump_region){
		.kind = region->kind,
		.name = region->name,
		.code = { .object = -1,
			  .address = region->kind == REGION_OPENMP ? region->key : 0 },
		.calls = sum_read(&region->calls),
		.time_ns = ticks_to_ns(sum_read(&region->time), now),
		.starter_address = region->starter,
		.team_size = region->team_size,
		.mean_work_ns = ticks_to_ns(region->mean_work, now),
		.longest_work_ns = ticks_to_ns(region->longest_work, now),
	};
	if (region->counts)
		copy_counts(copy, region->counts, now);
}

static void add_open_visits(struct instant now)
{
	for (const struct visit *visit = visits; visit; visit = visit->next) {
		const struct region *region = visit->region;
		uint64_t time = time_so_far(visit, now.ticks);

		if (!region || time == 0)
			continue;
		region->copy->time_ns += ticks_to_ns(time, now);
		region->copy->calls = MAX(region->copy->calls, 1); /* it began before the window */
	}
}

static void take_snapshot(void)
{
	struct instant now = ticks_instant();
	size_t count;

	lock_take(&lock);
	arena_reset(&snapshot.arena);
	snapshot.count = 0;
	count = region_counts[REGION_USER] + region_counts[REGION_OPENMP];
	snapshot.regions = ARENA_NEW(&snapshot.arena, struct dump_region, count);
	snapshot.objects = ARENA_NEW(&snapshot.arena, struct object *, count);
	if (snapshot.regions && snapshot.objects) {
		FOR_EACH_REGION(region)
			copy_region(region, now);
		add_open_visits(now);
	}
	lock_release(&lock);
}

static void begin(void)
{
	lock_take(&lock);
	snapshot.final = false;
	window_began = ticks_instant().ticks;
	FOR_EACH_REGION(region) {
		sum_clear(&region->calls);
		sum_clear(&region->time);
		region->mean_work = region->longest_work = 0;
		region->unweighed_calls = region->last_time = 0;
		if (!region->counts)
			continue;
		dump_counts_clear(&region->counts->threads);
		*region->counts = (struct region_counts){
			.threads = region->counts->threads,
			.threads_inside = region->counts->threads_inside,
		};
	}
	lock_release(&lock);
}

static void report_unended(void)
{
	for (const struct visit *visit = visits; visit; visit = visit->next) {
		const struct region *region = visit->region;

		if (region && region->kind == REGION_USER && visit->began)
			region_warn(WARNING_NEVER_ENDED, region->name, strlen(region->name));
	}
}

static void end(void)
{
	report_unended();
	take_snapshot();
	snapshot.final = true;
}

/* Turns the region's addresses into those of its object's file. */
static void locate(struct totals *totals, struct dump_region *region, struct object *object)
{
	const struct dump_object *file = object ? object_file(object) : NULL;
	uintptr_t starter = region->starter_address;

	region->starter_address = 0;
	region->code.object = file ? totals->add_object(totals, file->path, file->build_id) : -1;
	if (region->code.object < 0)
		return;
	region->code.address -= object->bias;
	if (starter >= object->start && starter < object->end)
		region->starter_address = starter - object->bias;
}

static void describe(struct totals *totals)
{
	struct dump_process *process = totals->process;

	if (!snapshot.final)
		take_snapshot();
	process->region_count = 0;
	process->regions = ARENA_NEW(totals->arena, struct dump_region, snapshot.count);
	FOR_EACH(region, snapshot.regions, snapshot.count) {
		struct dump_region described = *region;

		if (!process->regions || region->calls == 0)
			continue;
		if (region->kind == REGION_OPENMP)
			locate(totals, &described, snapshot.objects[region - snapshot.regions]);
		process->regions[process->region_count++] = described;
	}
	region_warnings_describe(totals);
}

static void forked(void)
{
	lock = (struct lock){ 0 };
	for (struct visit *visit = visits; visit; visit = visit->next)
		visit->began = 0;
	FOR_EACH_REGION(region)
		if (region->counts)
			region->counts->threads_inside = 0;
}

void regions_start(void)
{
	static const struct recorder recorder = {
		.begin = begin,
		.end = end,
		.retire_thread = marks_retire_thread,
		.describe = describe,
		.forked = forked,
	};

	runtime_add_recorder(RECORDER_REGIONS, &recorder);
}
