/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/node/rendezvous.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"

#define BACKLOG 4096

uint64_t rendezvous_name(const struct origin *origin, const char *purpose, const char *detail)
{
	const struct dump_process *process = &origin->process;
	const char *parts[] = {
		process->version,
		process->host,
		origin->settings.dir,
		origin->settings.events,
		process->job.id,
		purpose,
		detail,
	};
	uint64_t hash = hash_bytes(HASH_START, &process->uid, sizeof(process->uid));

	FOR_EACH(part, parts, ARRAY_SIZE(parts))
		hash = hash_text(hash, *part ? *part : "");
	return hash;
}

static bool is_own_user(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

static int open_socket(uint64_t name, bool to_hold)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int length = sprintf(address.sun_path + 1, "dramtally-%016" PRIx64, name);
	socklen_t size = (socklen_t)offsetof(struct sockaddr_un, sun_path[1 + length]);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), err;

	if (fd < 0)
		return -errno;
	if (to_hold)
		err = bind(fd, (struct sockaddr *)&address, size) || listen(fd, BACKLOG) ? -errno
											 : 0;
	else if (connect(fd, (struct sockaddr *)&address, size) < 0)
		err = -errno;
	else
		err = is_own_user(fd) ? 0 : -EPERM;
	if (err == 0)
		return fd;
	close(fd);
	return err;
}

int rendezvous_hold(uint64_t name)
{
	return open_socket(name, true);
}

int rendezvous_join(uint64_t name, uint64_t deadline, bool *holding)
{
	const struct timespec pause = clock_timespec(NS_PER_MS / 2);

	do {
		int fd = rendezvous_hold(name);

		*holding = fd >= 0;
		if (fd == -EADDRINUSE)
			fd = open_socket(name, false);
		/* The leader has just gone, does not listen yet, or has a full backlog. */
		if (fd != -ECONNREFUSED && fd != -EAGAIN)
			return fd;
		nanosleep(&pause, NULL);
	} while (clock_now() < deadline);
	return -ETIMEDOUT;
}

int rendezvous_accept(int listener)
{
	int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (fd < 0)
		return -errno;
	if (is_own_user(fd))
		return fd;
	close(fd);
	return -EAGAIN;
}
