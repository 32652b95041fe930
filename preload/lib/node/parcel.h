/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Memory and descriptors on their way from one process to another of the same user and release,
 * over a stream socket. Both sides make the same calls, so one function can serve for both. After a
 * failure the calls do nothing, and what was to be received is undefined, but for the descriptors.
 */
struct parcel {
	int socket;
	bool is_received; /* or else sent */
	uint64_t deadline;
	bool has_failed;
};

void parcel_carry(struct parcel *parcel, void *data, size_t size);

#define PARCEL_CARRY(parcel, variable) parcel_carry(parcel, &(variable), sizeof(variable))

/* Negative ones pass as they are. The receiver's must be negative before, and are its to close. */
void parcel_carry_descriptors(struct parcel *parcel, int *fds, size_t count);
