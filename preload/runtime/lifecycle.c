/* SPDX-License-Identifier: BSD-3-Clause */
/* When a process's recording starts and ends, as seen from the application's threads. */

#include "preload/runtime/lifecycle.h"

#include "preload/base/text.h"
#include "preload/runtime/guest.h"
#include "preload/runtime/loader.h"
#include "preload/runtime/memory.h"
#include "preload/runtime/policy.h"
#include "preload/runtime/procfs.h"
#include "preload/runtime/sampler.h"
#include "preload/runtime/stderr.h"

static struct recording *_Atomic current;
static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;

/* Nothing that the application does will start a recording, or start it again. */
static atomic_bool is_decided;
static atomic_bool has_spoken;
static uint64_t mpi_init_entered_ns;
static struct recording *paused;

/* NULL in a child that vfork() or clone() made behind our back. */
static struct recording *own_recording(void)
{
	struct recording *recording = current;

	return recording && recording->pid == getpid() ? recording : NULL;
}

/* One process speaks for the node, and says one line at most. */
static void speak_of_trouble(const struct recording *recording)
{
	const struct settings *settings = &recording->origin->settings;
	const char *trouble = recording->scribe.trouble;

	if (!recording->is_kept || !(recording->speaks_for_node || settings->verbose))
		return;
	if (!trouble)
		trouble = settings->complaint;
	if ((!trouble && !recording->trouble) || atomic_exchange(&has_spoken, true))
		return;
	if (trouble)
		stderr_say("%s", trouble);
	else
		stderr_say("only times are recorded: %s", recording->trouble);
}

static void say_what_is_recorded(const struct recording *recording)
{
	const struct origin *origin = recording->origin;
	const struct dump_process *process = &origin->process;

	if (origin->settings.verbose)
		stderr_say("recording %s (pid %d on %s) as job %s, step %s, in %s",
			   text_base_name(process->program), recording->pid, process->host,
			   process->job.id, process->job.step, origin->settings.dir);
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
	say_what_is_recorded(recording);
}

static void follow_policy(struct policy policy)
{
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
	say_what_is_recorded(recording);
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
	speak_of_trouble(recording);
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

bool lifecycle_before_exec(char *variable, size_t size)
{
	const struct dump_job *job;

	if (!checkpoint(ENDING_EXEC)) {
		/* After MPI_Finalize the last totals may still be on their way. */
		if (own_recording())
			scribe_flush(&current->scribe);
		return false;
	}
	job = &current->origin->process.job;
	return text_format(variable, size, VARIABLE_CONTINUE "=%d %s %s", getpid(), job->id,
			   job->step) == 0;
}

void lifecycle_exec_failed(void)
{
	checkpoint(ENDING_NONE);
}

/* Takes the variable away, since the application would not have had it without us. */
static bool continues_a_record(void)
{
	static char words[2 * (NAME_MAX + 1) + 16];
	const char *value = getenv(VARIABLE_CONTINUE);
	struct origin *origin;
	char *job, *step;

	if (!value)
		return false;
	text_format(words, sizeof(words), "%s", value);
	unsetenv(VARIABLE_CONTINUE);
	if (strtol(words, &job, 10) != getpid() || *job++ != ' ' || !(step = strchr(job, ' ')) ||
	    strchr(job, '/') || !(origin = origin_get()))
		return false;
	*step++ = '\0';
	origin->process.job.id = job;
	origin->process.job.step = step;
	return !policy_passes_over_program();
}

void lifecycle_exit(void)
{
	KEEP_ERRNO;
	struct recording *recording = own_recording();

	if (!recording)
		return;
	is_decided = true;
	sampler_finish(recording, ENDING_COMPLETE);
	speak_of_trouble(recording);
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

static void child_after_fork(void)
{
	KEEP_ERRNO;
	bool was_started = current != NULL;

	current = NULL;
	runtime_recording = is_decided = false;
	mpi_init_entered_ns = 0;
	pthread_mutex_init(&starting, NULL);
	loader_after_fork();
	memory_forked();
	threads_forked();
	RECORDERS_CALL(forked);
	if (was_started)
		follow_policy(policy_for_child());
}

__attribute__((constructor)) static void library_loaded(int argc, char **argv)
{
	static const struct thread_observer observer = { thread_began, thread_ended,
							 last_thread_ends };
	KEEP_ERRNO;
	struct policy policy;

	origin_remember(argc, argv);
	stderr_remember();
	threads_init(&observer);
	pthread_atfork(loader_before_fork, loader_after_fork, child_after_fork);
	at_quick_exit(lifecycle_exit);
	policy = policy_for_program();
	follow_policy(continues_a_record() ? (struct policy){ POLICY_RECORD } : policy);
}

__attribute__((destructor)) static void library_unloaded(void)
{
	lifecycle_exit();
}
