/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/runtime/writer_thread.h"

#include <errno.h>
#include <sys/stat.h>

#include "preload/common/base/descriptors.h"
#include "preload/common/base/text.h"

#define PATIENCE_NS (3 * NS_PER_SECOND)
#define WAITING_SAMPLE_BYTES_MAX ((size_t)256 << 10)

struct open_dump {
	struct dump_writer file;
	bool is_open;
	char path[PATH_MAX];
	struct frame_buffer samples;
	struct frame_buffer totals;
};

static void close_dump(struct open_dump *dump)
{
	if (dump->is_open)
		dump_writer_close(&dump->file);
	dump->is_open = false;
}

/* The totals are cumulative, so a dump that was removed is whole again after the next write. */
static bool was_removed(const struct open_dump *dump)
{
	struct stat status;

	return fstat(dump->file.append_fd, &status) < 0 || status.st_nlink == 0;
}

static int open_dump(struct writer_thread *writer, struct open_dump *dump)
{
	const struct origin *origin = writer->origin;
	int err;

	if (dump->is_open && !was_removed(dump))
		return 0;
	writer->preamble_is_due |= dump->is_open;
	close_dump(dump);
	err = identity_dump_path(dump->path, &origin->settings, &origin->process.job,
				 origin->process.host);
	if (err == 0)
		err = dump_writer_open(&dump->file, dump->path);
	dump->is_open = err == 0;
	return err;
}

static int write_frames(struct writer_thread *writer, struct open_dump *dump)
{
	int err = open_dump(writer, dump), samples_err;

	if (err == 0 && writer->preamble_is_due)
		err = dump_writer_append(&dump->file, &writer->preamble);
	if (err < 0)
		return err;
	writer->preamble_is_due = false;
	/* On a full disk the totals can still be overwritten, though nothing can be appended. */
	err = dump_writer_update(&dump->file, &dump->totals);
	samples_err = dump_writer_append(&dump->file, &dump->samples);
	return err < 0 ? err : samples_err;
}

static void note_failure(struct writer_thread *writer, const struct open_dump *dump, int err)
{
	if (writer->warning)
		return;
	text_format(writer->warning_text, sizeof(writer->warning_text),
		    "cannot write %s (%s): set DRAMTALLY_DIR to another directory", dump->path,
		    strerror(-err));
	writer->warning = writer->warning_text;
}

static void take(struct frame_buffer *waiting, struct frame_buffer *taken)
{
	struct frame_buffer spare = *taken;

	*taken = *waiting;
	*waiting = spare;
	waiting->used = 0;
}

static void write_on(void *argument)
{
	struct writer_thread *writer = argument;
	/* Without a private table the program could close our descriptors, so we write only at the
	 * end. */
	bool has_own_table = descriptors_make_private() == 0, stopping = false;
	struct open_dump dump = { 0 };

	while (!stopping) {
		unsigned int bell = writer->bell, posted;
		bool is_due;
		int err;

		own_thread_follow_credentials(&writer->thread);
		lock_take(&writer->lock);
		posted = writer->posted;
		stopping = writer->stopping;
		is_due = writer->totals.used && (has_own_table || writer->is_final);
		if (is_due) {
			take(&writer->samples, &dump.samples);
			take(&writer->totals, &dump.totals);
		}
		lock_release(&writer->lock);

		writer->busy_since_ns = clock_now();
		if (is_due && (err = write_frames(writer, &dump)) < 0)
			note_failure(writer, &dump, err);
		if (is_due && dump.is_open)
			kept_builds_store(&writer->builds, writer->origin);
		if (stopping || !has_own_table)
			close_dump(&dump);
		writer->busy_since_ns = 0;
		while (writer->written != posted)
			futex_advance(&writer->written);
		if (!stopping)
			futex_wait(&writer->bell, bell, NO_DEADLINE);
	}
	frame_buffer_free(&dump.samples);
	frame_buffer_free(&dump.totals);
}

int writer_thread_start(struct writer_thread *writer, const struct origin *origin)
{
	writer->origin = origin;
	return own_thread_start(&writer->thread, "dramtally-write", write_on, writer);
}

void writer_thread_add_frame(void *sink, enum frame_type type, const struct wire_layout *layout,
			     const void *sample)
{
	struct writer_thread *writer = sink;

	lock_take(&writer->lock);
	if (writer->samples.used < WAITING_SAMPLE_BYTES_MAX)
		frame_buffer_add(&writer->samples, type, layout, sample);
	lock_release(&writer->lock);
}

void writer_thread_post(struct writer_thread *writer, const struct dump_process *process,
			bool is_final)
{
	lock_take(&writer->lock);
	writer->totals.used = 0;
	frame_buffer_add(&writer->totals, FRAME_PROCESS, &dump_process_layout, process);
	writer->is_final = is_final;
	writer->posted++;
	lock_release(&writer->lock);
	futex_advance(&writer->bell);
}

/* Time that the thread has already spent in one write comes off the wait. */
static uint64_t patience_ends(const struct writer_thread *writer)
{
	uint64_t since = writer->busy_since_ns;

	return (since ? since : clock_now()) + PATIENCE_NS;
}

bool writer_thread_await(struct writer_thread *writer, uint64_t deadline)
{
	unsigned int wanted = writer->posted, written;

	while ((int)(wanted - (written = writer->written)) > 0)
		if (!futex_wait(&writer->written, written, deadline))
			return false;
	return true;
}

void writer_thread_flush(struct writer_thread *writer)
{
	const char *none = NULL;

	if (!writer_thread_await(writer, patience_ends(writer)))
		atomic_compare_exchange_strong(
			&writer->warning, &none,
			"the dump directory does not answer, so the end of the run may be missing: set DRAMTALLY_DIR to another directory");
}

bool writer_thread_stop(struct writer_thread *writer)
{
	uint64_t deadline = patience_ends(writer);

	if (!writer->thread.started)
		return true;
	lock_take(&writer->lock);
	writer->stopping = true;
	lock_release(&writer->lock);
	futex_advance(&writer->bell);
	return own_thread_join(&writer->thread, deadline);
}
