/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * dramtally-broker: opens this node's memory-controller counters for a user who may not, and hands
 * them over. It runs with cap_perfmon, so nothing that the caller controls decides what it opens:
 * the events come from the built-in table, /proc/cpuinfo and sysfs. See docs/admin/broker.md.
 */
#include <errno.h>
#include <string.h>

#include "preload/common/counters/broker_protocol.h"
#include "preload/common/counters/open.h"
#include "preload/libexec/table/memory_events.h"

#define EXIT_USAGE 2

static int socket_option(int fd, int name)
{
	int value;
	socklen_t size = sizeof(value);

	return getsockopt(fd, SOL_SOCKET, name, &value, &size) < 0 ? -errno : value;
}

static bool is_channel(int fd)
{
	return socket_option(fd, SO_DOMAIN) == AF_UNIX &&
	       socket_option(fd, SO_TYPE) == SOCK_SEQPACKET;
}

static int send_offer(int channel, struct broker_offer *offer, int fd)
{
	struct iovec data = { offer, sizeof(*offer) };
	struct msghdr message = { .msg_iov = &data, .msg_iovlen = 1 };
	struct broker_attachment attachment = { 0 };

	if (fd >= 0) {
		struct cmsghdr *header = (struct cmsghdr *)&attachment;

		header->cmsg_level = SOL_SOCKET;
		header->cmsg_type = SCM_RIGHTS;
		header->cmsg_len = CMSG_LEN(sizeof(fd));
		memcpy(CMSG_DATA(header), &fd, sizeof(fd));
		message.msg_control = &attachment;
		message.msg_controllen = sizeof(attachment);
	}
	return sendmsg(channel, &message, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

/*
 * Opens one event and sends it. It only counts and takes no samples, so it reveals nothing about
 * any one process.
 */
static int offer_event(int channel, const struct socket_event *item)
{
	AUTO_CLOSE int fd = plan_open_socket_event(&item->event, item->cpu);
	struct broker_offer offer = {
		.protocol = BROKER_PROTOCOL,
		.error = MIN(fd, 0),
		.type = item->event.type,
		.cpu = item->cpu,
		.config = item->event.config,
		.config1 = item->event.config1,
		.config2 = item->event.config2,
	};

	return send_offer(channel, &offer, fd);
}

static int offer_memory_events(int channel)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct memory_events found = { 0 };
	int err = memory_find_builtin(&found, "", &arena);

	for (const struct socket_event *item = found.first; item && err == 0; item = item->next)
		err = offer_event(channel, item);
	return err;
}

int main(int argc, char **argv)
{
	int err;

	if (argc != 1 || !is_channel(STDOUT_FILENO)) {
		fputs(BROKER_PROGRAM ": dramtally runs this program by itself, with no arguments.\n"
				     "To see whether it works for you, run: dramtally check\n",
		      stderr);
		return EXIT_USAGE;
	}
	err = offer_memory_events(STDOUT_FILENO);
	if (err < 0)
		fprintf(stderr, BROKER_PROGRAM ": cannot hand over the counters: %s\n",
			strerror(-err));
	return err < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
