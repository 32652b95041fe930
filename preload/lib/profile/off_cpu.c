/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/profile/off_cpu.h"

#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"
#include "preload/lib/profile/entries.h"

#define WORTH_A_LOOK_NS ((int64_t)NS_PER_MS)
/* If so many looks never find the thread asleep, a hypervisor took its missing time. */
#define FRUITLESS_LOOKS_MAX 25

/* The time that the thread has waited for a CPU: the second number in its schedstat. */
static uint64_t read_queued_ns(pid_t tid)
{
	char text[96];
	const char *field;

	if (text_read_file(text, sizeof(text), "/proc/self/task/%d/schedstat", tid) < 0)
		return 0;
	field = strchr(text, ' ');
	return field ? strtoull(field, NULL, 10) : 0;
}

/* Where the thread is blocked. Its syscall file says "running", or ends with the sp and the pc. */
static bool find_blocking_site(pid_t tid, struct location *blocking_site,
			       struct entrances *entrances)
{
	static uint8_t stack[16384];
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
	frame.stack_size = code_map_read(stack, frame.stack_address, sizeof(stack));
	found = profile_entry_of_frame(frame, true);
	/* To wait for us, as at the window's end, is none of the application's doing. */
	if (found.code.object >= 0 &&
	    found.code.object == profile_entry_at((uintptr_t)find_blocking_site).code.object)
		return false;
	blocking_site->entry = found;
	call_stack_unwind(&blocking_site->stack, frame, entrances);
	return true;
}

static void charge(pid_t tid, const struct location *where, enum time_kind kind, uint64_t ns)
{
	profile_add(&(struct dump_profile_entry){ where->entry.code, .kind = where->entry.kind,
						  .off_cpu_ns = ns });
	stacks_add(&where->stack, tid, kind, ns, false);
}

/* A helper thread that sleeps all day holds nobody up, and would lead every profile. */
static void charge_sleep(struct off_cpu *off_cpu)
{
	if (off_cpu->unassigned_ns <= 0)
		return;
	if (off_cpu->tid == getpid() || off_cpu->blocking_site.entry.kind != PROFILE_ENTRY_CODE)
		charge(off_cpu->tid, &off_cpu->blocking_site, TIME_ASLEEP, off_cpu->unassigned_ns);
	off_cpu->unassigned_ns = 0;
}

void off_cpu_begin(struct off_cpu *off_cpu, pid_t tid)
{
	*off_cpu =
		(struct off_cpu){ tid, clock_now(), clock_thread_cpu_ns(tid), read_queued_ns(tid) };
}

static void charge_queueing(struct off_cpu *off_cpu, const struct location *running)
{
	uint64_t queued_ns = read_queued_ns(off_cpu->tid);
	uint64_t added_ns = queued_ns - MIN(queued_ns, off_cpu->queued_ns);

	off_cpu->queued_ns += added_ns;
	off_cpu->unassigned_ns -= (int64_t)added_ns;
	off_cpu->queued_unassigned_ns += added_ns;
	if (running && off_cpu->queued_unassigned_ns) {
		charge(off_cpu->tid, running, TIME_QUEUED, off_cpu->queued_unassigned_ns);
		off_cpu->queued_unassigned_ns = 0;
	}
}

void off_cpu_look(struct off_cpu *off_cpu, const struct location *running,
		  struct entrances *entrances)
{
	uint64_t cpu_ns = clock_thread_cpu_ns(off_cpu->tid), wall_ns = clock_now();
	bool was_asleep = off_cpu->asleep, has_run = cpu_ns != off_cpu->cpu_ns;

	if (cpu_ns < off_cpu->cpu_ns || cpu_ns == 0)
		return;
	off_cpu->unassigned_ns +=
		(int64_t)(wall_ns - off_cpu->wall_ns - (cpu_ns - off_cpu->cpu_ns));
	off_cpu->wall_ns = wall_ns;
	off_cpu->cpu_ns = cpu_ns;
	if (has_run || !was_asleep) {
		off_cpu->asleep = false;
		if (off_cpu->unassigned_ns < WORTH_A_LOOK_NS && !off_cpu->queued_unassigned_ns)
			return;
		charge_queueing(off_cpu, running);
		off_cpu->asleep =
			find_blocking_site(off_cpu->tid, &off_cpu->blocking_site, entrances);
	}
	if (off_cpu->asleep || was_asleep) {
		charge_sleep(off_cpu);
		off_cpu->fruitless_looks = 0;
	} else if (++off_cpu->fruitless_looks % FRUITLESS_LOOKS_MAX == 0) {
		off_cpu->unassigned_ns = 0;
	}
}

void off_cpu_end(const struct off_cpu *off_cpu)
{
	static const struct location nowhere = { .entry.code.object = -1 };

	if (off_cpu->queued_unassigned_ns)
		charge(off_cpu->tid, off_cpu->asleep ? &off_cpu->blocking_site : &nowhere,
		       TIME_QUEUED, off_cpu->queued_unassigned_ns);
}
