/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdalign.h>
#include <stdint.h>
#include <sys/socket.h>

/*
 * The protocol between dramtally-broker and its client, which is the library, the probe or
 * "dramtally calibrate". The broker holds cap_perfmon, and opens memory-controller events for a
 * user who may not.
 *
 * - The client makes a Unix socket pair of type SOCK_SEQPACKET, and starts the broker with one end
 *   as its standard output. It passes no arguments and no environment.
 * - The broker never reads. It tries every event that the built-in table has for this node, and
 *   sends one offer for each: the event's encoding, with the descriptor (SCM_RIGHTS) or the errno.
 * - The broker exits. The client sees end of file, and then collects the exit status.
 *
 * The client keeps the descriptors that match its plan, and closes the rest. They are disabled
 * until it enables them, and they outlive the broker.
 *
 * End of file alone does not show that all offers came. If the broker dies, exits with an error,
 * sends another protocol number or takes more than 10 s, the client closes all that it received. If
 * the client dies, the broker's next send fails and it exits, and the kernel closes what was in
 * flight. The broker trusts nothing from the client, and keeps no state between runs.
 */

#define BROKER_PROGRAM "dramtally-broker"
#define BROKER_PROTOCOL 1

struct broker_offer {
	uint32_t protocol;
	int32_t error; /* 0, and the descriptor comes with this message; or the open's -errno */
	uint32_t type;
	uint32_t cpu;
	uint64_t config;
	uint64_t config1;
	uint64_t config2;
};

struct broker_attachment {
	alignas(struct cmsghdr) char bytes[CMSG_SPACE(sizeof(int))];
};
