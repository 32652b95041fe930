/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "preload/common/base/wire.h"

/*
 * A dump is a sequence of frames, appended by all the processes of one step on one node:
 *
 *	magic (3) | version (1) | type (1) | payload length (3) | CRC-32C (4) | payload
 *
 * Numbers are little-endian. The checksum covers the first eight bytes and the payload, which is
 * one record (preload/common/base/wire.h) and then any padding. docs/reference/dump-format.md has
 * the rest.
 */

#define DUMP_VERSION 1
#define FRAME_HEADER_BYTES 12
#define FRAME_PAYLOAD_MAX 0xffffff

enum frame_type {
	FRAME_PLAN = 1,	       /* struct plan */
	FRAME_PROCESS = 2,     /* struct dump_process */
	FRAME_SAMPLE = 3,      /* struct dump_sample */
	FRAME_TRAFFIC = 4,     /* struct dump_traffic */
	FRAME_PAST_PERIOD = 5, /* struct dump_past_period */
};

struct frame {
	unsigned int version;
	unsigned int type;
	const uint8_t *payload;
	size_t size;
};

/* Writes the header in front of a payload that is already at frame + FRAME_HEADER_BYTES. */
void frame_seal(uint8_t *frame, enum frame_type type, size_t payload_size);

/* Walks over a dump in memory. Set the first two members and zero the rest. */
struct frame_cursor {
	const uint8_t *next;
	const uint8_t *end;
	size_t damaged_bytes;
	size_t damaged_places;
	size_t checksummed_in_vain;
};

/*
 * Finds the next frame with a right checksum, of any version and type, and skips all else. Returns
 * 1, or 0 at the end. Returns -E2BIG if the data has so many false headers that checking them all
 * would take too long.
 */
int frame_next(struct frame_cursor *cursor, struct frame *frame);
