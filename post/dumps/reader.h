/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/dumps/find.h"
#include "preload/common/dump/frame.h"
#include "preload/common/dump/process.h"

/* Gets a dump's bytes off the disk, and tells whose dump it is. */

#define READER_BYTES_MAX (UINT64_C(4) << 30)

/* A buffer that is reused for one file after another. Set the first member and zero the rest. */
struct reader {
	bool follow_links;
	uint8_t *data;
	size_t size;
	size_t room;
};

void reader_free(struct reader *reader);

#define AUTO_READER __attribute__((cleanup(reader_free)))

/* Reads the whole file. 0, or -errno. */
int reader_read(struct reader *reader, const struct dump_file *file, struct failure *failure);

/* frame_next(), which also refuses a frame of a later format, with -EPROTO. */
int reader_next_frame(struct frame_cursor *cursor, struct frame *frame, const char *path,
		      struct failure *failure);

/* What a dump's first record says of it. */
struct dump_label {
	const struct dump_file *file;
	const char *job;
	const char *step;
	const char *array_task;	 /* Slurm's name for it, such as "80_1"; NULL outside an array */
	const char *run;	 /* the id that "dramtally run" gave the launch, or empty */
	const char *users_label; /* from --label, or empty */
	const char *host;
	bool simulated;
	uint64_t program; /* a hash of its name */
	uint64_t launch;  /* a hash of its build id, arguments and directory */
	uint64_t begin_wall_ns;
};

/*
 * Reads only the start of the file. Returns 0; -ENODATA for a dump that holds no whole record;
 * -EBADMSG for a file that is no dump; or an error of the two functions above.
 */
int reader_label(struct reader *reader, const struct dump_file *file, struct dump_label *label,
		 struct arena *arena, struct failure *failure);
