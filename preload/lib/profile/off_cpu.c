/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/profile/off_cpu.h"

#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"
#include "preload/lib/profile/entries.h"
#include "preload/lib/profile/memory.h"

#define WORTH_A_LOOK_NS ((int64_t)NS_PER_MS)
/* After so many, the time was not sleep: a hypervisor took it. */
#define LOOKS_IN_VAIN_MAX 25

/* The second number in the file. */
static uint64_t read_queued_ns(pid_t tid)
{
	char text[96];
	const char *field;

	if (text_read_file(text, sizeof(text), "/proc/self/task/%d/schedstat", tid) < 0)
		return 0;
	field = strchr(text, ' ');
	return field ? strtoull(field, NULL, 10) : 0;
}

/* The file says "running", or ends with the stack pointer and the pc. */
static bool find_bed(pid_t tid, struct dump_profile_entry *bed)
{
	static uint8_t stack[4096];
	struct stack_frame frame = { .stack = stack };
	struct dump_profile_entry found;
	char text[256], *last;

	if (text_read_file(text, sizeof(text), "/proc/self/task/%d/syscall", tid) < 0)
		return false;
	last = strrchr(text, ' ');
	if (!last)
		return false;
	*last = '\0';
	frame.pc = strtoull(last + 1, NULL, 16);
	last = strrchr(text, ' ');
	if (!last || !frame.pc)
		return false;
	frame.stack_address = frame.stack_pointer = strtoull(last, NULL, 16);
	frame.stack_size = memory_read(stack, frame.stack_address, sizeof(stack));
	found = profile_entry_of_frame(frame, true);
	/* To wait for us, as at the window's end, is none of the application's doing. */
	if (found.code.object >= 0 &&
	    found.code.object == profile_entry_at((uintptr_t)find_bed).code.object)
		return false;
	*bed = found;
	return true;
}

static void charge(const struct dump_profile_entry *where, uint64_t ns)
{
	profile_add(
		&(struct dump_profile_entry){ where->code, .kind = where->kind, .off_cpu_ns = ns });
}

/* A helper thread that sleeps all day holds nobody up, and would lead every profile. */
static void charge_sleep(struct sleeper *sleeper)
{
	if (sleeper->owed_ns <= 0)
		return;
	if (sleeper->tid == getpid() || sleeper->bed.kind != PROFILE_ENTRY_CODE)
		charge(&sleeper->bed, sleeper->owed_ns);
	sleeper->owed_ns = 0;
}

void sleeper_begin(struct sleeper *sleeper, pid_t tid)
{
	*sleeper =
		(struct sleeper){ tid, clock_now(), clock_thread_cpu_ns(tid), read_queued_ns(tid) };
}

static void charge_queueing(struct sleeper *sleeper, const struct dump_profile_entry *running)
{
	uint64_t queued_ns = read_queued_ns(sleeper->tid);
	uint64_t added_ns = queued_ns - MIN(queued_ns, sleeper->queued_ns);

	sleeper->queued_ns += added_ns;
	sleeper->owed_ns -= (int64_t)added_ns;
	sleeper->held_ns += added_ns;
	if (running && sleeper->held_ns) {
		charge(running, sleeper->held_ns);
		sleeper->held_ns = 0;
	}
}

void sleeper_look(struct sleeper *sleeper, const struct dump_profile_entry *running)
{
	uint64_t cpu_ns = clock_thread_cpu_ns(sleeper->tid), wall_ns = clock_now();
	bool was_asleep = sleeper->asleep, has_run = cpu_ns != sleeper->cpu_ns;

	if (cpu_ns < sleeper->cpu_ns || cpu_ns == 0)
		return;
	sleeper->owed_ns += (int64_t)(wall_ns - sleeper->wall_ns - (cpu_ns - sleeper->cpu_ns));
	sleeper->wall_ns = wall_ns;
	sleeper->cpu_ns = cpu_ns;
	if (has_run || !was_asleep) {
		sleeper->asleep = false;
		if (sleeper->owed_ns < WORTH_A_LOOK_NS && !sleeper->held_ns)
			return;
		charge_queueing(sleeper, running);
		sleeper->asleep = find_bed(sleeper->tid, &sleeper->bed);
	}
	if (sleeper->asleep || was_asleep) {
		charge_sleep(sleeper);
		sleeper->looks_in_vain = 0;
	} else if (++sleeper->looks_in_vain % LOOKS_IN_VAIN_MAX == 0) {
		sleeper->owed_ns = 0;
	}
}

void sleeper_end(const struct sleeper *sleeper)
{
	if (sleeper->held_ns)
		charge(sleeper->asleep ? &sleeper->bed : &PROFILE_ENTRY_NOWHERE(PROFILE_ENTRY_CODE),
		       sleeper->held_ns);
}
