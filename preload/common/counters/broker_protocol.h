/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdalign.h>
#include <stdint.h>
#include <sys/socket.h>

/*
 * The broker talks and never listens. Its standard output is a Unix socket of type SOCK_SEQPACKET,
 * on which it sends one offer for each event that it tried to open, and then it exits.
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
