/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/dump/frame.h"

#include <errno.h>
#include <string.h>

#include "preload/common/dump/crc32c.h"

#define CHECKSUM_OFFSET 8
#define CHECKSUMMED_IN_VAIN_MAX ((size_t)256 << 20)

/* Not valid UTF-8, so no name in a payload looks like the start of a frame. */
static const uint8_t magic[] = { 0xd7, 'D', 'T' };

static void put_little_endian(uint8_t *bytes, size_t count, size_t value)
{
	for (size_t i = 0; i < count; i++)
		bytes[i] = (uint8_t)(value >> 8 * i);
}

static uint32_t get_word(const uint8_t *bytes)
{
	return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static uint32_t checksum(const uint8_t *frame, size_t payload_size)
{
	return crc32c(crc32c(0, frame, CHECKSUM_OFFSET), frame + FRAME_HEADER_BYTES, payload_size);
}

void frame_seal(uint8_t *frame, enum frame_type type, size_t payload_size)
{
	memcpy(frame, magic, sizeof(magic));
	frame[3] = DUMP_VERSION;
	frame[4] = (uint8_t)type;
	put_little_endian(frame + 5, 3, payload_size);
	put_little_endian(frame + CHECKSUM_OFFSET, 4, checksum(frame, payload_size));
}

static bool take_frame(struct frame_cursor *cursor, struct frame *frame)
{
	const uint8_t *start = cursor->next;
	size_t left = (size_t)(cursor->end - start), size;

	if (left < FRAME_HEADER_BYTES || memcmp(start, magic, sizeof(magic)) != 0)
		return false;
	size = get_word(start + 4) >> 8;
	if (size > left - FRAME_HEADER_BYTES)
		return false;
	if (checksum(start, size) != get_word(start + CHECKSUM_OFFSET)) {
		cursor->checksummed_in_vain += size;
		return false;
	}
	*frame = (struct frame){ start[3], start[4], start + FRAME_HEADER_BYTES, size };
	cursor->next = frame->payload + size;
	return true;
}

int frame_next(struct frame_cursor *cursor, struct frame *frame)
{
	for (const uint8_t *first = cursor->next; cursor->next < cursor->end;) {
		const uint8_t *start = cursor->next, *candidate;

		if (take_frame(cursor, frame))
			return 1;
		if (cursor->checksummed_in_vain > CHECKSUMMED_IN_VAIN_MAX)
			return -E2BIG;
		candidate = memchr(start + 1, magic[0], (size_t)(cursor->end - start) - 1);
		cursor->next = candidate ? candidate : cursor->end;
		cursor->damaged_bytes += (size_t)(cursor->next - start);
		cursor->damaged_places += start == first;
	}
	return 0;
}
