/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/threads/mailbox.h"

#include <sys/mman.h>

#include "preload/common/base/macro.h"
#include "preload/lib/os/guest.h"

#define LONG_WAIT_NS (NS_PER_SECOND / 10)

static struct request closed;

bool mailbox_post(struct mailbox *mailbox, struct request *request)
{
	request->next = atomic_load(&mailbox->requests);
	do {
		if (request->next == &closed)
			return false;
	} while (!atomic_compare_exchange_weak(&mailbox->requests, &request->next, request));
	mailbox_ring(mailbox);
	return true;
}

/* False if the request is still in the mailbox. */
static bool ask(struct mailbox *mailbox, struct request *request, uint64_t deadline)
{
	if (!mailbox_post(mailbox, request) ||
	    futex_wait(&request->answered, 0, MIN(deadline, clock_now() + LONG_WAIT_NS)))
		return true;
	signals_admit_unhandled();
	return futex_wait(&request->answered, 0, deadline);
}

bool mailbox_ask(struct mailbox *mailbox, request_function *function, void *argument)
{
	struct request request = { function, argument };

	ask(mailbox, &request, NO_DEADLINE);
	return request.served;
}

bool mailbox_ask_until(struct mailbox *mailbox, request_function *function, void *argument,
		       uint64_t deadline)
{
	/* Not on the stack, as it stays in the mailbox if we give up. */
	struct request *request = mmap(NULL, sizeof(*request), PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	bool served;

	if (request == MAP_FAILED)
		return false;
	request->function = function;
	request->argument = argument;
	if (!ask(mailbox, request, deadline))
		return false;
	served = request->served;
	munmap(request, sizeof(*request));
	return served;
}

void mailbox_ring(struct mailbox *mailbox)
{
	futex_advance(&mailbox->bell);
}

static void answer(struct request *newest, struct recording *recording)
{
	struct request *oldest = NULL, *next;

	for (; newest; newest = next) {
		next = newest->next;
		newest->next = oldest;
		oldest = newest;
	}
	for (; oldest; oldest = next) {
		next = oldest->next;
		if (recording)
			oldest->function(recording, oldest->argument);
		oldest->served = recording != NULL;
		futex_advance(&oldest->answered);
	}
}

void mailbox_serve(struct mailbox *mailbox, struct recording *recording)
{
	answer(atomic_exchange(&mailbox->requests, NULL), recording);
}

void mailbox_close(struct mailbox *mailbox)
{
	answer(atomic_exchange(&mailbox->requests, &closed), NULL);
}
