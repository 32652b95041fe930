/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/runtime/sampler.h"

#include <string.h>
#include <sys/wait.h>

#include "preload/common/base/descriptors.h"
#include "preload/lib/os/alloc.h"
#include "preload/lib/os/guest.h"
#include "preload/lib/os/procfs.h"
#include "preload/lib/runtime/pauses.h"
#include "preload/lib/threads/annex.h"

#define PATIENCE_NS (3 * NS_PER_SECOND / 2)
#define ORPHAN_CHECK_NS NS_PER_SECOND
#define FINALIZE_HEAD_START_NS NS_PER_MS
#define FIRST_WRITE_NS (2 * NS_PER_MS)
#define ENDINGS_FOR_A_SWEEP 32
#define ENDINGS_UNSWEPT_MAX 256
#define MPI_LIBRARY_BYTES_MAX 128

static uint64_t interval_ns(const struct recording *recording)
{
	uint64_t fixed = recording->origin->settings.interval_ns;

	return fixed ? fixed : timeline_interval_ns(clock_now() - recording->process.begin_ns);
}

/* Ticks fall on instants of the wall clock, so that all processes and nodes share them. */
static uint64_t next_tick_ns(const struct recording *recording)
{
	uint64_t period = MIN(interval_ns(recording), NS_PER_SECOND);
	uint64_t wait = period - clock_ns(CLOCK_REALTIME) % period;

	return clock_now() + wait + (wait < period / 16 ? period : 0);
}

static void tick(struct recording *recording)
{
	uint64_t interval = interval_ns(recording);
	/* The two clocks drift, so a tick may come a little before its instant. */
	uint64_t wall_ns = clock_ns(CLOCK_REALTIME) + MIN(interval, NS_PER_SECOND) / 32;
	bool ends_interval = wall_ns / interval != recording->interval_began_wall_ns / interval;

	if (ends_interval)
		recording->interval_began_wall_ns = wall_ns;
	recording_tick(recording, ends_interval);
}

static bool has_seen_real_work(void)
{
	return clock_ns(CLOCK_PROCESS_CPUTIME_ID) >= REAL_WORK_NS * sources_slowdown();
}

/* Opens the window if it is time to. Returns when to look again. */
static uint64_t consider_self_start(struct recording *recording, uint64_t born_ns)
{
	const struct self_start *start = &recording->self_start;
	uint64_t now = clock_now(), look_at = start->at_ns ? start->at_ns : NO_DEADLINE;
	/* A program that has long been idle is looked at less often. */
	uint64_t pause = MIN(MAX((now - born_ns) / 16, REAL_WORK_NS / 2), NS_PER_SECOND);

	if (now < look_at && !(start->on_real_work && has_seen_real_work()))
		return start->on_real_work ? MIN(look_at, now + pause) : look_at;
	recording->is_kept = true;
	planning_allow(&recording->planning, PLAN_AWAITED_NS);
	recording_open_window(recording);
	recording_publish(recording);
	return now;
}

static void sweep_threads(struct recording *recording, void *unused)
{
	recording->unswept_endings = 0;
	thread_list_sweep(&recording->thread_list);
}

/* Returns when to come back. "tick_at" is 0 while there is nothing to read. */
static uint64_t do_rounds(struct recording *recording, uint64_t born_ns, uint64_t *tick_at)
{
	uint64_t quick_tick_at;

	if (recording->prepares_early)
		recording_prepare(recording);
	sweep_threads(recording, NULL);
	if (recording->published_stamp != recording->election.stamp)
		recording_publish(recording);
	if (recording->window != WINDOW_OPEN && !election_is_reading(&recording->election)) {
		*tick_at = 0;
		return consider_self_start(recording, born_ns);
	}
	if (*tick_at && clock_now() >= *tick_at) {
		tick(recording);
		*tick_at = 0;
	}
	if (!*tick_at)
		*tick_at = next_tick_ns(recording);
	quick_tick_at = recording->window == WINDOW_OPEN
				? thread_list_quick_tick(&recording->thread_list)
				: 0;
	return quick_tick_at ? MIN(quick_tick_at, *tick_at) : *tick_at;
}

static void write_last(struct recording *recording, void *argument)
{
	enum ending ending = (enum ending)(uintptr_t)argument;
	bool was_open = recording->window == WINDOW_OPEN;

	if (ending == ENDING_COMPLETE && recording->process.uses_mpi)
		ending = ENDING_EXIT_WITHOUT_FINALIZE;
	recording_close_window(recording, ending, clock_now());
	election_resign(&recording->election);
	if (was_open || recording->published_stamp != recording->election.stamp)
		recording_publish(recording);
	recording->is_stopping = true;
}

/*
 * If the application's last thread ends by the exit system call, the kernel waits for ours. We then
 * end the process as it would have ended.
 */
