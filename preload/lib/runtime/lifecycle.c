/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * When a process's recording starts and ends, as seen from the application's threads.
 *
 * A process has no recording until something calls for one: the policy at start-up, MPI_Init, the
 * first OpenMP team or marked region. Then it has our threads, and a window that is ahead, open or
 * past (see recording.h). MPI_Init takes an open window back and opens it anew as it returns.
 * MPI_Finalize or the process's end closes it.
 *
 * A forked child has none of our threads, and starts with no recording. A child that was made
 * behind our back, by vfork() or clone(), still sees its parent's, and tells by the process id that
 * it is not its own. Exec writes the record out and leaves the next program a note to go on with
 * it. For a call that needs the process to have one thread, the recording ends and another begins.
 * Records that follow one another so have one lineage, and the merge joins them.
 */

#include "preload/lib/runtime/lifecycle.h"

#include "preload/common/base/text.h"
#include "preload/lib/bind/exports.h"
#include "preload/lib/bind/loader.h"
#include "preload/lib/os/credentials.h"
#include "preload/lib/os/guest.h"
#include "preload/lib/os/stderr.h"
#include "preload/lib/runtime/sampler.h"

#ifdef __x86_64__
#define VDSO_CLOCK_GETTIME "__vdso_clock_gettime"
#else
#define VDSO_CLOCK_GETTIME "__kernel_clock_gettime"
#endif

/* Out of line, so that a process without a recording never gets to its stack or its canary. */
#define WITH_RECORDING __attribute__((noinline))

USED_AT_STARTUP static struct recording *_Atomic current;
USED_AT_STARTUP static struct lock starting;
USED_AT_STARTUP static bool was_ever_started;

/* Nothing that the application does will start a recording, or start it again. */
static atomic_bool is_decided;
static bool parent_was_recording;
static uint64_t mpi_init_entered_ns;

static struct recording *own_recording(void)
{
	struct recording *recording = current;

	return recording && recording->pid == KERNEL_CALL(SYS_getpid) ? recording : NULL;
}

bool lifecycle_is_recording(void)
{
	return own_recording() != NULL;
}

/* One process speaks for the node, and says one line at most. */
static void tell_warning(const struct recording *recording)
{
	static atomic_bool has_spoken;
	const struct settings *settings = &recording->origin->settings;
	const char *warning = recording->writer.warning;

	if (!recording->is_kept || !(recording->speaks_for_node || settings->verbose))
		return;
	if (!warning)
		warning = settings->warning;
	if ((!warning && !recording->warning) || atomic_exchange(&has_spoken, true))
		return;
	if (warning)
		stderr_say("%s", warning);
	else
		stderr_say("only times are recorded: %s", recording->warning);
}

