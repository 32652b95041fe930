/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/loop.h"
#include "preload/common/dump/stacks.h"

/*
 * Where a sampled job's time went, in the user's own terms. A routine is one of the user's
 * functions as in the source, inlined or not. Whatever a library does for it is one step below it.
 */

/* The file and the path are empty, and the line is 0, without debug information. */
struct place {
	const char *function;
	const char *file; /* without its directory */
	const char *path;
	unsigned int line;
};

/* X(constant, its name in reports, whether it is waiting) */
#define ACTIVITIES(X)                              \
	X(OWN_CODE, "own code", false)             \
	X(MATH, "math library", false)             \
	X(LINEAR_ALGEBRA, "BLAS or LAPACK", false) \
	X(COPY, "copying", false)                  \
	X(CLEAR, "clearing", false)                \
	X(ALLOCATION, "allocation", false)         \
	X(LIBRARY, "other library", false)         \
	X(UNKNOWN, "unknown code", false)          \
	X(MPI, "MPI", true)                        \
	X(FORK_JOIN, "OpenMP fork and join", true) \
	X(BARRIER, "OpenMP barrier", true)         \
	X(LOCK, "lock or critical", true)          \
	X(TASK, "OpenMP task", true)               \
	X(SCHEDULE, "OpenMP schedule", true)       \
	X(IDLE_WORKER, "OpenMP worker idle", true) \
	X(IO, "I/O", true)                         \
	X(PAGE_FAULT, "page fault", true)          \
	X(KERNEL, "kernel", true)                  \
	X(SLEEP, "sleep", true)                    \
	X(NO_CPU, "no CPU", true)

#define ACTIVITY_CONSTANT(name, ...) ACTIVITY_##name,
enum activity_kind {
	ACTIVITIES(ACTIVITY_CONSTANT) ACTIVITY_COUNT
};

const char *activity_name(enum activity_kind activity);
bool activity_is_waiting(enum activity_kind activity);

/* Time, summed over ranks. */
struct spent {
	double main_seconds;
	double other_seconds;	/* of the other threads */
	double busiest_seconds; /* of the main thread of the rank that was longest outside MPI */
	double samples;
};

void spent_add(struct spent *sum, const struct spent *part);

static inline double spent_seconds(const struct spent *spent)
{
	return spent->main_seconds + spent->other_seconds;
}

/* A routine, at one of its lines. */
struct model_frame {
	const struct model_frame *caller; /* NULL if none is known */
	struct place place;
};

/* How the function that holds some code was built. */
struct build {
	const char *object;   /* the program or library, without its directory */
	const char *path;     /* of that */
	const char *function; /* as compiled, with all that was inlined into it */
	const char *producer; /* the compiler and its flags, from the debug information; or empty */
	bool is_unoptimised;
};

/* An innermost loop that samples fell in. */
struct model_loop {
	struct place place;		  /* the line of its closing branch */
	const struct model_frame *caller; /* of its routine, in one of its stacks; or NULL */
	const struct build *build;
	uint64_t address;
	bool is_in_library; /* its place is then the call that led there */
	struct spent spent;
	struct loop_facts facts;
	/* To and from DRAM, if its function has counts and they can be none but its streams'. */
	double bytes_per_second; /* as if all threads were in it; otherwise NAN */
	bool bytes_are_fills;	 /* then that is a lower bound, as they lack some prefetches */
};

struct model_stack {
	const struct model_frame *frame; /* the innermost routine; NULL if there is none */
	const char *callee;		 /* the library's function that it had called, or NULL */
	enum activity_kind activity;
	bool is_in_region;	   /* of OpenMP's, as far as the stack shows */
	const struct build *build; /* of the code that ran; NULL if it was not on a CPU */
	const struct model_loop *loop;
	struct spent spent;
};

/* A row of the tables by line, by caller and by wait. */
struct model_site {
	struct place place; /* its function is NULL if there is no routine */
	const char *callee; /* or NULL */
	enum activity_kind activity;
	struct spent spent;
};

struct model_sites {
	struct model_site *items; /* the costliest first */
	size_t count;
};

struct model_profile {
	struct spent all;
	double window_seconds; /* of the sampled processes, summed */
	double processes;
	double threads;		 /* that a process could keep busy */
	struct dump_usage usage; /* summed */

	struct model_stack *stacks;
	size_t stack_count;
	struct model_loop **loops; /* the costliest first */
	size_t loop_count;

	struct model_sites lines;   /* own time, and that of the libraries called there */
	struct model_sites callers; /* all the time below each call */
	struct model_sites waits;
};

/* Of all threads' time. */
double profile_share(const struct model_profile *profile, const struct spent *spent);
/* The half-width of the range that holds the true share 19 times in 20. */
double profile_share_error(const struct model_profile *profile, double share);
/* Of the elapsed time: that which a rank's main thread spends there, or its threads side by side.
 */
double profile_elapsed_share(const struct model_profile *profile, const struct spent *spent);

/* "relax (solver.c:42)", or the function alone. */
const char *place_label(const struct place *place, struct arena *arena);
