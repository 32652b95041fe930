/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/threads/annex.h"

#include <errno.h>

#include "preload/common/base/descriptors.h"
#include "preload/common/counters/open.h"
#include "preload/lib/threads/own_thread.h"

static struct annex {
	struct own_thread thread;
	void (*function)(void *argument); /* NULL ends the thread */
	void *argument;
	atomic_uint asked;
	atomic_uint answered;
} annexes[COUNTER_TABLES_MAX - 1];

static size_t annex_count;

static void serve(void *argument)
{
	struct annex *annex = argument;

	for (;;) {
		futex_wait(&annex->asked, annex->answered, NO_DEADLINE);
		if (!annex->function)
			return;
		own_thread_follow_credentials(&annex->thread);
		annex->function(annex->argument);
		futex_advance(&annex->answered);
	}
}

static void call(struct annex *annex, void (*function)(void *argument), void *argument)
{
	unsigned int answered = annex->answered;

	annex->function = function;
	annex->argument = argument;
	futex_advance(&annex->asked);
	if (function)
		futex_wait(&annex->answered, answered, NO_DEADLINE);
	else
		own_thread_join(&annex->thread, NO_DEADLINE);
}

void annexes_forget(void)
{
	annex_count = 0;
}

size_t annexes_count(void)
{
	return annex_count;
}

static void take_own_table(void *result)
{
	*(int *)result = descriptors_make_private();
}

int annexes_add(void)
{
	struct annex *annex = &annexes[annex_count];
	int err;

	if (annex_count == ARRAY_SIZE(annexes))
		return -EMFILE;
	annex->asked = annex->answered = 0;
	err = own_thread_start(&annex->thread, "dramtally-annex", serve, annex);
	if (err < 0)
		return err;
	call(annex, take_own_table, &err);
	if (err < 0)
		call(annex, NULL, NULL);
	else
		annex_count++;
	return err;
}

void annexes_call(size_t table, void (*function)(void *argument), void *argument)
{
	if (table == SAMPLERS_TABLE)
		function(argument);
	else if (table <= annex_count)
		call(&annexes[table - 1], function, argument);
}

static void do_nothing(void *unused)
{
}

void annexes_follow_credentials(void)
{
	FOR_EACH(annex, annexes, annex_count)
		call(annex, do_nothing, NULL);
}

void annexes_stop(void)
{
	while (annex_count)
		call(&annexes[--annex_count], NULL, NULL);
}
