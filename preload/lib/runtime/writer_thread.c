/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/runtime/writer_thread.h"

#include <errno.h>
#include <sys/stat.h>

#include "preload/common/base/descriptors.h"
#include "preload/common/base/text.h"

#define PATIENCE_NS (3 * NS_PER_SECOND)
#define WAITING_SAMPLE_BYTES_MAX ((size_t)256 << 10)

struct desk {
	struct dump_writer writer;
	bool is_open;
	char path[PATH_MAX];
	struct frame_buffer samples;
	struct frame_buffer totals;
};

static void close_dump(struct desk *desk)
{
	if (desk->is_open)
		dump_writer_close(&desk->writer);
	desk->is_open = false;
}

/* The totals are cumulative, so a dump that was removed is whole again after the next write. */
static bool was_removed(const struct desk *desk)
{
	struct stat status;

	return fstat(desk->writer.append_fd, &status) < 0 || status.st_nlink == 0;
}

static int open_dump(struct writer_thread *writer_thread, struct desk *desk)
{
	const struct origin *origin = writer_thread->origin;
	int err;

	if (desk->is_open && !was_removed(desk))
		return 0;
	writer_thread->preamble_is_due |= desk->is_open;
	close_dump(desk);
	err = identity_dump_path(desk->path, &origin->settings, &origin->process.job,
				 origin->process.host);
	if (err == 0)
		err = dump_writer_open(&desk->writer, desk->path);
	desk->is_open = err == 0;
	return err;
}

static int write_frames(struct writer_thread *writer_thread, struct desk *desk)
{
	int err = open_dump(writer_thread, desk), samples_err;

	if (err == 0 && writer_thread->preamble_is_due)
		err = dump_writer_append(&desk->writer, &writer_thread->preamble);
	if (err < 0)
		return err;
	writer_thread->preamble_is_due = false;
	/* On a full disk the totals can still be overwritten, though nothing can be appended. */
	err = dump_writer_update(&desk->writer, &desk->totals);
	samples_err = dump_writer_append(&desk->writer, &desk->samples);
	return err < 0 ? err : samples_err;
}

static void note_failure(struct writer_thread *writer_thread, const struct desk *desk, int err)
{
	if (writer_thread->trouble)
		return;
	text_format(writer_thread->trouble_text, sizeof(writer_thread->trouble_text),
		    "cannot write %s (%s): set DRAMTALLY_DIR to another folder", desk->path,
		    strerror(-err));
	writer_thread->trouble = writer_thread->trouble_text;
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
	struct writer_thread *writer_thread = argument;
	/* In the application's own table we hold no descriptor for long, so we write only once. */
	bool has_own_table = descriptors_make_private() == 0, stopping = false;
	struct desk desk = { 0 };

	while (!stopping) {
		unsigned int bell = writer_thread->bell, posted;
		bool is_due;
		int err;

		own_thread_follow_credentials(&writer_thread->thread);
		lock_take(&writer_thread->lock);
		posted = writer_thread->posted;
		stopping = writer_thread->stopping;
		is_due = writer_thread->totals.used && (has_own_table || writer_thread->is_final);
		if (is_due) {
			take(&writer_thread->samples, &desk.samples);
			take(&writer_thread->totals, &desk.totals);
		}
		lock_release(&writer_thread->lock);

		writer_thread->busy_since_ns = clock_now();
		if (is_due && (err = write_frames(writer_thread, &desk)) < 0)
			note_failure(writer_thread, &desk, err);
		if (stopping || !has_own_table)
			close_dump(&desk);
		writer_thread->busy_since_ns = 0;
		while (writer_thread->written != posted)
			futex_advance(&writer_thread->written);
		if (!stopping)
			futex_wait(&writer_thread->bell, bell, NO_DEADLINE);
	}
	frame_buffer_free(&desk.samples);
	frame_buffer_free(&desk.totals);
}

int writer_thread_start(struct writer_thread *writer_thread, const struct origin *origin)
{
	writer_thread->origin = origin;
	return own_thread_start(&writer_thread->thread, "dramtally-write", write_on, writer_thread);
}

void writer_thread_add_frame(void *sink, enum frame_type type, const struct wire_layout *layout,
			     const void *sample)
{
	struct writer_thread *writer_thread = sink;

	lock_take(&writer_thread->lock);
	if (writer_thread->samples.used < WAITING_SAMPLE_BYTES_MAX)
		frame_buffer_add(&writer_thread->samples, type, layout, sample);
	lock_release(&writer_thread->lock);
}

void writer_thread_post(struct writer_thread *writer_thread, const struct dump_process *process,
			bool is_final)
{
	lock_take(&writer_thread->lock);
	writer_thread->totals.used = 0;
	frame_buffer_add(&writer_thread->totals, FRAME_PROCESS, &dump_process_layout, process);
	writer_thread->is_final = is_final;
	writer_thread->posted++;
	lock_release(&writer_thread->lock);
	futex_advance(&writer_thread->bell);
}

/* Time that the thread has already spent in one write comes off the wait. */
static uint64_t patience_ends(const struct writer_thread *writer_thread)
{
	uint64_t since = writer_thread->busy_since_ns;

	return (since ? since : clock_now()) + PATIENCE_NS;
}

void writer_thread_flush(struct writer_thread *writer_thread)
{
	uint64_t deadline = patience_ends(writer_thread);
	unsigned int wanted = writer_thread->posted, written;
	const char *none = NULL;

	while ((int)(wanted - (written = writer_thread->written)) > 0) {
		if (!futex_wait(&writer_thread->written, written, deadline)) {
			atomic_compare_exchange_strong(
				&writer_thread->trouble, &none,
				"the dump folder does not answer, so the end of the run may be missing: set DRAMTALLY_DIR to another folder");
			return;
		}
	}
}

bool writer_thread_stop(struct writer_thread *writer_thread)
{
	uint64_t deadline = patience_ends(writer_thread);

	if (!writer_thread->thread.started)
		return true;
	lock_take(&writer_thread->lock);
	writer_thread->stopping = true;
	lock_release(&writer_thread->lock);
	futex_advance(&writer_thread->bell);
	return own_thread_join(&writer_thread->thread, deadline);
}