static void end_if_orphaned(struct recording *recording)
{
	unsigned int ours = 1 + own_thread_is_running(&recording->writer.thread) +
			    own_thread_is_running(&recording->watch.thread) + annexes_count();
	int status;

	if (!procfs_has_only_threads(ours, &status))
		return;
	write_last(recording, (void *)(uintptr_t)ENDING_COMPLETE);
	writer_thread_flush(&recording->writer);
	KERNEL_CALL(SYS_exit_group, WEXITSTATUS(status));
}

static void sample_on(void *argument)
{
	struct recording *recording = argument;
	uint64_t born_ns = clock_now(), checked_ns = born_ns, tick_at = 0;
	struct pause_watch pauses = { 0 };

	annexes_forget();
	recording->has_own_table = descriptors_make_private() == 0;
	for (;;) {
		unsigned int bell = recording->mailbox.bell;
		uint64_t wake_at;

		mailbox_serve(&recording->mailbox, recording);
		if (recording->is_stopping)
			break;
		wake_at = do_rounds(recording, born_ns, &tick_at);
		if (clock_now() - checked_ns >= ORPHAN_CHECK_NS / 5) {
			end_if_orphaned(recording);
			checked_ns = clock_now();
		}
		wake_at = MIN(wake_at, clock_now() + ORPHAN_CHECK_NS);
		pause_watch_expect(&pauses, wake_at);
		futex_wait(&recording->mailbox.bell, bell, wake_at);
		if (recording->window == WINDOW_OPEN)
			pause_watch_check(&pauses, &recording->process, &recording->arena);
	}
	mailbox_close(&recording->mailbox);
	watch_stop(&recording->watch);
	thread_list_close(&recording->thread_list);
	annexes_stop();
}

struct recording *sampler_start(const struct origin *origin, const struct dump_process *process,
				struct self_start self_start)
{
	struct recording *recording = alloc_forever(sizeof(*recording));

	if (!recording)
		return NULL;
	recording->origin = origin;
	recording->pid = getpid();
	recording->process = *process;
	recording->self_start = self_start;
	if (writer_thread_start(&recording->writer, origin) == 0 &&
	    own_thread_start(&recording->sampler, "dramtally", sample_on, recording) == 0)
		return recording;
	writer_thread_stop(&recording->writer);
	return NULL;
}

static void open_window(struct recording *recording, void *unused)
{
	recording_open_window(recording);
	recording_publish(recording);
}

void sampler_open_window(struct recording *recording)
{
	planning_allow(&recording->planning, PLAN_AWAITED_NS);
	mailbox_ask(&recording->mailbox, open_window, NULL);
}

static void enter_mpi_init(struct recording *recording, void *unused)
{
	recording_take_back_window(recording);
	planning_allow(&recording->planning, PLAN_UNHURRIED_NS);
	recording->prepares_early = true;
}

void sampler_mpi_init_entered(struct recording *recording)
{
	mailbox_ask(&recording->mailbox, enter_mpi_init, NULL);
}

struct mpi_start {
	const struct mpi_world *world;
	uint64_t init_ns;
};

static void leave_mpi_init(struct recording *recording, void *argument)
{
	const struct mpi_start *start = argument;
	const struct mpi_world *world = start->world;
	struct dump_process *process = &recording->process;

	process->uses_mpi = true;
	process->rank = world->rank >= 0 ? world->rank : process->task;
	process->ranks = world->rank >= 0 ? world->size : process->tasks;
	process->mpi_library = arena_strndup(
		&recording->arena, world->library ? world->library : "", MPI_LIBRARY_BYTES_MAX);
	process->mpi_bytes_known = world->bytes_known;
	process->mpi_init_ns += start->init_ns;
	open_window(recording, NULL);
}

void sampler_mpi_init_returned(struct recording *recording, const struct mpi_world *world,
			       uint64_t init_ns)
{
	planning_allow(&recording->planning, PLAN_AWAITED_NS);
	mailbox_ask(&recording->mailbox, leave_mpi_init, &(struct mpi_start){ world, init_ns });
	/* The first write is the longest. Later it would take the CPU from one rank and not
	 * another. */
	writer_thread_await(&recording->writer, clock_now() + FIRST_WRITE_NS);
}

/* By waking we may have taken the rank's CPU. We sleep a little, so that it is not held up. */
static void enter_mpi_finalize(struct recording *recording, void *unused)
{
	uint64_t entered_ns = recording->mpi_finalize_entered_ns;
	unsigned int bell = recording->mailbox.bell;

	if (!recording->mailbox.requests)
		futex_wait(&recording->mailbox.bell, bell, entered_ns + FINALIZE_HEAD_START_NS);
	recording_close_window(recording, ENDING_COMPLETE, entered_ns);
	recording_publish(recording);
}

/* A batch thread that wakes waits for its turn. Beside a real-time job it would never get one. */
static void stop_preempting(const struct own_thread *thread)
{
	if (own_thread_is_running(thread) &&
	    KERNEL_CALL(SYS_sched_getscheduler, thread->tid) == SCHED_OTHER)
		KERNEL_CALL(SYS_sched_setscheduler, thread->tid, SCHED_BATCH,
			    &(struct sched_param){});
}

