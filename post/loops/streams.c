/* SPDX-License-Identifier: BSD-3-Clause */
/* Sorts a loop's accesses into streams, and finds where in memory each was seen. */
#include <math.h>

#include "post/loops/body.h"
#include "post/util/map.h"

#define SIGHTINGS_MIN 6
/* Among evenly spread addresses, hardly a gap is this many times the usual one. */
#define LARGE_GAP 20
#define PAGE_BYTES 4096
/* A greater stride is the difference of two hashes. */
#define STRIDE_MAX (INT64_C(1) << 32)

struct sighting {
	uint64_t address;
	uint32_t tid;
};

/* A stream while it is being gathered. Its first access stands for it. */
struct group {
	struct access_stream stream;
	int64_t step; /* for each iteration */
	size_t *members;
	size_t member_count;
	struct sighting *sightings;
	size_t sighting_count;
};

struct gathering {
	struct body *body;
	struct trace *traces;
	struct group *groups;
	size_t group_count;
	struct arena *scratch;
};

static enum access_pattern pattern_of(const struct body *body, size_t index,
				      const struct trace *trace, int64_t *step)
{
	const uint64_t *at = trace->addresses;

	*step = (int64_t)(at[1] - at[0]);
	if (at[2] - at[1] == at[1] - at[0] && *step > -STRIDE_MAX && *step < STRIDE_MAX)
		return *step ? PATTERN_CONTIGUOUS : PATTERN_INVARIANT;
	*step = 0;
	if (at[2] - at[1] == at[1] - at[0] || !trace->is_scattered)
		return PATTERN_UNKNOWN;
	return address_registers(access_of(&body->instructions[index])) & body->chased
		       ? PATTERN_CHASED
		       : PATTERN_INDIRECT;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return MIN(a - b, b - a);
}

static void add_access(struct gathering *gathering, size_t index)
{
	const struct instruction *instruction = &gathering->body->instructions[index];
	const struct trace *traces = gathering->traces;
	struct group *found = NULL;
	int64_t step;
	enum access_pattern pattern = pattern_of(gathering->body, index, &traces[index], &step);

	FOR_EACH(group, gathering->groups, gathering->group_count)
		if (group->stream.pattern == pattern && group->step == step &&
		    distance(traces[group->members[0]].addresses[0], traces[index].addresses[0]) <
			    (uint64_t)MAX(llabs(step),
					  pattern == PATTERN_INVARIANT ? 1 : LINE_BYTES))
			found = group;
	if (!found) {
		found = APPEND(gathering->scratch, gathering->groups, gathering->group_count);
		*found = (struct group){ { pattern, step, .line_use = 1 }, step };
	}
	found->stream.reads |= instruction->dataflow.loads;
	found->stream.writes |= access_of(instruction)->kind != ACCESS_READ;
	*APPEND(gathering->scratch, found->members, found->member_count) = index;
}

/* An unrolled loop has several accesses to a stream, which together may use all of each line. */
static void measure_line_use(const struct gathering *gathering, struct group *group)
{
	double used = 0, lines = 0, elements = 0, step = fabs((double)group->step);

	for (size_t i = 0; i < group->member_count; i++) {
		uint64_t address = gathering->traces[group->members[i]].addresses[0];
		const struct memory_access *access =
			access_of(&gathering->body->instructions[group->members[i]]);
		double size =
			access->size * (access->shape == SHAPE_WHOLE ? 1 : MAX(access->lanes, 1));
		uint64_t nearest = UINT64_MAX;

		FOR_EACH(earlier, group->members, i)
			nearest = MIN(nearest,
				      distance(gathering->traces[*earlier].addresses[0], address));
		used += fmin(size, (double)nearest);
		elements += (double)nearest > size;
		lines += fmin((double)nearest / LINE_BYTES, 1);
	}
	group->stream.line_use = fmin(used / fmin(step, lines * LINE_BYTES), 1);
	if (group->stream.line_use > 0.5)
		return;
	group->stream.pattern = PATTERN_STRIDED;
	group->stream.stride = group->step / (int64_t)elements;
}

static void add_sightings(struct gathering *gathering, const struct dump_snapshot *snapshot,
			  struct trace *traces)
{
	trace_addresses(gathering->body, snapshot, traces);
	FOR_EACH(group, gathering->groups, gathering->group_count) {
		FOR_EACH(member, group->members, group->member_count) {
			if (!traces[*member].real_address)
				continue;
			*APPEND(gathering->scratch, group->sightings, group->sighting_count) =
				(struct sighting){ traces[*member].real_address, snapshot->tid };
			break;
		}
	}
}

