/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/dumps/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

/* How much of a file is read to find its first record: at the first try, and at the second. */
#define LABEL_NEAR_BYTES ((size_t)32 << 10)
#define LABEL_FAR_BYTES ((size_t)64 << 20)

/*
 * On AMD's processors, read() is more than twice as fast into a buffer that is aligned to a page.
 * A large dump gets huge pages, or the page faults would cost more than the reading.
 */
#define PAGE_BYTES ((size_t)4 << 10)
#define HUGE_PAGE_BYTES ((size_t)2 << 20)

/* Of struct dump_process: up to and including begin_wall_ns. */
#define FIELDS_TO_LABEL 24

void reader_free(struct reader *reader)
{
	free(reader->data);
	*reader = (struct reader){ reader->follow_links };
}

static int cannot_read(const char *path, struct failure *failure)
{
	int err = errno;

	return failure_set(failure, -err, "cannot read %s: %s; check its permissions", path,
			   strerror(err));
}

static void make_room(struct reader *reader, size_t bytes)
{
	size_t page = bytes < HUGE_PAGE_BYTES ? PAGE_BYTES : HUGE_PAGE_BYTES;

	free(reader->data);
	reader->room = roundup(bytes, page);
	reader->data = must_have(aligned_alloc(page, reader->room));
	if (page == HUGE_PAGE_BYTES)
		madvise(reader->data, reader->room, MADV_HUGEPAGE);
}

/* Reads the start of the file. With mmap(), a file that shrank would kill us with SIGBUS. */
static int read_start(struct reader *reader, const struct dump_file *file, size_t most,
		      struct failure *failure)
{
	const char *path = file->path;
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK |
					       (reader->follow_links ? 0 : O_NOFOLLOW));
	struct stat status;
	size_t wanted;

	if (fd < 0 || fstat(fd, &status) < 0)
		return cannot_read(path, failure);
	/* A directory above it may have become a link since it was found. */
	if (status.st_uid != file->owner)
		return failure_set(failure, -ESTALE,
				   "%s was replaced while it was being read: try again", path);
	if ((uint64_t)status.st_size > READER_BYTES_MAX)
		return failure_set(failure, -E2BIG,
				   "%s is beyond the limit of 4 GiB for a dump: leave it out",
				   path);
	wanted = S_ISREG(status.st_mode) ? MIN((size_t)status.st_size, most) : 0;
	if (wanted >= reader->room)
		make_room(reader, wanted + wanted / 8 + 1);
	for (reader->size = 0; reader->size < wanted;) {
		ssize_t got = TEMP_FAILURE_RETRY(
			read(fd, reader->data + reader->size, wanted - reader->size));

		if (got < 0)
			return cannot_read(path, failure);
		if (got == 0)
			break;
		reader->size += (size_t)got;
	}
	return 0;
}

int reader_read(struct reader *reader, const struct dump_file *file, struct failure *failure)
{
	return read_start(reader, file, SIZE_MAX, failure);
}

int reader_next_frame(struct frame_cursor *cursor, struct frame *frame, const char *path,
		      struct failure *failure)
{
	int found = frame_next(cursor, frame);

	if (found < 0)
		return failure_set(failure, found,
				   "%s holds too many false frames to be read: leave it out", path);
	if (found && frame->version > DUMP_VERSION)
		return failure_set(
			failure, -EPROTO,
			"%s is a dump of format %u, and this dramtally reads up to format %d: use the release that wrote it, or a later one",
			path, frame->version, DUMP_VERSION);
	return found;
}

/* Whether the file starts with the magic number, or with as much of it as the file is long. */
static bool begins_as_a_dump(const struct reader *reader)
{
	uint8_t header[FRAME_HEADER_BYTES];

	frame_seal(header, FRAME_PLAN, 0);
	return memcmp(reader->data, header, MIN(reader->size, 3)) == 0;
}

static void describe(struct dump_label *label, const struct dump_process *process,
		     struct arena *arena)
{
	label->job = FORMAT(arena, "%s", process->job.id);
	label->step = FORMAT(arena, "%s", process->job.step);
	if (process->job.array_job[0])
		label->array_task =
			FORMAT(arena, "%s_%s", process->job.array_job, process->job.array_task);
	label->run = FORMAT(arena, "%s", process->job.run);
	label->users_label = FORMAT(arena, "%s", process->job.label);
	label->host = FORMAT(arena, "%s", process->host);
	label->simulated = process->simulated;
	label->program = hash_text(HASH_START, text_base_name(process->program));
	label->launch = hash_text(hash_text(process->arguments_hash, process->build_id),
				  process->directory);
	label->begin_wall_ns = process->begin_wall_ns;
}

static int find_label(const struct reader *reader, struct dump_label *label, struct arena *arena,
		      struct failure *failure)
{
	struct frame_cursor cursor = { reader->data, reader->data + reader->size };
	bool is_dump = begins_as_a_dump(reader);
	AUTO_ARENA struct arena scratch = { 0 };
	const char *path = label->file->path;
	struct dump_process process;
	struct frame frame;
	int found;

	while ((found = reader_next_frame(&cursor, &frame, path, failure)) > 0) {
		is_dump = true;
		if (frame.type != FRAME_PROCESS)
			continue;
		if (wire_peek(&dump_process_layout, FIELDS_TO_LABEL, &process, frame.payload,
			      frame.size, &scratch) == 0) {
			describe(label, &process, arena);
			return 0;
		}
		arena_reset(&scratch);
	}
	if (found < 0)
		return found;
	if (!is_dump)
		return failure_set(
			failure, -EBADMSG,
			"%s is not a dramtally dump: give a HOST.dump file, or a directory that holds some",
			path);
	return failure_set(
		failure, -ENODATA,
		"%s holds no whole record: it was cut short or damaged, or its job has only just begun",
		path);
}

int reader_label(struct reader *reader, const struct dump_file *file, struct dump_label *label,
		 struct arena *arena, struct failure *failure)
{
	int err = read_start(reader, file, LABEL_NEAR_BYTES, failure);

	*label = (struct dump_label){ file };
	if (err < 0)
		return err;
	err = find_label(reader, label, arena, failure);
	if ((err != -ENODATA && err != -EBADMSG) || reader->size < LABEL_NEAR_BYTES)
		return err;
	return read_start(reader, file, LABEL_FAR_BYTES, failure)
		       ?: find_label(reader, label, arena, failure);
}
