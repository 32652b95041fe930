/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/runtime/totals.h"

#include "preload/lib/os/procfs.h"

#define NOTES_MAX 64
#define NOTE_BYTES_MAX 1024

struct gathering {
	struct totals totals; /* first, so that the two convert */
	struct recording *recording;
};

static struct dump_code_address locate(struct totals *totals, uintptr_t address)
{
	return objects_locate(&((struct gathering *)totals)->recording->objects, totals, address);
}

static void add_note(struct totals *totals, const char *code, const char *message)
{
	struct dump_process *process = totals->process;

	if (process->notes && process->note_count < NOTES_MAX)
		process->notes[process->note_count++] =
			(struct note){ code,
				       arena_strndup(totals->arena, message, NOTE_BYTES_MAX) };
}

static void add_read_periods(const struct election *election, struct totals *totals)
{
	struct dump_process *process = totals->process;
	size_t count = 0;

	FOR_EACH(seat, election->seats, election->seat_count)
		count += seat->reader.read_period_count;
	process->read_periods = ARENA_NEW(totals->arena, struct dump_read_period, count);
	if (!process->read_periods)
		return;
	FOR_EACH(seat, election->seats, election->seat_count)
		for (const struct read_period *read_period = seat->reader.read_periods; read_period;
		     read_period = read_period->older)
			process->read_periods[process->read_period_count++] = read_period->record;
}

void totals_gather(struct recording *recording, struct dump_process *process)
{
	struct gathering gathering = {
		{ process, &recording->scratch, locate, objects_add, add_note }, recording
	};
	const char *complaint = recording->origin->settings.complaint;
	struct totals *totals = &gathering.totals;

	arena_reset(&recording->scratch);
	recording->process.peak_memory_bytes =
		MAX(recording->process.peak_memory_bytes, procfs_peak_memory_bytes());
	*process = recording->process;
	process->notes = ARENA_NEW(totals->arena, struct note, NOTES_MAX);
	if (complaint)
		add_note(totals, "bad_setting", complaint);
	objects_begin_totals(&recording->objects);
	process->build_id = objects_program_build_id(&recording->objects);
	thread_list_describe(&recording->thread_list, totals, process->end_ns);
	add_read_periods(&recording->election, totals);
	RECORDERS_CALL(describe, totals);
}
