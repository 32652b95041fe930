/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/node/parcel.h"

#include <errno.h>
#include <poll.h>
#include <stdalign.h>
#include <string.h>
#include <sys/socket.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/macro.h"

/* The kernel takes up to 253 in a message. */
#define DESCRIPTORS_AT_ONCE 128

struct attachment {
	alignas(struct cmsghdr) char bytes[CMSG_SPACE(DESCRIPTORS_AT_ONCE * sizeof(int))];
};

/* Returns how many bytes have passed, which is 0 only after a failure. */
static size_t pass(struct parcel *parcel, struct msghdr *message)
{
	struct pollfd wanted = { parcel->socket, parcel->is_received ? POLLIN : POLLOUT };

	while (!parcel->has_failed) {
		ssize_t size = parcel->is_received
				       ? recvmsg(parcel->socket, message, MSG_CMSG_CLOEXEC)
				       : sendmsg(parcel->socket, message, MSG_NOSIGNAL);

		if (size > 0)
			return (size_t)size;
		parcel->has_failed = size == 0 || errno != EAGAIN ||
				     poll(&wanted, 1, clock_ms_until(parcel->deadline)) <= 0;
	}
	return 0;
}

void parcel_carry(struct parcel *parcel, void *data, size_t size)
{
	for (size_t done = 0; done < size && !parcel->has_failed;) {
		struct iovec rest = { (char *)data + done, size - done };

		done += pass(parcel, &(struct msghdr){ .msg_iov = &rest, .msg_iovlen = 1 });
	}
}

static void send_descriptors(struct parcel *parcel, int *fds, size_t count)
{
	struct attachment attachment = { 0 };
	struct cmsghdr *header = (void *)attachment.bytes;
	struct iovec numbers = { fds, count * sizeof(*fds) };
	struct msghdr message = { .msg_iov = &numbers, .msg_iovlen = 1, .msg_control = header };
	size_t size = 0;

	FOR_EACH(fd, fds, count) {
		if (*fd < 0)
			continue;
		memcpy(CMSG_DATA(header) + size, fd, sizeof(*fd));
		size += sizeof(*fd);
	}
	header->cmsg_len = CMSG_LEN(size);
	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	message.msg_controllen = size ? CMSG_SPACE(size) : 0;
	if (pass(parcel, &message) != numbers.iov_len)
		parcel->has_failed = true;
}

/* The kernel drops those for which our table has no room. */
static void receive_descriptors(struct parcel *parcel, int *fds, size_t count)
{
	struct attachment attachment = { 0 };
	const struct cmsghdr *header = (void *)attachment.bytes;
	int theirs[DESCRIPTORS_AT_ONCE] = { 0 };
	struct iovec numbers = { theirs, count * sizeof(*fds) };
	struct msghdr message = { .msg_iov = &numbers,
				  .msg_iovlen = 1,
				  .msg_control = &attachment,
				  .msg_controllen = sizeof(attachment) };
	size_t size = 0;

	if (pass(parcel, &message) != numbers.iov_len)
		parcel->has_failed = true;
	for (size_t i = 0; i < count; i++) {
		if (theirs[i] < 0) {
			fds[i] = theirs[i];
		} else if (CMSG_LEN(size) < header->cmsg_len) {
			memcpy(&fds[i], CMSG_DATA(header) + size, sizeof(*fds));
			size += sizeof(*fds);
		} else {
			parcel->has_failed = true;
		}
	}
}

void parcel_carry_descriptors(struct parcel *parcel, int *fds, size_t count)
{
	for (size_t done = 0; done < count && !parcel->has_failed; done += DESCRIPTORS_AT_ONCE) {
		size_t part = MIN(count - done, DESCRIPTORS_AT_ONCE);

		if (parcel->is_received)
			receive_descriptors(parcel, fds + done, part);
		else
			send_descriptors(parcel, fds + done, part);
	}
}
