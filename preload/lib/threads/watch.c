/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/threads/watch.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "preload/common/base/macro.h"

/* Bounded, so that no peer can keep the sampler from its other work. */
#define DISPATCHES_AT_ONCE 256

static void dispatch_ready(struct recording *recording, void *watch)
{
	for (int i = 0; i < DISPATCHES_AT_ONCE && watch_dispatch(watch, 0); i++)
		continue;
}

static void keep_watch(void *argument)
{
	struct watch *watch = argument;
	struct pollfd wanted[] = { { watch->epoll, POLLIN }, { watch->bell, POLLIN } };
	uint64_t rings;

	while (TEMP_FAILURE_RETRY(poll(wanted, ARRAY_SIZE(wanted), -1)) > 0) {
		if (wanted[1].revents && read(watch->bell, &rings, sizeof(rings)) < 0)
			break;
		own_thread_follow_credentials(&watch->thread);
		if (watch->is_stopping ||
		    (wanted[0].revents && !mailbox_ask(watch->mailbox, dispatch_ready, watch)))
			break;
	}
}

static bool dispatch_from(int epoll, int timeout_ms)
{
	struct epoll_event event;
	struct watched *watched;

	/* One at a time, because a handler may remove the others. */
	if (TEMP_FAILURE_RETRY(epoll_wait(epoll, &event, 1, timeout_ms)) != 1)
		return false;
	watched = event.data.ptr;
	watched->ready(watched);
	return true;
}

static void dispatch_prompt(struct watched *prompt)
{
	dispatch_from(prompt->fd, 0);
}

int watch_start(struct watch *watch, struct mailbox *mailbox)
{
	watch->mailbox = mailbox;
	watch->prompt = (struct watched){ -1, dispatch_prompt };
	watch->epoll = epoll_create1(EPOLL_CLOEXEC);
	watch->bell = eventfd(0, EFD_CLOEXEC);
	if (watch->epoll < 0 || watch->bell < 0)
		return -errno;
	return own_thread_start(&watch->thread, "dramtally-watch", keep_watch, watch);
}

static int epoll_of(const struct watch *watch, const struct watched *watched)
{
	return watched->is_prompt ? watch->prompt.fd : watch->epoll;
}

int watch_add(struct watch *watch, struct watched *watched)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = watched };

	if (!watch->thread.started)
		return -ESRCH;
	if (watched->is_prompt && watch->prompt.fd < 0) {
		watch->prompt.fd = epoll_create1(EPOLL_CLOEXEC);
		if (watch_add(watch, &watch->prompt) < 0)
			watch_remove(watch, &watch->prompt);
	}
	return epoll_ctl(epoll_of(watch, watched), EPOLL_CTL_ADD, watched->fd, &event) < 0 ? -errno
											   : 0;
}

void watch_pause(struct watch *watch, const struct watched *watched)
{
	if (watch->thread.started)
		epoll_ctl(epoll_of(watch, watched), EPOLL_CTL_DEL, watched->fd, NULL);
}

void watch_remove(struct watch *watch, struct watched *watched)
{
	if (watched->fd < 0)
		return;
	watch_pause(watch, watched);
	close(watched->fd);
	watched->fd = -1;
}

bool watch_dispatch(struct watch *watch, int timeout_ms)
{
	return dispatch_from(watch->epoll, timeout_ms);
}

bool watch_await(struct watch *watch, int fd, int timeout_ms)
{
	struct pollfd wanted[] = { { fd, POLLIN }, { watch->prompt.fd, POLLIN } };
	uint64_t deadline = clock_now() + (uint64_t)timeout_ms * NS_PER_MS;

	while (poll(wanted, ARRAY_SIZE(wanted), clock_ms_until(deadline)) > 0) {
		if (wanted[0].revents)
			return true;
		dispatch_prompt(&watch->prompt);
		if (clock_now() >= deadline)
			break;
	}
	return false;
}

void watch_wake(struct watch *watch)
{
	const uint64_t ring = 1;

	if (watch->thread.started)
		syscall(SYS_write, watch->bell, &ring, sizeof(ring));
}

void watch_stop(struct watch *watch)
{
	watch->is_stopping = true;
	watch_wake(watch);
	own_thread_join(&watch->thread, NO_DEADLINE);
}
