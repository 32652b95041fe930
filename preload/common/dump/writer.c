/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Writing a dump so that a killed job still has a report.
 *
 * All processes of one step on one node write to the same file, and take no lock. A reader may open
 * it at any time. Plans and timeline samples are only ever appended, each batch in one write() with
 * O_APPEND, so different processes do not interleave within a batch.
 *
 * A process's totals change for as long as it runs, and appending every version would make the file
 * grow without limit. So each process owns two slots in the file, and overwrites them in turn. A
 * slot is one padded frame. Each version of the totals has a higher sequence number than the last.
 *
 * - A slot starts out unallocated. When the totals do not fit the slot whose turn it is, a new slot
 *   is appended, with room to spare. The old one stays behind as a valid frame with a
 *   lower sequence number.
 * - Only one slot is being written at a time, and the turn passes only after a complete write. So
 *   if the process dies, or the disk fills, in the middle of a write, the other slot is still
 *   whole, and only the newest version is lost.
 * - A reader skips every frame whose checksum is wrong, and takes each process's frame with the
 *   highest sequence number. It needs to know nothing of slots.
 *
 * No process writes into another's slot. One that dies leaves at worst a torn frame, and the reader
 * finds the next frame by its magic number. Nobody has to clean up after it.
 */

#include "preload/common/dump/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "preload/common/base/path.h"

#define FIRST_BUFFER_BYTES ((size_t)16 << 10)
#define LARGE_TOTALS_BYTES ((size_t)96 << 10)
#define FULL_STACKS_BYTES ((size_t)224 << 10)

static int grow(struct frame_buffer *buffer, size_t needed)
{
	size_t size = MAX(2 * needed, FIRST_BUFFER_BYTES);
	void *data = buffer->data ? mremap(buffer->data, buffer->size, size, MREMAP_MAYMOVE)
				  : mmap(NULL, size, PROT_READ | PROT_WRITE,
					 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (data == MAP_FAILED)
		return -ENOMEM;
	buffer->data = data;
	buffer->size = size;
	return 0;
}

int frame_buffer_add(struct frame_buffer *buffer, enum frame_type type,
		     const struct wire_layout *layout, const void *record)
{
	size_t start = buffer->used + FRAME_HEADER_BYTES,
	       size = wire_encode(layout, record, NULL, 0);

	if (size > FRAME_PAYLOAD_MAX)
		return -E2BIG;
	if (start + size > buffer->size && grow(buffer, start + size) < 0)
		return -ENOMEM;
	wire_encode(layout, record, buffer->data + start, size);
	frame_seal(buffer->data + buffer->used, type, size);
	buffer->used = start + size;
	return 0;
}

void frame_buffer_free(struct frame_buffer *buffer)
{
	if (buffer->data)
		munmap(buffer->data, buffer->size);
	*buffer = (struct frame_buffer){ 0 };
}

int dump_writer_open(struct dump_writer *writer, const char *path)
{
	/* With O_NONBLOCK, a FIFO that somebody has put at this path cannot hang us. */
	const int flags = O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
	int err = path_make_directories(path);

	*writer = (struct dump_writer){ .append_fd = -1, .overwrite_fd = -1 };
	if (err < 0)
		return err;
	/* Two descriptors, because Linux makes pwrite() append where O_APPEND is set. */
	writer->append_fd = open(path, flags | O_APPEND | O_CREAT, 0666);
	if (writer->append_fd >= 0)
		writer->overwrite_fd = open(path, flags);
	if (writer->overwrite_fd < 0) {
		err = -errno;
		dump_writer_close(writer);
	}
	return err;
}

void dump_writer_close(struct dump_writer *writer)
{
	cleanup_close(&writer->append_fd);
	cleanup_close(&writer->overwrite_fd);
	arena_free(&writer->scratch);
	writer->append_fd = writer->overwrite_fd = -1;
}

/* A short write cannot be continued, since another process may have appended meanwhile. */
static int append(struct dump_writer *writer, const void *data, size_t size)
{
	ssize_t written = TEMP_FAILURE_RETRY(write(writer->append_fd, data, size));

	if (written >= 0 && (size_t)written < size)
		/* Try one more byte, only to get the errno that explains the short write. */
		return write(writer->append_fd, "", 1) < 0 ? -errno : -ENOSPC;
	return written < 0 ? -errno : 0;
}

int dump_writer_append(struct dump_writer *writer, const struct frame_buffer *frames)
{
	return frames->used ? append(writer, frames->data, frames->used) : 0;
}

/*
 * Counts take more bytes as they grow, so a new slot gets room to spare. Large totals are mostly
 * stacks, and get room for all that there can be, since each outgrown slot stays in the file.
 */
static size_t room_for(size_t bytes)
{
	size_t room = MAX(bytes * 3 / 2, bytes > LARGE_TOTALS_BYTES ? FULL_STACKS_BYTES : 0);

	return MIN(room, FRAME_HEADER_BYTES + FRAME_PAYLOAD_MAX);
}

int dump_writer_update(struct dump_writer *writer, const struct frame_buffer *totals)
{
	struct dump_slot *slot = &writer->slots[writer->turn];
	bool outgrown = totals->used > slot->size;
	size_t size = outgrown ? room_for(totals->used) : slot->size;
	uint8_t *frame;

	arena_reset(&writer->scratch);
	frame = arena_alloc(&writer->scratch, size, 1);
	if (!frame)
		return -ENOMEM;
	memcpy(frame, totals->data, totals->used);
	frame_seal(frame, FRAME_PROCESS, size - FRAME_HEADER_BYTES);

	if (outgrown) {
		int err = append(writer, frame, size);

		if (err < 0)
			return err;
		*slot = (struct dump_slot){ lseek(writer->append_fd, 0, SEEK_CUR) - (off_t)size,
					    size };
	} else {
		ssize_t written =
			TEMP_FAILURE_RETRY(pwrite(writer->overwrite_fd, frame, size, slot->offset));

		if (written != (ssize_t)size)
			return written < 0 ? -errno : -ENOSPC;
	}
	writer->turn ^= 1;
	return 0;
}
