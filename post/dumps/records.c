/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/dumps/records.h"

#include <errno.h>

#include "post/dumps/pauses.h"
#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"

/*
 * A real thread, read period, call or region takes at least this many bytes in a frame. Each is
 * large in memory, so a frame that claims more of them is refused.
 */
#define ITEM_BYTES_MIN 4

static struct record *record_of(struct records *records, uint64_t key)
{
	return MAP_GET(&records->by_key, key, struct record, records->scratch);
}

static int add_plan(struct records *records, const struct frame *frame)
{
	uint64_t id = hash_bytes(HASH_START, frame->payload, frame->size);
	struct plan plan;
	int err;

	if (map_find(&records->plans, id))
		return 0;
	err = plan_decode(&plan, frame->payload, frame->size, records->plan_arena);
	if (err == 0)
		*MAP_GET(&records->plans, id, struct plan *, records->scratch) =
			must_have(arena_copy(records->plan_arena, &plan, sizeof(plan)));
	return err;
}

/*
 * Remembers each process's newest totals. They are decoded at the end of the file, since older ones
 * would be decoded in vain.
 */
static int note_totals(struct records *records, const struct frame *frame, struct record ***pending,
		       size_t *pending_count)
{
	struct dump_process head;
	struct record *record;
	int err = wire_peek(&dump_process_layout, DUMP_PROCESS_FIELDS_TO_SEQUENCE, &head,
			    frame->payload, frame->size, records->scratch);

	if (err < 0)
		return err;
	record = record_of(records, head.key);
	if ((record->decoded || record->newest.payload) && head.sequence <= record->newest_sequence)
		return 0;
	if (!record->newest.payload)
		*APPEND(records->scratch, *pending, *pending_count) = record;
	record->newest = *frame;
	record->newest_sequence = head.sequence;
	return 0;
}

static int compare_read_periods(const void *left, const void *right)
{
	const struct dump_read_period *a = left, *b = right;

	return ORDER(a->domain, b->domain) ?: ORDER(a->begin_ns, b->begin_ns) ?: ORDER(b->end_ns, a->end_ns);
}

/* Returns false if the process claims to have read a domain twice at once, which shows damage. */
static bool sort_read_periods(struct dump_process *process)
{
	SORT(process->read_periods, process->read_period_count, compare_read_periods);
	for (size_t i = 1; i < process->read_period_count; i++) {
		const struct dump_read_period *before = &process->read_periods[i - 1];

		if (before[1].domain == before->domain && before[1].begin_ns < before->end_ns)
			return false;
	}
	return true;
}

static int decode_totals(struct records *records, struct record *record)
{
	struct dump_process process = {};
	size_t items;
	int err =
		wire_peek(&dump_process_layout,
			  records->skips_stacks ? DUMP_PROCESS_FIELDS_BEFORE_STACKS : SIZE_MAX,
			  &process, record->newest.payload, record->newest.size, records->scratch);

	if (err < 0)
		return err;
	items = process.thread_count + process.read_period_count + process.call_count +
		process.region_count + process.entry_count;
	if (items * ITEM_BYTES_MIN > record->newest.size ||
	    MAX(process.ranks, process.tasks) > RECORDS_RANKS_MAX)
		return -E2BIG;
	if (!sort_read_periods(&process))
		return -EBADMSG;
	record->process = process;
	record->decoded = true;
	return 0;
}

static int add_sample(struct records *records, const struct frame *frame)
{
	struct dump_sample sample;
	struct record *record;
	int err = wire_decode(&dump_sample_layout, &sample, frame->payload, frame->size, NULL);

	if (err < 0)
		return err;
	record = record_of(records, sample.key);
	*APPEND(records->scratch, record->samples, record->sample_count) = sample;
	return 0;
}

static int add_traffic(struct records *records, const struct frame *frame)
{
	struct dump_traffic traffic;
	struct record *record;
	int err = wire_decode(&dump_traffic_layout, &traffic, frame->payload, frame->size, NULL);

	if (err < 0)
		return err;
	record = record_of(records, traffic.key);
	*APPEND(records->scratch, record->traffic, record->traffic_count) = traffic;
	return 0;
}