static int by_address(const void *a, const void *b)
{
	return ORDER(((const struct sighting *)a)->address, ((const struct sighting *)b)->address);
}

static int by_size(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Large gaps lie between arrays, such as the threads' own buffers, and are not the stream's. */
static void measure_extent(struct group *group, struct arena *scratch)
{
	size_t count = group->sighting_count - 1;
	uint64_t *gaps = NEW(scratch, uint64_t, count), usual;

	for (size_t i = 0; i < count; i++)
		gaps[i] = group->sightings[i + 1].address - group->sightings[i].address;
	SORT(gaps, count, by_size);
	usual = gaps[count / 2];
	group->stream.low = group->sightings[0].address;
	group->stream.high = group->sightings[count].address + 1;
	group->stream.bytes = 2 * (double)usual + 1;
	FOR_EACH(gap, gaps, count)
		group->stream.bytes +=
			(double)(*gap / LARGE_GAP <= MAX(usual, PAGE_BYTES / LARGE_GAP) ? *gap
											: usual);
}

/* Most sightings lie in a line in which another thread was seen too, and never at its address. */
static bool is_falsely_shared(const struct group *group)
{
	size_t sharing = 0;

	FOR_EACH(one, group->sightings, group->sighting_count) {
		bool shares = false;

		FOR_EACH(other, group->sightings, group->sighting_count) {
			if (other->tid != one->tid && other->address == one->address)
				return false;
			shares |= other->tid != one->tid &&
				  other->address / LINE_BYTES == one->address / LINE_BYTES;
		}
		sharing += shares;
	}
	return 2 * sharing > group->sighting_count;
}

/* Threads take the elements of an array in turn, as under schedule(static, 1). */
static bool is_interleaved(const struct group *group)
{
	uint64_t step = (uint64_t)llabs(group->stream.stride);
	const struct sighting *first = group->sightings;
	bool has_other_thread = false;

	if (group->stream.pattern != PATTERN_STRIDED || step >= LINE_BYTES || step == 0)
		return false;
	FOR_EACH(other, group->sightings, group->sighting_count) {
		has_other_thread |= other->tid != first->tid;
		if ((other->tid == first->tid) != ((other->address - first->address) % step == 0))
			return false;
	}
	return has_other_thread;
}

static void finish_group(struct gathering *gathering, struct group *group)
{
	struct access_stream *stream = &group->stream;
	unsigned int stalls = 0;

	SORT(group->sightings, group->sighting_count, by_address);
	if (group->sighting_count >= SIGHTINGS_MIN) {
		measure_extent(group, gathering->scratch);
		stream->is_falsely_shared =
			stream->writes && (is_falsely_shared(group) || is_interleaved(group));
	}
	if (stream->is_falsely_shared)
		stalls = 1U << STALL_SHARED_LINE;
	else if (stream->pattern == PATTERN_STRIDED)
		stalls = 1U << STALL_STRIDED;
	else if (stream->pattern >= PATTERN_INDIRECT)
		stalls = 1U << STALL_INDIRECT;
	FOR_EACH(member, group->members, group->member_count)
		gathering->body->instructions[*member].stalls |= stalls;
}

/* The rows of a stencil are streams of their own in one array. */
static double footprint_of(const struct access_stream *streams, size_t count)
{
	double bytes = 0;

	for (size_t i = 0; i < count; i++) {
		double known = 0;

		FOR_EACH(earlier, streams, i)
			if (streams_overlap(earlier, &streams[i]))
				known = fmax(known, earlier->bytes);
		bytes += fmax(streams[i].bytes - known, 0);
	}
	return bytes;
}

void find_streams(struct body *body, const struct loop_observations *seen, struct loop_facts *facts,
		  struct arena *arena)
{
	AUTO_ARENA struct arena scratch = {};
	struct gathering gathering = { body, NEW(&scratch, struct trace, body->count),
				       .scratch = &scratch };

	trace_addresses(body, seen->snapshot_count ? seen->snapshots : NULL, gathering.traces);
	for (size_t i = 0; i < body->count; i++)
		if (access_of(&body->instructions[i]))
			add_access(&gathering, i);
	FOR_EACH(group, gathering.groups, gathering.group_count)
		if (group->stream.pattern == PATTERN_CONTIGUOUS)
			measure_line_use(&gathering, group);
	FOR_EACH(snapshot, seen->snapshots, seen->snapshot_count)
		add_sightings(&gathering, snapshot, gathering.traces);
	FOR_EACH(group, gathering.groups, gathering.group_count) {
		finish_group(&gathering, group);
		*APPEND(arena, facts->streams, facts->stream_count) = group->stream;
	}
	facts->footprint_bytes = footprint_of(facts->streams, facts->stream_count);
}
