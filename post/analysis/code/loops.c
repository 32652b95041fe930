/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/code/loops.h"

#include <math.h>

#include "post/loops/loops.h"
#include "preload/common/base/text.h"

#define LOOPS_MAX 200
/* Data of this size is beyond any core's own caches. */
#define STREAMED_BYTES_MIN (4 << 20)

struct gathered_loop {
	struct model_loop *model;
	int32_t object;
	struct code_bytes code;
	struct loop_range range;
	struct loop_observations seen;
};

struct looked_at {
	bool is_done;
	struct gathered_loop *loop;
};

/* The closing branch has the line of the loop's head, whatever was inlined into its body. */
static struct place place_of(struct address_book *book, const struct gathered_loop *loop,
			     const struct model_stack *stack)
{
	const struct known_address *end = address_look_up(
		book, (struct dump_code_address){ loop->object, loop->range.end - 1 });
	struct place none = { stack->callee ?: end->object, "", "" };

	if (end->place_count && end->places[end->place_count - 1].line)
		return end->places[end->place_count - 1];
	return stack->frame ? stack->frame->place : none;
}

static struct gathered_loop *find(struct loop_gathering *gathering, struct dump_code_address code,
				  const struct model_stack *stack)
{
	struct address_book *book = gathering->book;
	const struct known_address *known = address_look_up(book, code);
	struct gathered_loop found = { .object = code.object }, *loop;

	found.code = binary_code(known->binary, code.address);
	if (!loop_find(&found.code, code.address, &found.range))
		return NULL;
	loop = MAP_GET(&gathering->loops,
		       hash_bytes(code.object, &found.range, sizeof(found.range)),
		       struct gathered_loop, book->scratch);
	if (loop->model)
		return loop;
	*loop = found;
	loop->model = NEW(book->arena, struct model_loop, 1);
	*loop->model = (struct model_loop){ place_of(book, loop, stack),
					    NULL,
					    stack->build,
					    found.range.start,
					    stack->activity != ACTIVITY_OWN_CODE,
					    .bytes_per_second = NAN };
	return loop;
}

static struct looked_at *entry_for(struct loop_gathering *gathering, struct dump_code_address code)
{
	return MAP_GET(&gathering->by_address, code.address ^ (uint64_t)code.object << 48,
		       struct looked_at, gathering->book->scratch);
}

const struct model_loop *loops_add(struct loop_gathering *gathering, struct dump_code_address code,
				   const struct model_stack *stack)
{
	struct looked_at *entry = entry_for(gathering, code);
	struct gathered_loop *loop;

	if (!entry->is_done && stack->build)
		*entry = (struct looked_at){ true, find(gathering, code, stack) };
	loop = entry->loop;
	if (!loop)
		return NULL;
	if (!loop->model->caller && stack->frame &&
	    text_equal(stack->frame->place.function, loop->model->place.function))
		loop->model->caller = stack->frame->caller;
	spent_add(&loop->model->spent, &stack->spent);
	*APPEND(gathering->book->scratch, loop->seen.samples, loop->seen.sample_count) =
		(struct loop_sample){ code.address, spent_seconds(&stack->spent) };
	return loop->model;
}

static int by_falling_time(const void *left, const void *right)
{
	const struct model_loop *a = (*(struct gathered_loop *const *)left)->model;
	const struct model_loop *b = (*(struct gathered_loop *const *)right)->model;

	return ORDER(spent_seconds(&b->spent), spent_seconds(&a->spent))
		       ?: ORDER(a->address, b->address);
}

static bool streams_for(const struct model_loop *loop, const struct model_function *function)
{
	return loop->facts.footprint_bytes >= STREAMED_BYTES_MIN &&
	       text_equal(loop->build->function, function->name) &&
	       text_equal(loop->build->object, function->object);
}

/* Each line of a large array that the loop writes to goes back to memory after it was read. */
static double traffic_for_each_read(const struct loop_facts *facts)
{
	double read = 0, written = 0;

	FOR_EACH(stream, facts->streams, facts->stream_count) {
		if (stream->pattern != PATTERN_CONTIGUOUS ||
		    stream->bytes < STREAMED_BYTES_MIN / 4.0)
			continue;
		read += stream->bytes;
		written += stream->writes ? stream->bytes : 0;
	}
	return read > 0 ? 1 + written / read : 1;
}

/* Bytes are counted by function. They are those of its loops whose data is large. */
static void share_out_bytes(struct model_profile *profile, const struct model *model,
			    const struct model_function *function)
{
	const struct figure *bytes = &function->metrics.of[METRIC_DRAM_BYTES];
	struct spent streaming = {};
	double seconds;

	FOR_EACH(loop, profile->loops, profile->loop_count)
		if (streams_for(*loop, function))
			spent_add(&streaming, &(*loop)->spent);
	seconds = profile_elapsed_share(profile, &streaming) * model->job.elapsed_seconds;
	FOR_EACH(item, profile->loops, profile->loop_count) {
		struct model_loop *loop = *item;

		if (!streams_for(loop, function) || seconds <= 0)
			continue;
		loop->bytes_per_second = figure_value(bytes) / seconds;
		loop->bytes_are_fills =
			function->metrics.of[METRIC_DRAM_READ_BYTES].bound == BOUND_LOWER;
		if (!figure_known(&function->metrics.of[METRIC_DRAM_WRITE_BYTES]))
			loop->bytes_per_second *= traffic_for_each_read(&loop->facts);
	}
}

void loops_finish(struct loop_gathering *gathering, struct model_profile *profile,
		  const struct model *model)
{
	struct address_book *book = gathering->book;
	const struct busiest_process *busiest = &book->sums->stacks.busiest;

	FOR_EACH(snapshot, busiest->snapshots, busiest->snapshot_count) {
		struct gathered_loop *loop = entry_for(gathering, snapshot->code)->loop;

		if (loop)
			*APPEND(book->scratch, loop->seen.snapshots, loop->seen.snapshot_count) =
				*snapshot;
	}
	/* The map is not searched again. */
	SORT(gathering->loops.items, gathering->loops.count, by_falling_time);
	MAP_FOR_EACH(struct gathered_loop, loop, &gathering->loops) {
		if (profile->loop_count == LOOPS_MAX)
			break;
		loop->model->facts =
			loop_examine(&loop->code, loop->range, &loop->seen, book->arena);
		*APPEND(book->arena, profile->loops, profile->loop_count) = loop->model;
	}
	FOR_EACH(function, model->functions, MIN(model->function_count, LOOPS_MAX))
		share_out_bytes(profile, model, function);
}
