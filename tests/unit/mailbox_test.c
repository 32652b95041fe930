/* SPDX-License-Identifier: BSD-3-Clause */
#include <pthread.h>

#include "preload/common/base/macro.h"
#include "preload/lib/threads/mailbox.h"
#include "tests/lib/unit.h"

#define ASKERS 4
#define ASKS_EACH 2000

/* The mailbox only passes it on. */
struct recording {
	struct mailbox mailbox;
	uintptr_t served[8];
	size_t count;
};

static void note(struct recording *recording, void *argument)
{
	recording->served[recording->count++ % ARRAY_SIZE(recording->served)] = (uintptr_t)argument;
}

static void requests_run_once_and_oldest_first(void **state)
{
	struct request requests[] = { { note, (void *)1 },
				      { note, (void *)2 },
				      { note, (void *)3 } };
	struct recording recording = { .mailbox.requests = NULL };

	FOR_EACH(request, requests, ARRAY_SIZE(requests))
		assert_true(mailbox_post(&recording.mailbox, request));
	assert_int_equal(recording.mailbox.bell, 3);
	assert_int_equal(recording.count, 0);
	mailbox_serve(&recording.mailbox, &recording);
	mailbox_serve(&recording.mailbox, &recording);
	assert_int_equal(recording.count, 3);
	assert_memory_equal(recording.served, ((uintptr_t[]){ 1, 2, 3 }), 3 * sizeof(uintptr_t));
}

static void *ask_once(void *recording)
{
	return (void *)(uintptr_t)mailbox_ask(&((struct recording *)recording)->mailbox, note,
					      NULL);
}

static void closing_refuses_those_who_wait_and_those_to_come(void **state)
{
	struct recording recording = { .mailbox.requests = NULL };
	pthread_t asker;
	void *served;

	pthread_create(&asker, NULL, ask_once, &recording);
	futex_wait(&recording.mailbox.bell, 0, NO_DEADLINE);
	mailbox_close(&recording.mailbox);
	pthread_join(asker, &served);
	assert_null(served);
	assert_false(mailbox_ask(&recording.mailbox, note, NULL));
	assert_false(mailbox_ask_until(&recording.mailbox, note, NULL, NO_DEADLINE));
	assert_false(mailbox_post(&recording.mailbox, &(struct request){ note }));
	assert_int_equal(recording.count, 0);
}

static void a_request_that_timed_out_is_still_run_later(void **state)
{
	struct recording recording = { .mailbox.requests = NULL };
	uint64_t deadline = clock_now() + 5 * NS_PER_MS;

	assert_false(mailbox_ask_until(&recording.mailbox, note, (void *)7, deadline));
	assert_true(clock_now() >= deadline);
	assert_int_equal(recording.count, 0);
	mailbox_serve(&recording.mailbox, &recording);
	assert_int_equal(recording.count, 1);
	assert_int_equal(recording.served[0], 7);
}

static void count_up(struct recording *recording, void *counter)
{
	++*(int *)counter;
	recording->count++;
}

/* Returns how often the request had been run by the time that the answer came. */
static void *ask_often(void *recording)
{
	uintptr_t in_step = 0;

	for (int asked = 1, run = 0; asked <= ASKS_EACH; asked++)
		in_step += mailbox_ask(&((struct recording *)recording)->mailbox, count_up, &run) &&
			   run == asked;
	return (void *)in_step;
}

static void no_request_and_no_ring_is_lost_among_many_askers(void **state)
{
	struct recording recording = { .mailbox.requests = NULL };
	pthread_t askers[ASKERS];

	FOR_EACH(asker, askers, ASKERS)
		pthread_create(asker, NULL, ask_often, &recording);
	for (unsigned int bell = 0; recording.count < (size_t)ASKERS * ASKS_EACH;) {
		assert_true(futex_wait(&recording.mailbox.bell, bell,
				       clock_now() + 60 * NS_PER_SECOND));
		bell = recording.mailbox.bell;
		mailbox_serve(&recording.mailbox, &recording);
	}
	FOR_EACH(asker, askers, ASKERS) {
		void *in_step;

		pthread_join(*asker, &in_step);
		assert_int_equal((uintptr_t)in_step, ASKS_EACH);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(requests_run_once_and_oldest_first),
		cmocka_unit_test(closing_refuses_those_who_wait_and_those_to_come),
		cmocka_unit_test(a_request_that_timed_out_is_still_run_later),
		cmocka_unit_test(no_request_and_no_ring_is_lost_among_many_askers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