void sampler_mpi_finalize_entered(struct recording *recording)
{
	uint64_t never = 0;

	if (!atomic_compare_exchange_strong(&recording->mpi_finalize_entered_ns, &never,
					    clock_now()))
		return;
	stop_preempting(&recording->sampler);
	recording->mpi_finalize_request.function = enter_mpi_finalize;
	mailbox_post(&recording->mailbox, &recording->mpi_finalize_request);
}

static void leave_mpi_finalize(struct recording *recording, void *unused)
{
	if (recording->window != WINDOW_PAST)
		return;
	placement_charge_rest(&recording->thread_list.context.placement);
	recording->process.mpi_finalize_ns = clock_now() - recording->process.end_ns;
	recording_publish(recording);
}

void sampler_mpi_finalize_returned(struct recording *recording)
{
	mailbox_ask(&recording->mailbox, leave_mpi_finalize, NULL);
}

static void ask_for_sweep(struct recording *recording)
{
	AS_GUEST;

	mailbox_ask(&recording->mailbox, sweep_threads, NULL);
}

void sampler_thread_began(struct recording *recording)
{
	if (recording->thread_list.opens_at_birth)
		ask_for_sweep(recording);
}

/*
 * The thread has left its last figures in its slot, so there is no hurry, until slots pile up
 * behind a sampler that gets no CPU. A child of a raw fork has no sampler to wait for.
 */
void sampler_thread_ended(struct recording *recording)
{
	unsigned int endings = ++recording->unswept_endings;

	if (endings >= ENDINGS_UNSWEPT_MAX && recording->pid == getpid())
		ask_for_sweep(recording);
	else if (endings % ENDINGS_FOR_A_SWEEP == 0)
		mailbox_ring(&recording->mailbox);
}

struct reading_request {
	unsigned int scope;
	const struct thread *thread;
	struct counter_reading *reading;
	bool has_counts;
};

static void read_counters(struct recording *recording, void *argument)
{
	const struct plan *plan = &recording->planning.plan;
	struct reading_request *request = argument;
	struct counter_reading *reading = request->reading;
	struct dump_counts sum = { reading->values, plan->thread_event_count, reading->schedules,
				   plan->group_count };

	if (recording->window != WINDOW_OPEN)
		return;
	dump_counts_clear(&sum);
	reading->value_count = sum.value_count;
	reading->schedule_count = sum.schedule_count;
	reading->sockets = (struct socket_reading){ 0 };
	if (request->scope & READ_ALL_THREADS)
		thread_list_read(&recording->thread_list, NULL, &sum);
	else if (request->scope & READ_THIS_THREAD && request->thread)
		thread_list_read(&recording->thread_list, request->thread, &sum);
	if (request->scope & READ_SOCKETS)
		election_read(&recording->election, &reading->sockets);
	reading->read_period_stamp = reading->sockets.is_read ? recording->election.stamp : 0;
	request->has_counts = true;
}

bool sampler_read_counters(struct recording *recording, unsigned int scope,
			   struct counter_reading *reading)
{
	struct reading_request request = { scope, runtime_this_thread(), reading };
	AS_GUEST;

	mailbox_ask(&recording->mailbox, read_counters, &request);
	return request.has_counts;
}

static void follow_credentials(struct recording *recording, void *unused)
{
	own_thread_follow_credentials(&recording->sampler);
	annexes_follow_credentials();
	watch_wake(&recording->watch);
	futex_advance(&recording->writer.bell);
}

void sampler_follow_credentials(struct recording *recording)
{
	uint64_t deadline = clock_now() + PATIENCE_NS;

	if (!mailbox_ask_until(&recording->mailbox, follow_credentials, NULL, deadline))
		return;
	own_thread_await_credentials(&recording->watch.thread, deadline);
	own_thread_await_credentials(&recording->writer.thread, deadline);
}

static void write_checkpoint(struct recording *recording, void *ending)
{
	if (recording->window != WINDOW_OPEN)
		return;
	recording_note_ending(recording, (enum ending)(uintptr_t)ending);
	recording_tick(recording, true);
}

static void write_out(struct recording *recording, request_function *function, enum ending ending)
{
	mailbox_ask_until(&recording->mailbox, function, (void *)(uintptr_t)ending,
			  clock_now() + PATIENCE_NS);
	writer_thread_flush(&recording->writer);
}

void sampler_checkpoint(struct recording *recording, enum ending ending)
{
	write_out(recording, write_checkpoint, ending);
}

void sampler_finish(struct recording *recording, enum ending ending)
{
	planning_allow(&recording->planning, 0);
	write_out(recording, write_last, ending);
}

bool sampler_join(struct recording *recording)
{
	/* The sampler may be waiting for the probe, but it does come back. */
	own_thread_join(&recording->sampler, NO_DEADLINE);
	return writer_thread_stop(&recording->writer);
}
