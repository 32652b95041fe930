/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <sys/types.h>

#include "preload/common/dump/frame.h"

/* Frames that wait to be written. A zeroed struct is empty. */
struct frame_buffer {
	uint8_t *data;
	size_t used;
	size_t size;
};

int frame_buffer_add(struct frame_buffer *buffer, enum frame_type type,
		     const struct wire_layout *layout, const void *record);
void frame_buffer_free(struct frame_buffer *buffer);

/*
 * One process's handle on the dump file. The step's other processes on this node write to the same
 * file; writer.c says how. The functions return 0 or -errno.
 */
struct dump_writer {
	int append_fd;
	int overwrite_fd;
	struct dump_slot {
		off_t offset;
		size_t size;
	} slots[2];
	unsigned int turn;
	struct arena scratch;
};

/* Creates the file and its directories if need be. */
int dump_writer_open(struct dump_writer *writer, const char *path);
void dump_writer_close(struct dump_writer *writer);

/* Adds all the frames in one write. */
int dump_writer_append(struct dump_writer *writer, const struct frame_buffer *frames);

/* Stores new totals, which are one FRAME_PROCESS, in place of the older of the two stored. */
int dump_writer_update(struct dump_writer *writer, const struct frame_buffer *totals);
