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

static int open_dump(struct scribe *scribe, struct desk *desk)
{
	const struct origin *origin = scribe->origin;
	int err;

	if (desk->is_open && !was_removed(desk))
		return 0;
	scribe->preamble_is_due |= desk->is_open;
	close_dump(desk);
	err = identity_dump_path(desk->path, &origin->settings, &origin->process.job,
				 origin->process.host);
	if (err == 0)
		err = dump_writer_open(&desk->writer, desk->path);
	desk->is_open = err == 0;
	return err;
}

static int write_frames(struct scribe *scribe, struct desk *desk)
{
	int err = open_dump(scribe, desk), samples_err;

	if (err == 0 && scribe->preamble_is_due)
		err = dump_writer_append(&desk->writer, &scribe->preamble);
	if (err < 0)
		return err;
	scribe->preamble_is_due = false;
	/* On a full disk the totals can still be overwritten, though nothing can be appended. */
	err = dump_writer_update(&desk->writer, &desk->totals);
	samples_err = dump_writer_append(&desk->writer, &desk->samples);
	return err < 0 ? err : samples_err;
}

static void note_failure(struct scribe *scribe, const struct desk *desk, int err)
{
	if (scribe->trouble)
		return;
	text_format(scribe->trouble_text, sizeof(scribe->trouble_text),
		    "cannot write %s (%s): set DRAMTALLY_DIR to another folder", desk->path,
		    strerror(-err));
	scribe->trouble = scribe->trouble_text;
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
	struct scribe *scribe = argument;
	/* In the application's own table we hold no descriptor for long, so we write only once. */
	bool has_own_table = descriptors_make_private() == 0, stopping = false;
	struct desk desk = { 0 };

	while (!stopping) {
		unsigned int bell = scribe->bell, posted;
		bool is_due;
		int err;

		pthread_mutex_lock(&scribe->lock);
		posted = scribe->posted;
		stopping = scribe->stopping;
		is_due = scribe->totals.used && (has_own_table || scribe->is_final);
		if (is_due) {
			take(&scribe->samples, &desk.samples);
			take(&scribe->totals, &desk.totals);
		}
		pthread_mutex_unlock(&scribe->lock);

		scribe->busy_since_ns = clock_now();
		if (is_due && (err = write_frames(scribe, &desk)) < 0)
			note_failure(scribe, &desk, err);
		if (stopping || !has_own_table)
			close_dump(&desk);
		scribe->busy_since_ns = 0;
		while (scribe->written != posted)
			futex_advance(&scribe->written);
		if (!stopping)
			futex_wait(&scribe->bell, bell, NO_DEADLINE);
	}
	frame_buffer_free(&desk.samples);
	frame_buffer_free(&desk.totals);
}

int scribe_start(struct scribe *scribe, const struct origin *origin)
{
	scribe->origin = origin;
	pthread_mutex_init(&scribe->lock, NULL);
	return own_thread_start(&scribe->thread, "dramtally-write", write_on, scribe);
}

void scribe_add_sample(struct scribe *scribe, enum frame_type type,
		       const struct wire_layout *layout, const void *sample)
{
	pthread_mutex_lock(&scribe->lock);
	if (scribe->samples.used < WAITING_SAMPLE_BYTES_MAX)
		frame_buffer_add(&scribe->samples, type, layout, sample);
	pthread_mutex_unlock(&scribe->lock);
}

void scribe_post(struct scribe *scribe, const struct dump_process *process, bool is_final)
{
	pthread_mutex_lock(&scribe->lock);
	scribe->totals.used = 0;
	frame_buffer_add(&scribe->totals, FRAME_PROCESS, &dump_process_layout, process);
	scribe->is_final = is_final;
	scribe->posted++;
	pthread_mutex_unlock(&scribe->lock);
	futex_advance(&scribe->bell);
}

/* Time that the thread has already spent in one write comes off the wait. */
static uint64_t patience_ends(const struct scribe *scribe)
{
	uint64_t since = scribe->busy_since_ns;

	return (since ? since : clock_now()) + PATIENCE_NS;
}

void scribe_flush(struct scribe *scribe)
{
	uint64_t deadline = patience_ends(scribe);
	unsigned int wanted = scribe->posted, written;
	const char *none = NULL;

	while ((int)(wanted - (written = scribe->written)) > 0) {
		if (!futex_wait(&scribe->written, written, deadline)) {
			atomic_compare_exchange_strong(
				&scribe->trouble, &none,
				"the dump folder does not answer, so the end of the run may be missing: set DRAMTALLY_DIR to another folder");
			return;
		}
	}
}

bool scribe_stop(struct scribe *scribe)
{
	uint64_t deadline = patience_ends(scribe);

	if (!scribe->thread.started)
		return true;
	pthread_mutex_lock(&scribe->lock);
	scribe->stopping = true;
	pthread_mutex_unlock(&scribe->lock);
	futex_advance(&scribe->bell);
	return own_thread_join(&scribe->thread, deadline);
}
