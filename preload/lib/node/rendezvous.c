/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/node/rendezvous.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"
#include "preload/lib/os/procfs.h"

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

struct ucred rendezvous_peer(int fd)
{
	struct ucred peer = { .uid = (uid_t)-1 };
	socklen_t size = sizeof(peer);

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	return peer;
}

static bool is_within(enum rendezvous_scope scope, int fd)
{
	return scope == RENDEZVOUS_ANY_USER || rendezvous_peer(fd).uid == geteuid();
}

bool rendezvous_peer_is_stopped(int fd)
{
	return procfs_is_stopped(rendezvous_peer(fd).pid);
}

static socklen_t name_address(struct sockaddr_un *address, uint64_t name)
{
	char *abstract = address->sun_path + 1;

	text_format(abstract, sizeof(address->sun_path) - 1, "dramtally-%016" PRIx64, name);
	return (socklen_t)(abstract + strlen(abstract) - (char *)address);
}

static int open_socket(uint64_t name, enum rendezvous_scope scope, bool to_bind)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	socklen_t size = name_address(&address, name);
	int type = scope == RENDEZVOUS_ANY_USER ? SOCK_SEQPACKET : SOCK_STREAM;
	int fd = socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), err;

	if (fd < 0)
		return -errno;
	if (to_bind)
		err = bind(fd, (struct sockaddr *)&address, size) || listen(fd, BACKLOG) ? -errno
											 : 0;
	else if (connect(fd, (struct sockaddr *)&address, size) < 0)
		err = -errno;
	else
		err = is_within(scope, fd) ? 0 : -EPERM;
	if (err == 0)
		return fd;
	close(fd);
	return err;
}

int rendezvous_bind(uint64_t name)
{
	return open_socket(name, RENDEZVOUS_OWN_USER, true);
}

bool rendezvous_is_bound(uint64_t name)
{
	AUTO_CLOSE int fd = open_socket(name, RENDEZVOUS_OWN_USER, false);

	return fd >= 0 || fd == -EAGAIN;
}

int rendezvous_join(uint64_t name, enum rendezvous_scope scope, uint64_t deadline, bool *leads)
{
	const struct timespec pause = clock_timespec(NS_PER_MS / 2);

	do {
		int fd = open_socket(name, scope, true);

		*leads = fd >= 0;
		if (fd == -EADDRINUSE)
			fd = open_socket(name, scope, false);
		/* The leader has just gone, does not listen yet, or has a full backlog. */
		if (fd != -ECONNREFUSED && fd != -EAGAIN)
			return fd;
		nanosleep(&pause, NULL);
	} while (clock_now() < deadline);
	return -ETIMEDOUT;
}

int rendezvous_accept(int listener, enum rendezvous_scope scope)
{
	int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (fd < 0)
		return -errno;
	if (is_within(scope, fd))
		return fd;
	close(fd);
	return -EAGAIN;
}
