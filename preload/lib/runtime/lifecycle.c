/* SPDX-License-Identifier: BSD-3-Clause */
/* When a process's recording starts and ends, as seen from the application's threads. */

#include "preload/lib/runtime/lifecycle.h"

#include "preload/lib/os/guest.h"
#include "preload/lib/os/procfs.h"
#include "preload/lib/runtime/messages.h"
#include "preload/lib/runtime/sampler.h"

USED_AT_STARTUP static struct recording *_Atomic current;
static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;

/* Nothing that the application does will start a recording, or start it again. */
static atomic_bool is_decided;
static bool parent_was_recording;
static uint64_t mpi_init_entered_ns;
static struct recording *paused;

/* NULL in a child that vfork() or clone() made behind our back. */
static struct recording *own_recording(void)
{
	struct recording *recording = current;

	return recording && recording->pid == getpid() ? recording : NULL;
}

/* With "starting" held. */
static struct recording *start(struct self_start self_start)
{
	const struct origin *origin;

	if (current)
		return own_recording();
	origin = origin_get();
	if (!origin)
		return NULL;
	threads_follow();
	current = sampler_start(origin, &origin->process, self_start);
	return current;
}

static void open_window(struct recording *recording, bool is_kept)
{
	if (is_kept)
		recording->is_kept = true;
	sampler_open_window(recording);
	messages_tell_what_is_recorded(recording);
}

void lifecycle_follow_policy(struct policy policy)
{
	KEEP_ERRNO;
	HOLD_CANCELLATION;
	struct recording *recording;

	if (policy.action == POLICY_WAIT)
		return;
	pthread_mutex_lock(&starting);
	recording = start(policy.self_start);
	if (recording && policy.action != POLICY_WATCH)
		open_window(recording, policy.action == POLICY_RECORD);
	pthread_mutex_unlock(&starting);
}

bool runtime_trigger(void)
{
	if (UNLIKELY(!is_decided)) {
		KEEP_ERRNO;
		HOLD_CANCELLATION;
		struct recording *recording;

		pthread_mutex_lock(&starting);
		if (!is_decided && (recording = start((struct self_start){ 0 })))
			open_window(recording, true);
		is_decided = true;
		pthread_mutex_unlock(&starting);
	}
	return runtime_recording;
}

void runtime_mpi_init_entered(void)
{
	KEEP_ERRNO;
	HOLD_CANCELLATION;
	struct recording *recording;

	pthread_mutex_lock(&starting);
	recording = start((struct self_start){ 0 });
	is_decided = true;
	/* MPI_Init may follow MPI_Session_init, whose window then goes on. */
	if (recording && !mpi_init_entered_ns) {
		threads_take_lead();
		sampler_mpi_init_entered(recording);
	}
	threads_creating_for_mpi(true);
	mpi_init_entered_ns = clock_now();
	pthread_mutex_unlock(&starting);
}

void runtime_mpi_init_returned(const struct mpi_world *world)
{
	KEEP_ERRNO;
	struct recording *recording = own_recording();

	threads_creating_for_mpi(false);
	if (!recording || !world)
		return;
	recording->is_kept = true;
	sampler_mpi_init_returned(recording, world, clock_now() - mpi_init_entered_ns);
	messages_tell_what_is_recorded(recording);
}

void runtime_mpi_finalize_entered(void)
{
	KEEP_ERRNO;
	struct recording *recording = own_recording();

	if (recording)
		sampler_mpi_finalize_entered(recording);
}

void runtime_mpi_finalize_returned(void)
{
	KEEP_ERRNO;
	struct recording *recording = own_recording();

	if (recording)
		sampler_mpi_finalize_returned(recording);
}

static bool checkpoint(enum ending ending)
{
	KEEP_ERRNO;
	struct recording *recording = own_recording();

	if (!recording || !runtime_recording)
		return false;
	sampler_checkpoint(recording, ending);
	messages_tell_trouble(recording);
	return recording->is_kept;
}

void runtime_mpi_abort_entered(void)
{
	checkpoint(ENDING_ABORT);
}

bool runtime_read_counters(unsigned int scope, struct counter_reading *reading)
{
	KEEP_ERRNO;
	struct recording *recording = current;

	return runtime_recording && recording && recording->has_counters && own_recording() &&
	       sampler_read_counters(recording, scope, reading);
}

bool lifecycle_before_exec(char entry[CONTINUATION_BYTES])
{
	if (checkpoint(ENDING_EXEC))
		return continuation_write(entry, &current->origin->process.job);
	/* After MPI_Finalize the last totals may still be on their way. */
	if (own_recording())
		writer_thread_flush(&current->writer_thread);
	return false;
}

void lifecycle_exec_failed(void)
{
	checkpoint(ENDING_NONE);
}

void lifecycle_exit(void)
{
	KEEP_ERRNO;
	struct recording *recording = own_recording();

	if (!recording)
		return;
	is_decided = true;
	sampler_finish(recording, ENDING_COMPLETE);
	messages_tell_trouble(recording);
}

bool lifecycle_pause(void)
{
	KEEP_ERRNO;
	HOLD_CANCELLATION;

	if (!own_recording())
		return false;
	pthread_mutex_lock(&starting);
	paused = current;
	if (paused) {
		sampler_finish(paused, ENDING_EXEC);
		sampler_join(paused);
		current = NULL;
	}
	return true;
}

/* The new record has the old one's lineage, as after an exec. */
void lifecycle_resume(void)
{
	KEEP_ERRNO;
	HOLD_CANCELLATION;

	if (paused && paused->window == WINDOW_AHEAD) {
		current =
			sampler_start(paused->origin, &paused->origin->process, paused->self_start);
	} else if (paused && paused->process.ending == ENDING_EXEC) {
		paused->process.ending = ENDING_NONE;
		paused->process.mpi_init_ns = 0;
		current = sampler_start(paused->origin, &paused->process, paused->self_start);
		if (current)
			open_window(current, paused->is_kept);
	}
	pthread_mutex_unlock(&starting);
}

static void thread_began(void)
{
	struct recording *recording = own_recording();

	if (recording)
		sampler_thread_began(recording);
}

static void thread_ended(void)
{
	struct recording *recording = current;

	if (recording)
		sampler_thread_ended(recording);
}

/* If ours were the last threads, exit() would run on one of them, or never. */
static void last_thread_ends(void)
{
	HOLD_CANCELLATION;
	struct recording *recording = own_recording();

	if (!recording)
		return;
	lifecycle_exit();
	if (!sampler_join(recording) && procfs_running_threads() <= 2)
		exit(EXIT_SUCCESS);
}

const struct thread_observer lifecycle_thread_observer = { thread_began, thread_ended,
							   last_thread_ends };

void lifecycle_forked(void)
{
	parent_was_recording = current != NULL;
	current = NULL;
	runtime_recording = is_decided = false;
	mpi_init_entered_ns = 0;
	pthread_mutex_init(&starting, NULL);
}

void lifecycle_watch_child(void)
{
	if (parent_was_recording)
		lifecycle_follow_policy(policy_for_child());
}
