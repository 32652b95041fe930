/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * call-broker COMMAND...: runs the command with a socket as its standard input and output, on which
 * a request for the energy counter already waits. Prints what comes back, and ends as it does.
 */
#include <sys/wait.h>

#include "preload/common/counters/broker_protocol.h"
#include "tests/guest/programs/standin.h"

static void send_request(int channel)
{
	struct broker_offer request = { .protocol = BROKER_PROTOCOL, .config = 0x02 };
	FILE *file = fopen("/sys/bus/event_source/devices/power/type", "r");
	char type[16];

	require(file && fgets(type, sizeof(type), file), "the power PMU");
	fclose(file);
	request.type = strtoul(type, NULL, 10);
	require(write(channel, &request, sizeof(request)) > 0, "write");
}

static const char *state_of(int fd)
{
	uint64_t value_enabled_running[3];

	if (read(fd, value_enabled_running, sizeof(value_enabled_running)) <= 0)
		return "unreadable";
	return value_enabled_running[1] ? "enabled" : "disabled";
}

static bool print_offer(int channel)
{
	struct broker_attachment attachment;
	struct broker_offer offer;
	struct iovec data = { &offer, sizeof(offer) };
	struct msghdr message = { NULL, 0, &data, 1, &attachment, sizeof(attachment) };
	int fd = -1;

	if (recvmsg(channel, &message, 0) <= 0)
		return false;
	if (CMSG_FIRSTHDR(&message))
		memcpy(&fd, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof(fd));
	printf("%#llx %s\n", (unsigned long long)offer.config, fd < 0 ? "refused" : state_of(fd));
	return true;
}

int main(int argc, char **argv)
{
	int ends[2], status;

	require(argc > 1 && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0,
		"call-broker");
	send_request(ends[0]);
	if (fork() == 0) {
		dup2(ends[1], STDIN_FILENO);
		dup2(ends[1], STDOUT_FILENO);
		execvp(argv[1], argv + 1);
		require(false, argv[1]);
	}
	/* Our own copy of the far end stays open: closing it on an unread request resets the
	 * socket. */
	wait(&status);
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	while (print_offer(ends[0]))
		continue;
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}
