/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/regions/marks.h"

#include <string.h>

#include "preload/lib/regions/regions.h"
#include "preload/lib/regions/warnings.h"

enum edge {
	EDGE_BEGIN,
	EDGE_END
};

struct mark {
	struct visit visit;
	unsigned int recursions; /* further begins of the same name, which add no time */
	bool has_reading;
	bool in_sockets;
	unsigned int scope; /* whose counters the reading has */
	uint64_t window;    /* in which it was taken */
	struct counter_reading reading;
};

/* One thread's marks. Those from "depth" on are spare. */
struct marks {
	_Atomic unsigned int depth;
	unsigned int ignored;		/* open regions that were too deep */
	struct counter_reading scratch; /* too large for a small stack */
	struct mark *_Atomic stack[REGION_DEPTH_MAX];
};

static THREAD_LOCAL struct marks *my_marks;

static struct marks *find_marks(void)
{
	struct thread *owner = recorded_thread();

	if (!owner || my_marks)
		return owner ? my_marks : NULL;
	if (!owner->records[RECORDER_REGIONS])
		owner->records[RECORDER_REGIONS] = alloc_forever(sizeof(struct marks));
	my_marks = owner->records[RECORDER_REGIONS];
	if (my_marks)
		my_marks->depth = 0; /* it may be from a thread that fork() left behind */
	return my_marks;
}

static int find_open(const struct marks *marks, const struct region *region)
{
	int level = (int)marks->depth;

	while (--level >= 0 && marks->stack[level]->visit.region != region)
		continue;
	return level;
}

/* Our own time is taken out of the regions that are open around it. */
static uint64_t discount_since(struct marks *marks, uint64_t entered)
{
	uint64_t now = ticks_now();

	for (unsigned int level = 0; level < marks->depth; level++) {
		struct visit *visit = &marks->stack[level]->visit;

		if (PEEK(visit->began))
			tally_add(&visit->began, now - entered);
	}
	return now;
}

static struct mark *spare_mark(struct marks *marks)
{
	struct mark *mark = marks->stack[marks->depth];

	if (!mark && (mark = alloc_forever(sizeof(*mark)))) {
		visit_register(&mark->visit);
		marks->stack[marks->depth] = mark;
	}
	return mark;
}

static void begin(struct marks *marks, struct region *region, uint64_t entered)
{
	int level = find_open(marks, region);
	struct mark *mark;

	if (level >= 0) {
		visit_count(&marks->stack[level]->visit);
		marks->stack[level]->recursions++;
		return;
	}
	if (marks->depth == REGION_DEPTH_MAX || !(mark = spare_mark(marks))) {
		marks->ignored++;
		region_warn(WARNING_TOO_DEEP, region->name, strlen(region->name));
		return;
	}
	mark->visit.region = region;
	visit_count(&mark->visit);
	mark->recursions = 0;
	mark->scope =
		region->starts_teams && !in_parallel_region ? READ_ALL_THREADS : READ_THIS_THREAD;
	mark->window = regions_window();
	mark->has_reading = runtime_read_counters(mark->scope | READ_SOCKETS, &mark->reading);
	mark->in_sockets = mark->has_reading && mark->reading.read_period_stamp != 0;
	if (mark->in_sockets)
		region_enter_sockets(region, &mark->reading);
	entered = discount_since(marks, entered);
	marks->depth++;
	POKE(mark->visit.began, entered);
}

/* Regions may overlap without nesting, so the one that ends need not be the innermost. */
static void pop(struct marks *marks, unsigned int level)
{
	struct mark *mark = marks->stack[level];

	for (; level + 1 < marks->depth; level++)
		marks->stack[level] = marks->stack[level + 1];
	marks->stack[level] = mark;
	marks->depth--;
}

/* Adds the threads' counts since the mark's reading, or since MPI_Init if that came later. */
static void add_counts(struct mark *mark, const struct counter_reading *now, uint64_t time)
{
	if (mark->window != regions_window()) {
		memset(mark->reading.values, 0, sizeof(mark->reading.values));
		memset(mark->reading.schedules, 0, sizeof(mark->reading.schedules));
		mark->window = regions_window();
	}
	region_add_counts(mark->visit.region, &mark->reading, now, time);
}

static void leave_sockets_unread(struct mark *mark)
{
	static const struct counter_reading nothing;

	if (mark->in_sockets)
		region_leave_sockets(mark->visit.region, &nothing);
}