static int add_past_period(struct records *records, const struct frame *frame)
{
	struct dump_past_period past;
	struct record *record;
	int err = wire_decode(&dump_past_period_layout, &past, frame->payload, frame->size,
			      records->scratch);

	if (err < 0)
		return err;
	record = record_of(records, past.key);
	*APPEND(records->scratch, record->past_periods, record->past_period_count) = past.period;
	return 0;
}

/*
 * A frame that cannot be decoded counts as damage, and reading goes on. One that exceeds a limit is
 * an error.
 */
static int judge(int err, size_t frame_size, const char *path, struct damage *damage,
		 struct failure *failure)
{
	if (err == -E2BIG || err == -ENOMEM)
		return failure_set(
			failure, -E2BIG,
			"%s is beyond the limits on processes, ranks or the size of a record: leave it out",
			path);
	if (err < 0) {
		damage->places++;
		damage->bytes += FRAME_HEADER_BYTES + frame_size;
	}
	return 0;
}

int records_add(struct records *records, const struct reader *reader, const char *path,
		struct damage *damage, struct failure *failure)
{
	struct frame_cursor cursor = { reader->data, reader->data + reader->size };
	struct record **pending = NULL;
	size_t pending_count = 0;
	struct frame frame;
	int err;

	*damage = (struct damage){ 0 };
	while ((err = reader_next_frame(&cursor, &frame, path, failure)) > 0) {
		if (frame.type == FRAME_SAMPLE)
			err = add_sample(records, &frame);
		else if (frame.type == FRAME_TRAFFIC)
			err = add_traffic(records, &frame);
		else if (frame.type == FRAME_PAST_PERIOD)
			err = add_past_period(records, &frame);
		else if (frame.type == FRAME_PROCESS)
			err = note_totals(records, &frame, &pending, &pending_count);
		else if (frame.type == FRAME_PLAN)
			err = add_plan(records, &frame);
		if (records->by_key.count > RECORDS_PROCESSES_MAX)
			err = -E2BIG;
		if (err < 0)
			err = judge(err, frame.size, path, damage, failure);
		if (err < 0)
			break;
	}
	FOR_EACH(record, pending, pending_count) {
		if (err == 0)
			err = judge(decode_totals(records, *record), (*record)->newest.size, path,
				    damage, failure);
		(*record)->newest.payload = NULL;
		(*record)->newest_sequence = (*record)->process.sequence;
	}
	damage->places += cursor.damaged_places;
	damage->bytes += cursor.damaged_bytes;
	return err;
}

static int compare_samples(const void *left, const void *right)
{
	const struct dump_sample *a = left, *b = right;

	return ORDER(a->begin_ms, b->begin_ms) ?: ORDER(a->length_ms, b->length_ms);
}

static int compare_traffic(const void *left, const void *right)
{
	const struct dump_traffic *a = left, *b = right;

	return ORDER(a->domain, b->domain) ?: ORDER(a->begin_us, b->begin_us);
}

/*
 * Sorts the items, drops duplicates, and returns how many are left. Most arrays are in order
 * already.
 */
static size_t put_in_order(void *items, size_t count, size_t size,
			   int (*compare)(const void *, const void *))
{
	char *bytes = items;
	size_t kept = 1;

	while (kept < count && compare(bytes + (kept - 1) * size, bytes + kept * size) < 0)
		kept++;
	if (kept >= count)
		return count;
	qsort(items, count, size, compare);
	kept = 1;
	for (size_t i = 1; i < count; i++)
		if (compare(bytes + (kept - 1) * size, bytes + i * size) != 0)
			memmove(bytes + kept++ * size, bytes + i * size, size);
	return kept;
}

/* Totals that were written before a period moved out have it too, perhaps unfinished. */
static void join_past_periods(struct record *record, struct arena *arena)
{
	struct dump_process *process = &record->process;
	struct dump_read_period *kept;

	if (!record->past_period_count)
		return;
	FOR_EACH(period, process->read_periods, process->read_period_count)
		*APPEND(arena, record->past_periods, record->past_period_count) = *period;
	SORT(record->past_periods, record->past_period_count, compare_read_periods);
	process->read_periods = kept = record->past_periods;
	FOR_EACH(period, record->past_periods, record->past_period_count)
		if (period->domain != kept->domain ||
		    period->begin_ns >= MAX(kept->end_ns, kept->begin_ns + 1))
			*++kept = *period;
	process->read_period_count = (size_t)(kept + 1 - process->read_periods);
}

