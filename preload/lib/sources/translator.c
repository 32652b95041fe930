/* SPDX-License-Identifier: BSD-3-Clause */
/* The counts of the translator, when it runs all of the process's code: "dramtally simulate". */
#include "preload/lib/sources/translator.h"

#include <string.h>

#include "preload/common/base/text.h"
#include "preload/lib/bind/loader.h"
#include "preload/lib/profile/entries.h"
#include "preload/lib/sources/simulated_plan.h"

static bool takes_profile;
static bool window_open;

const struct translator *translator_find(void)
{
	static const struct translator *found;
	static bool has_looked;
	__typeof__(dramtally_translator) *get;

	if (!has_looked && (get = loader_find_global(TRANSLATOR_FUNCTION)) &&
	    text_equal(get()->version, PACKAGE_VERSION))
		found = get();
	has_looked = true;
	return found;
}

uintptr_t translator_program_address(uintptr_t address)
{
	const struct translator *translator = translator_find();

	return translator && !translator->obstacle ? translator->program_address(address) : address;
}

static void add_to_profile(const struct translator_profile_entry *taken)
{
	struct dump_profile_entry entry = profile_entry_at(taken->counts.address);

	entry.flops = taken->counts.flops;
	entry.read_bytes = taken->counts.read_bytes;
	entry.write_bytes = taken->counts.write_bytes;
	entry.flops_error = taken->flops_error;
	entry.read_error = taken->read_error;
	entry.write_error = taken->write_error;
	memcpy(entry.cache_bytes, taken->cache_bytes, sizeof(entry.cache_bytes));
	memcpy(entry.cache_errors, taken->cache_errors, sizeof(entry.cache_errors));
	profile_add(&entry);
}

void translator_take_profile(void)
{
	translator_find()->take_profile(add_to_profile);
}

void translator_describe(struct totals *totals)
{
	if (translator_find()->is_out_of_room())
		totals->add_note(
			totals, "code_cache_full",
			"The program has more code than the translator has room for, so the rest ran natively; the figures' coverage says how much.");
}

static uint64_t simulated_cache_bytes(void)
{
	return translator_find() ? translator_find()->simulated_cache_bytes : 0;
}

/* A short program spends most of its time being translated. */
static unsigned int slowdown(void)
{
	return simulated_cache_bytes() ? 4 : 1;
}

static bool make_plan(struct plan *plan, struct arena *arena)
{
	if (!simulated_cache_bytes())
		return false;
	simulated_plan_make(plan, simulated_cache_bytes(),
			    "instructions counted in translated code", arena);
	return true;
}

static bool start(const struct plan *plan, const struct settings *settings)
{
	if (!simulated_cache_bytes())
		return false;
	takes_profile = settings->functions && profile_start();
	return true;
}

static void open_thread(void *state, pid_t tid)
{
	*(struct translated_thread **)state = translator_find()->open_thread(tid);
}

static void read_thread(void *state, uint64_t cpu_ns, struct dump_counts *counts)
{
	struct translated_thread *thread = *(struct translated_thread **)state;
	struct translator_counts read = { .untranslated_ns = cpu_ns };
	struct dump_schedule schedule = { 0 };

	if (thread)
		translator_find()->read_thread(thread, &read);
	schedule.missed_ns = MIN(read.untranslated_ns, cpu_ns);
	schedule.counted_ns = schedule.running_ns = cpu_ns - schedule.missed_ns;
	schedule.fault = schedule.missed_ns ? FAULT_UNTRANSLATED : FAULT_NONE;
	dump_counts_add(counts, &(struct dump_counts){ read.values, COUNTER_COUNT, &schedule, 1 });
}

static void close_thread(void *state)
{
	struct translated_thread *thread = *(struct translated_thread **)state;

	if (thread)
		translator_find()->close_thread(thread);
}

static uint64_t tick(void)
{
	if (!takes_profile || !window_open)
		return NS_PER_SECOND;
	code_map_begin_round();
	translator_take_profile();
	return PROFILE_TICK_NS;
}

static void begin(void)
{
	profile_forget();
	window_open = true;
	translator_find()->forget();
}

static void end(void)
{
	tick();
	window_open = false;
}

static void describe(struct totals *totals)
{
	profile_describe(totals);
	translator_describe(totals);
}

static const struct source translator = {
	.thread_state_size = sizeof(struct translated_thread *),
	.slowdown = slowdown,
	.make_plan = make_plan,
	.start = start,
	.open_thread = open_thread,
	.read_thread = read_thread,
	.close_thread = close_thread,
	.tick = tick,
	.begin = begin,
	.end = end,
	.describe = describe,
};
DEFINE_SOURCE(translator);