static void end(struct marks *marks, struct region *region, uint64_t entered)
{
	int level = find_open(marks, region);
	struct mark *mark;
	uint64_t time;

	if (level < 0) {
		if (marks->ignored > 0)
			marks->ignored--;
		else
			region_warn(WARNING_NEVER_BEGUN, region->name, strlen(region->name));
		return;
	}
	mark = marks->stack[level];
	if (mark->recursions > 0) {
		mark->recursions--;
		return;
	}
	time = visit_end(&mark->visit, entered);
	if (mark->has_reading &&
	    runtime_read_counters(mark->scope | READ_SOCKETS, &marks->scratch)) {
		add_counts(mark, &marks->scratch, time);
		if (mark->in_sockets)
			region_leave_sockets(region, &marks->scratch);
	} else {
		leave_sockets_unread(mark);
	}
	pop(marks, level);
	discount_since(marks, entered);
}

/* Banks this thread's counts so far, and goes on from a reading of all threads. */
static void widen(struct marks *marks, struct mark *mark)
{
	mark->visit.region->starts_teams = true;
	mark->scope = READ_ALL_THREADS;
	if (runtime_read_counters(READ_THIS_THREAD, &marks->scratch))
		add_counts(mark, &marks->scratch, 0);
	mark->has_reading = runtime_read_counters(READ_ALL_THREADS, &mark->reading);
}

void marks_widen_to_team(void)
{
	struct marks *marks = my_marks;

	for (unsigned int level = 0; marks && level < marks->depth; level++) {
		struct mark *mark = marks->stack[level];

		if (mark->has_reading && mark->scope == READ_THIS_THREAD) {
			uint64_t entered = ticks_now();

			widen(marks, mark);
			discount_since(marks, entered);
		}
	}
}

void marks_retire_thread(struct thread *owner)
{
	struct marks *marks = owner->records[RECORDER_REGIONS];

	if (!marks)
		return;
	for (; marks->depth > 0; marks->depth--) {
		struct mark *mark = marks->stack[marks->depth - 1];
		const char *name = mark->visit.region->name;

		if (visit_end(&mark->visit, ticks_now()) > 0)
			region_warn(WARNING_NEVER_ENDED, name, strlen(name));
		leave_sockets_unread(mark);
	}
	marks->ignored = 0;
}

/* A Fortran name has a length, and trailing blanks; a C name has the length SIZE_MAX. */
static struct region *find_region(const char *name, size_t length)
{
	if (!name)
		length = 0;
	while (length != SIZE_MAX && length > 0 && name[length - 1] == ' ')
		length--;
	length = length ? strnlen(name, MIN(length, REGION_NAME_MAX + 1)) : 0;
	if (length == 0) {
		region_warn(WARNING_NO_NAME, "", 0);
		return NULL;
	}
	if (length > REGION_NAME_MAX)
		region_warn(WARNING_LONG_NAME, name, length);
	return region_named(name, MIN(length, REGION_NAME_MAX));
}

static bool start_recording(void)
{
	static atomic_bool started;

	if (!started) {
		regions_start();
		started = true;
	}
	return runtime_recording || runtime_trigger();
}

/* What dramtally.h and the Fortran module call. Its signature can never change. */
void marks_enter(int edge, const char *name, size_t length);

__attribute__((used)) void marks_enter(int edge, const char *name, size_t length)
{
	struct marks *marks = start_recording() ? find_marks() : NULL;
	uint64_t entered = marks ? ticks_now() : 0;
	struct region *region = marks ? find_region(name, length) : NULL;

	if (region && edge == EDGE_BEGIN)
		begin(marks, region, entered);
	else if (region)
		end(marks, region, entered);
}

/*
 * They find it through this ELF note, with dl_iterate_phdr(). A weak symbol is settled as NULL
 * when a program without PIE is linked, and dlsym() needs -ldl before glibc 2.34.
 */
__asm__(".pushsection .note.dramtally, \"a\", %note\n"
	".balign 4\n"
	".long 10, 4, 1\n"
	".asciz \"dramtally\"\n"
	".balign 4\n"
	".long marks_enter - .\n"
	".popsection");

/* For languages that look functions up by name, as Python's ctypes does. */
EXPORT void dramtally_begin(const char *name);
EXPORT void dramtally_end(const char *name);

void dramtally_begin(const char *name)
{
	marks_enter(EDGE_BEGIN, name, SIZE_MAX);
}

void dramtally_end(const char *name)
{
	marks_enter(EDGE_END, name, SIZE_MAX);
}