static int compare_in_boot(const void *left, const void *right)
{
	const struct dump_process *a = &(*(struct record *const *)left)->process;
	const struct dump_process *b = &(*(struct record *const *)right)->process;

	return ORDER(a->boot, b->boot) ?: ORDER(a->begin_ns, b->begin_ns) ?: ORDER(a->key, b->key);
}

/* The records of one boot, the earliest first. */
struct boot {
	struct record **records;
	size_t count;
};

static int compare_boots(const void *left, const void *right)
{
	const struct dump_process *a = &((const struct boot *)left)->records[0]->process;
	const struct dump_process *b = &((const struct boot *)right)->records[0]->process;

	return ORDER(a->job.restarts, b->job.restarts)   ?:
	       ORDER(a->begin_wall_ns, b->begin_wall_ns) ?:
							   ORDER(a->boot, b->boot);
}

/* Returns when the last window ends. */
static double place_boot(const struct boot *boot, double begin)
{
	uint64_t first_ns = boot->records[0]->process.begin_ns;
	double end = begin;

	FOR_EACH(item, boot->records, boot->count) {
		struct record *record = *item;

		record->window.begin = begin + (double)(record->process.begin_ns - first_ns) / 1e9;
		record->window.end =
			MAX(record->window.begin, record_time(record, record->process.end_ns));
		end = MAX(end, record->window.end);
	}
	return end;
}

/*
 * Puts all records on one time axis. Within a boot that is the monotonic clock. The wall clock can
 * jump, so it is used only to place each boot.
 */
static void place_in_time(struct records *records)
{
	struct boot *boots = NULL;
	size_t boot_count = 0;
	double end = 0;

	SORT(records->items, records->count, compare_in_boot);
	FOR_EACH(record, records->items, records->count) {
		if (!boot_count || (*record)->process.boot != record[-1]->process.boot)
			APPEND(records->scratch, boots, boot_count)->records = record;
		boots[boot_count - 1].count++;
	}
	SORT(boots, boot_count, compare_boots);
	FOR_EACH(boot, boots, boot_count) {
		double wall = (double)boot->records[0]->process.begin_wall_ns / 1e9;

		if (boot == boots)
			records->epoch = wall;
		end = place_boot(boot, MAX(end, wall - records->epoch));
	}
}

static int compare_steps(const struct record *a, const struct record *b)
{
	return ORDER(a->process.job.restarts, b->process.job.restarts)
		       ?: strcmp(a->process.job.step, b->process.job.step);
}

bool record_same_step(const struct record *a, const struct record *b)
{
	return compare_steps(a, b) == 0;
}

static int compare_records(const void *left, const void *right)
{
	const struct record *a = *(struct record *const *)left, *b = *(struct record *const *)right;

	return compare_steps(a, b)		       ?:
	       ORDER(a->window.begin, b->window.begin) ?:
							 ORDER(a->process.key, b->process.key);
}

void records_finish(struct records *records, bool (*wanted)(const struct dump_process *, void *),
		    void *context)
{
	MAP_FOR_EACH(struct record, record, &records->by_key) {
		struct plan **plan = map_find(&records->plans, record->process.plan_id);

		if (!record->decoded || !wanted(&record->process, context))
			continue;
		record->plan = plan ? *plan : NULL;
		record->sample_count = put_in_order(record->samples, record->sample_count,
						    sizeof(*record->samples), compare_samples);
		record->traffic_count = put_in_order(record->traffic, record->traffic_count,
						     sizeof(*record->traffic), compare_traffic);
		join_past_periods(record, records->scratch);
		*APPEND(records->scratch, records->items, records->count) = record;
	}
	place_in_time(records);
	FOR_EACH(record, records->items, records->count)
		record_take_out_pauses(*record, records->scratch);
	SORT(records->items, records->count, compare_records);
}

struct span record_sample_span(const struct record *record, const struct dump_sample *sample)
{
	double begin = record_time(record, sample->begin_ms * NS_PER_MS);

	return (struct span){ begin, begin + (double)sample->length_ms / 1e3 };
}

struct span record_traffic_span(const struct record *record, const struct dump_traffic *traffic)
{
	double begin = record_time(record, traffic->begin_us * 1000);

	return (struct span){ begin, begin + (double)traffic->length_us / 1e6 };
}
