/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/counters/broker_client.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/descriptors.h"
#include "preload/common/base/layout.h"
#include "preload/common/base/spawn.h"
#include "preload/common/counters/broker_protocol.h"

#define PATIENCE_NS (10 * NS_PER_SECOND)

/*
 * Returns 1 with an offer, and sets fd to its descriptor or its -errno. Returns 0 after the last
 * offer, or -errno.
 */
static int receive_offer(int channel, uint64_t deadline, struct broker_offer *offer, int *fd)
{
	struct pollfd wanted = { .fd = channel, .events = POLLIN };
	struct iovec data = { offer, sizeof(*offer) };
	struct broker_attachment attachment;
	struct msghdr message = {
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = &attachment,
		.msg_controllen = sizeof(attachment),
	};
	const struct cmsghdr *header;
	ssize_t size;

	if (TEMP_FAILURE_RETRY(poll(&wanted, 1, clock_ms_until(deadline))) <= 0)
		return -ETIMEDOUT;
	size = TEMP_FAILURE_RETRY(recvmsg(channel, &message, MSG_CMSG_CLOEXEC));
	if (size <= 0)
		return size < 0 ? -errno : 0;

	/* The kernel drops a descriptor for which our table has no room. */
	*fd = -EMFILE;
	header = CMSG_FIRSTHDR(&message);
	if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS)
		memcpy(fd, CMSG_DATA(header), sizeof(*fd));

	if (size != sizeof(*offer) || offer->protocol != BROKER_PROTOCOL) {
		cleanup_close(fd);
		return -EPROTO;
	}
	if (*fd < 0 && offer->error < 0)
		*fd = offer->error;
	return 1;
}

static bool is_offered(const struct plan_event *event, const struct broker_offer *offer)
{
	return event->type == offer->type && event->config == offer->config &&
	       event->config1 == offer->config1 && event->config2 == offer->config2;
}

static int collect_offers(int channel, uint64_t deadline, const struct plan_domain *domain,
			  int *fds)
{
	for (;;) {
		struct broker_offer offer;
		AUTO_CLOSE int fd = -1;
		int offered = -1, more = receive_offer(channel, deadline, &offer, &offered);

		if (more <= 0)
			return more;
		fd = offered;
		if (offer.cpu != domain->cpu)
			continue;
		/* One offer can serve twice: DRAMTALLY_EVENTS may name an event of the table's. */
		for (size_t i = 0; i < domain->event_count; i++)
			if (fds[i] < 0 && is_offered(&domain->events[i], &offer))
				fds[i] = descriptors_duplicate(fd);
	}
}

static int run_broker(const struct plan_domain *domain, int *fds)
{
	uint64_t deadline = clock_now() + PATIENCE_NS;
	char path[PATH_MAX];
	const char *const argv[] = { path, NULL }, *const envp[] = { NULL };
	struct spawn spawn;
	int ends[2], status, err = layout_path(path, LAYOUT_LIBEXEC, BROKER_PROGRAM);

	if (err < 0)
		return err;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -errno;
	err = spawn_start(&spawn, argv, envp, ends);
	if (err < 0)
		return err;
	err = collect_offers(spawn.channel, deadline, domain, fds);
	status = spawn_finish(&spawn, deadline);
	if (err < 0)
		return err;
	return status > 0 ? -EPROTO : status;
}

int broker_open_events(const struct plan_domain *domain, int *fds)
{
	int err;

	FOR_EACH(fd, fds, domain->event_count)
		*fd = -ENOENT;
	err = run_broker(domain, fds);
	if (err == 0)
		return 0;
	FOR_EACH(fd, fds, domain->event_count) {
		cleanup_close(fd);
		*fd = err;
	}
	return err;
}
