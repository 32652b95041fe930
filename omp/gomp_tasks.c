/* SPDX-License-Identifier: BSD-3-Clause */
#include "omp/gomp_tasks.h"

#include "omp/recorder.h"
#include "preload/lib/api/gaps.h"

/*
 * A task's data belongs to the compiler and the runtime, and has no room for its real body. So
 * each body gets a stand-in of its own, from a fixed supply.
 */

/* clang-format off */
#define EACH_OF_8(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define EACH_OF_64(X, n) \
	EACH_OF_8(X, n##0) EACH_OF_8(X, n##1) EACH_OF_8(X, n##2) EACH_OF_8(X, n##3) \
	EACH_OF_8(X, n##4) EACH_OF_8(X, n##5) EACH_OF_8(X, n##6) EACH_OF_8(X, n##7)
/* The slots, as octal numbers. */
#define EACH_SLOT(X) EACH_OF_64(X, 00) EACH_OF_64(X, 01) EACH_OF_64(X, 02) EACH_OF_64(X, 03)
/* clang-format on */
#define SLOTS 256

static _Atomic(gomp_body) bodies[SLOTS];

static __attribute__((noinline)) void run(void *data, int slot)
{
	bool was_working = omp_set_working(true);

	bodies[slot](data);
	omp_set_working(was_working);
}

#define DEFINE_STAND_IN(slot)                   \
	static void stand_in_##slot(void *data) \
	{                                       \
		run(data, slot);                \
	}
EACH_SLOT(DEFINE_STAND_IN)

/* A table of their addresses would have to be relocated in every process of a site. */
static gomp_body stand_in(unsigned int slot)
{
#define CASE(slot) \
	case slot: \
		return stand_in_##slot;
	switch (slot) {
		EACH_SLOT(CASE)
	}
	return NULL;
}

gomp_body gomp_timed_task(gomp_body body)
{
	for (unsigned int i = 0; i < SLOTS; i++) {
		unsigned int slot = ((uintptr_t)body / 16 + i) % SLOTS;
		gomp_body holder = bodies[slot];

		if (!holder && atomic_compare_exchange_strong(&bodies[slot], &holder, body))
			holder = body;
		if (holder == body)
			return stand_in(slot);
	}
	gap_report(GAP_OPENMP_TASKS);
	return body;
}