static void tell_what_is_recorded(const struct recording *recording)
{
	const struct origin *origin = recording->origin;
	const struct dump_process *process = &origin->process;

	if (origin->settings.verbose)
		stderr_say("recording %s (pid %d on %s) as job %s, step %s, in %s",
			   text_base_name(process->program), recording->pid, process->host,
			   process->job.id, process->job.step, origin->settings.dir);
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

/* With "starting" held. NULL if the process is not to be recorded: its wrappers then stand down. */
static const struct origin *find_origin(void)
{
	const struct origin *origin = hooks_have_stood_down() ? NULL : origin_get();

	if (!origin)
		hooks_stand_down();
	return origin;
}

/* With "starting" held. */
static struct recording *start(struct self_start self_start)
{
	static const struct thread_observer observer = { thread_began, thread_ended };
	const struct origin *origin;

	if (current)
		return own_recording();
	origin = find_origin();
	if (!origin)
		return NULL;
	was_ever_started = true;
	kernel_use_vdso(loader_find_in_vdso(VDSO_CLOCK_GETTIME));
	exports_wrap_for_recording();
	threads_follow(&observer);
	current = sampler_start(origin, &origin->process, self_start);
	return current;
}

static void open_window(struct recording *recording, bool is_kept)
{
	if (is_kept)
		recording->is_kept = true;
	sampler_open_window(recording);
	tell_what_is_recorded(recording);
}

void lifecycle_follow_policy(struct policy policy)
{
	if (policy.action != POLICY_WAIT) {
		AS_GUEST;
		struct recording *recording;

		lock_take(&starting);
		recording = start(policy.self_start);
		if (recording && policy.action != POLICY_WATCH)
			open_window(recording, policy.action == POLICY_RECORD);
		lock_release(&starting);
	}
}

bool runtime_may_record(void)
{
	AS_GUEST;
	bool may;

	lock_take(&starting);
	may = find_origin() != NULL;
	lock_release(&starting);
	return may;
}

bool runtime_records_functions(void)
{
	const struct recording *recording = own_recording();

	return recording && recording->origin->settings.functions;
}

bool runtime_trigger(void)
{
	if (UNLIKELY(!is_decided)) {
		AS_GUEST;
		struct recording *recording;

		lock_take(&starting);
		if (!is_decided && (recording = start((struct self_start){ 0 })))
			open_window(recording, true);
		is_decided = true;
		lock_release(&starting);
	}
	return runtime_recording;
}

void runtime_mpi_init_entered(void)
{
	AS_GUEST;
	struct recording *recording;

	lock_take(&starting);
	recording = start((struct self_start){ 0 });
	is_decided = true;
	/* MPI_Init may follow MPI_Session_init, whose window then goes on. */
	if (recording && !mpi_init_entered_ns) {
		threads_take_lead();
		sampler_mpi_init_entered(recording);
	}
	threads_creating_for_mpi(true);
	mpi_init_entered_ns = clock_now();
	lock_release(&starting);
}

void runtime_mpi_replaced(void)
{
	if (lifecycle_pause())
		mpi_init_entered_ns = 0;
}

void runtime_mpi_init_returned(const struct mpi_world *world)
{
	AS_GUEST;
	struct recording *recording = own_recording();

	threads_creating_for_mpi(false);
	if (!recording || !world)
		return;
	recording->is_kept = true;
	sampler_mpi_init_returned(recording, world, clock_now() - mpi_init_entered_ns);
	tell_what_is_recorded(recording);
}

void runtime_mpi_finalize_entered(void)
{
	struct recording *recording = own_recording();

	if (!recording)
		return;
	recording->met_denormals = float_state_met_denormals();
	sampler_mpi_finalize_entered(recording);
}

void runtime_mpi_finalize_returned(void)
{
	AS_GUEST;
	struct recording *recording = own_recording();

	if (recording)
		sampler_mpi_finalize_returned(recording);
}

static bool checkpoint(enum ending ending)
{
	AS_GUEST;
	struct recording *recording = own_recording();

	if (!recording)
		return false;
	sampler_checkpoint(recording, ending);
	tell_warning(recording);
	return runtime_recording && recording->is_kept;
}

void runtime_mpi_abort_entered(void)
{
	checkpoint(ENDING_ABORT);
}

bool runtime_read_counters(unsigned int scope, struct counter_reading *reading)
{
	struct recording *recording = current;

	return runtime_recording && recording && recording->has_counters && own_recording() &&
	       sampler_read_counters(recording, scope, reading);
}

bool lifecycle_before_exec(char entry[CONTINUATION_BYTES])
{
	return checkpoint(ENDING_EXEC) && continuation_write(entry, &origin_get()->process.job);
}

void lifecycle_exec_failed(void)
{
	checkpoint(ENDING_NONE);
}

static WITH_RECORDING void finish(struct recording *recording)
{
	AS_GUEST;

	is_decided = true;
	sampler_finish(recording, ENDING_COMPLETE);
	tell_warning(recording);
}

void lifecycle_exit(void)
{
	struct recording *recording = own_recording();

	if (!recording)
		return;
	recording->met_denormals = float_state_met_denormals();
	finish(recording);
}

static WITH_RECORDING void hand_credentials_on(struct recording *recording)
{
	AS_GUEST;

	lock_take(&starting);
	credentials_publish();
	sampler_follow_credentials(recording);
	lock_release(&starting);
}

void lifecycle_credentials_changed(void)
{
	struct recording *recording = own_recording();

	if (recording)
		hand_credentials_on(recording);
}

static WITH_RECORDING struct recording *take_down(void)
{
	AS_GUEST;
	struct recording *recording;

	lock_take(&starting);
	recording = current;
	if (recording) {
		sampler_finish(recording, ENDING_EXEC);
		sampler_join(recording);
		current = NULL;
	}
	lock_release(&starting);
	return recording;
}

struct recording *lifecycle_pause(void)
{
	return own_recording() ? take_down() : NULL;
}

/* Another thread may have started a recording meanwhile, or a signal handler may have forked. */
void lifecycle_resume(struct recording *paused)
{
	AS_GUEST;

	lock_take(&starting);
	if (current || paused->pid != getpid()) {
		lock_release(&starting);
		return;
	}
	if (paused->window == WINDOW_AHEAD) {
		current =
			sampler_start(paused->origin, &paused->origin->process, paused->self_start);
	} else if (paused->process.ending == ENDING_EXEC) {
		paused->process.ending = ENDING_NONE;
		paused->process.mpi_init_ns = 0;
		current = sampler_start(paused->origin, &paused->process, paused->self_start);
		if (current)
			open_window(current, paused->is_kept);
	}
	lock_release(&starting);
}

void lifecycle_forked(void)
{
	starting = (struct lock){ 0 };
	if (!was_ever_started)
		return;
	parent_was_recording = current != NULL;
	current = NULL;
	runtime_recording = is_decided = false;
	mpi_init_entered_ns = 0;
	threads_forked();
	RECORDERS_CALL(forked);
}

void lifecycle_watch_child(void)
{
	if (parent_was_recording)
		lifecycle_follow_policy(policy_for_child());
}
