/* SPDX-License-Identifier: BSD-3-Clause */
/* The translator's start in a process, and what it offers to libdramtally.so. */
#include "preload/translator/run/library.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>

#include "preload/common/settings/launcher.h"
#include "preload/common/settings/variables.h"
#include "preload/translator/code/region.h"
#include "preload/translator/run/levels.h"
#include "preload/translator/run/objects.h"
#include "preload/translator/run/signals.h"
#include "preload/translator/run/threads.h"
#include "preload/translator/run/traffic.h"

static void start_bursts(uint64_t cache_bytes)
{
	HOLD(counts_lock);

	if (cache_bytes)
		traffic_start(cache_bytes);
	signals_adopt();
	process.policy->forget();
}

static struct translated_thread *open_thread(pid_t tid)
{
	struct translated_thread *thread;
	HOLD(counts_lock);

	thread = thread_find_or_add(tid);
	if (thread) {
		thread->is_open = true;
		process.policy->open_thread(thread);
	}
	return thread;
}

static void read_thread(struct translated_thread *thread, struct translator_counts *counts)
{
	HOLD(counts_lock);

	if (process.policy->is_estimate && thread->tid == process.pid)
		signals_adopt();
	process.policy->read_thread(thread, counts);
}

static void close_thread(struct translated_thread *thread)
{
	HOLD(counts_lock);

	thread->is_open = false;
	thread_collect(thread);
}

static void forget(void)
{
	HOLD(counts_lock);

	process.policy->forget();
}

static void take_profile(void (*add)(const struct translator_profile_entry *entry))
{
	HOLD(counts_lock);

	process.policy->take_profile(add);
}

void report_change(struct translator_profile_entry *reported,
		   const struct translator_profile_entry *now,
		   void (*add)(const struct translator_profile_entry *entry))
{
	struct translator_profile_entry change = *now;

	reported->counts.address = now->counts.address;
	if (memcmp(now, reported, sizeof(*now)) == 0)
		return;
	change.counts.flops -= reported->counts.flops;
	change.counts.read_bytes -= reported->counts.read_bytes;
	change.counts.write_bytes -= reported->counts.write_bytes;
	change.flops_error -= reported->flops_error;
	change.read_error -= reported->read_error;
	change.write_error -= reported->write_error;
	for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
		change.cache_bytes[level] -= reported->cache_bytes[level];
		change.cache_errors[level] -= reported->cache_errors[level];
	}
	add(&change);
	*reported = *now;
}

static uintptr_t program_address(uintptr_t address)
{
	const struct mark *mark = code_cache_mark_at(address);

	return mark ? mark->pc : address;
}

static bool is_out_of_room(void)
{
	return code_cache.is_full;
}

static struct translator translator = {
	.version = PACKAGE_VERSION,
	.start_bursts = start_bursts,
	.open_thread = open_thread,
	.read_thread = read_thread,
	.close_thread = close_thread,
	.forget = forget,
	.take_profile = take_profile,
	.program_address = program_address,
	.is_out_of_room = is_out_of_room,
};

EXPORT const struct translator *dramtally_translator(void)
{
	return &translator;
}

static const char *find_obstacle(bool is_estimate)
{
	const char *obstacle = is_estimate ? estimate_obstacle() : translation_obstacle();

	if (obstacle)
		return obstacle;
	if (code_cache_init() < 0)
		return "there is no address space for translated code; raise 'ulimit -v'";
	return NULL;
}

static void read_cache_variables(void)
{
	const char *measured = variable_text(VARIABLE_MEASURED_CACHE),
		   *colon = strchr(measured, ':');
	uint64_t bytes = strtoull(variable_text(VARIABLE_RANK_CACHE), NULL, 10);

	translator.rank_cache_bytes = bytes ? cache_to_model(bytes) : 0;
	translator.openmp_threads = strtoul(variable_text("OMP_NUM_THREADS"), NULL, 10);
	if (colon)
		translator.measured_cache =
			(struct measured_cache){ strtoull(measured, NULL, 10),
						 strtoull(colon + 1, NULL, 10) };
}

static void set_up(void)
{
	int saved_errno = errno;
	uint64_t cache_bytes = 0;
	bool is_estimate = text_to_u64(variable_text(VARIABLE_SIMULATE), &cache_bytes) < 0 ||
			   cache_bytes < SIMULATOR_CACHE_MIN || cache_bytes > SIMULATOR_CACHE_MAX;

	translator.obstacle = find_obstacle(is_estimate);
	read_cache_variables();
	levels_find_sizes();
	errno = saved_errno;
	if (translator.obstacle)
		return;
	process.policy = is_estimate ? &bursts_policy : &always_policy;
	process.may_tick = timers_spare_system_calls();
	process.pid = getpid();
	if (is_estimate)
		return;
	translator.simulated_cache_bytes = cache_bytes;
	traffic_start(cache_bytes);
}

/* The first call comes from a constructor, ours or an earlier one, while there is one thread. */
bool library_start(void)
{
	static bool has_started;

	if (!has_started && environ) {
		has_started = true;
		set_up();
	}
	return is_our_process();
}

void library_enter_thread(void)
{
	PAUSE_TRANSLATION;
	HOLD(counts_lock);
	struct translated_thread *thread = thread_find_or_add((pid_t)KERNEL_CALL(SYS_gettid));

	if (thread)
		process.policy->born(thread);
	translation_pause.was_inside = true;
}

/* The child runs natively here. If another thread was translating, the code cache is not whole. */
static void start_child(void)
{
	bool was_translating = process.code_lock.state != LOCK_FREE;
	PAUSE_TRANSLATION;

	process.code_lock = process.counts_lock = (struct lock){ 0 };
	process.pid = getpid();
	threads_drop_all();
	if (was_translating) {
		code_cache_init();
		region_reset();
		objects_reset();
	}
	process.policy->forget();
	if (!process.policy->is_estimate && thread_find_or_add(process.pid)) {
		thread_self()->mode = MODE_TRACE;
		translation_pause.was_inside = true;
	}
}

/* Not in set_up(), which a wrapper may call from the middle of somebody's allocator. */
static bool load_decoder(void)
{
	int saved_errno = errno;

	if (!decoder_load()) {
		translator.obstacle = DECODER_IS_MISSING;
		translator.simulated_cache_bytes = 0;
		process.pid = 0;
	}
	errno = saved_errno;
	return !translator.obstacle;
}

/* Its tasks must work out their own shares of the cache, and may start on other nodes. */
static void warn_of_launcher(const char *launcher)
{
	dprintf(STDERR_FILENO,
		"dramtally: what %s starts is not simulated; in the script, put 'dramtally simulate' after %s and its options\n",
		launcher, text_base_name(launcher));
	unsetenv(VARIABLE_SIMULATE);
}

__attribute__((constructor)) static void library_loaded(int argc, char **argv)
{
	const char *program = (const char *)getauxval(AT_EXECFN);
	bool simulates = variable_text(VARIABLE_SIMULATE)[0];

	wrappers_find_next();
	if (simulates && identity_is_launcher(program)) {
		warn_of_launcher(program);
		return;
	}
	if (!library_start() || !load_decoder()) {
		if (simulates)
			dprintf(STDERR_FILENO, "dramtally: %s is not simulated: %s\n", program,
				translator.obstacle);
		return;
	}
	pthread_atfork(NULL, NULL, start_child);
	if (process.policy->is_estimate)
		return;
	signals_adopt();
	process.translates_all = true;
	library_enter_thread();
}
