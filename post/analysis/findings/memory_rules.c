/* SPDX-License-Identifier: BSD-3-Clause */
/* Loops that wait for memory. */
#include <math.h>

#include "post/analysis/findings/rule.h"
#include "preload/common/base/text.h"

/* Page faults, small pages and narrow vectors keep a plain streaming loop well below the roof. */
#define NEAR_ROOF 0.4
/* The caches have no such losses. */
#define NEAR_CACHE_ROOF 0.5
/* A smaller array may stay in L1 while the others stream. */
#define STREAMED_BYTES_MIN (16 << 10)
/* Without counts: a loop with no more arithmetic than this for each stream cannot hide its traffic.
 */
#define LIGHT_OPERATIONS 3
/* Data of this size is beyond the part of the last cache that a core can count on. */
#define HUGE_DATA_BYTES (4 * LARGE_DATA_BYTES)

/* A line is read before it is written, but is written back while the core goes on. */
#define COST_OF_WRITE_BACK 0.5

#define NAMES_MAX 6

/* Where the counters give bytes, there is no estimate by translation. */
static const char *what_would_settle(const struct diagnosis *diagnosis,
				     const struct model_loop *loop)
{
	if (!loop->bytes_are_fills)
		return "'dramtally run --estimate' would settle it.";
	return isnan(loop_share_of_roof(diagnosis, loop))
		       ? "'dramtally calibrate' would give the roof to settle it."
		       : "'dramtally simulate' would settle it.";
}

static const char *bytes_text(const struct diagnosis *diagnosis, double bytes)
{
	return SAY(diagnosis, "%s", quantity(bytes, UNIT_BYTES).text);
}

/* The cache whose roof holds the loop back, or else memory. */
static struct nearest_roof roof_of(const struct diagnosis *diagnosis, const struct model_loop *loop)
{
	struct nearest_roof nearest = loop_nearest_roof(diagnosis, loop);
	double of_memory = loop_share_of_roof(diagnosis, loop);

	if (nearest.level != MEMORY_DRAM && nearest.share >= NEAR_CACHE_ROOF &&
	    !(of_memory >= NEAR_ROOF))
		return nearest;
	/* Too few fills prove nothing, since a stream may be all prefetches that they lack. */
	if (loop->bytes_are_fills && of_memory < NEAR_ROOF)
		of_memory = NAN;
	return (struct nearest_roof){ MEMORY_DRAM, loop->bytes_per_second, of_memory };
}

static bool is_large_and_contiguous(const struct access_stream *stream, struct nearest_roof roof)
{
	return stream->pattern == PATTERN_CONTIGUOUS &&
	       stream->bytes >=
		       (roof.level == MEMORY_DRAM ? LARGE_DATA_BYTES / 4 : STREAMED_BYTES_MIN);
}

/* Through large arrays, in their order; at the roof or, if that is not known, likely to be. */
static bool is_streaming(const struct diagnosis *diagnosis, const struct model_loop *loop)
{
	const struct loop_facts *facts = &loop->facts;
	struct nearest_roof roof = roof_of(diagnosis, loop);
	unsigned int streams = 0;

	FOR_EACH(stream, facts->streams, facts->stream_count)
		streams += is_large_and_contiguous(stream, roof);
	if (!loop_is_plain(loop) || !streams || facts->stalls[STALL_STRIDED] > 0.5)
		return false;
	if (!isnan(roof.share))
		return roof.share >= NEAR_ROOF;
	return facts->footprint_bytes >= HUGE_DATA_BYTES && !facts->calls &&
	       facts->stalls[STALL_INDIRECT] < 0.5 &&
	       facts->scalar_operations + facts->vector_operations <= LIGHT_OPERATIONS * streams;
}

/* An array, as some loops use it. */
struct array {
	struct access_stream extent;
	unsigned int loops;
	double passes; /* over it, with the write-backs */
	bool is_written;
	bool has_pure_writer;
	const struct model_loop *last;
	bool last_writes;
};

struct fusion {
	struct array *arrays;
	size_t array_count;
	const struct model_loop *costliest;
	const struct place *home;
	const char *names;
	unsigned int loops;
	double share;
};

static void add_stream(struct diagnosis *diagnosis, struct fusion *fusion,
		       const struct model_loop *loop, const struct access_stream *stream)
{
	struct array *array = NULL;

	FOR_EACH(known, fusion->arrays, fusion->array_count)
		if (streams_overlap(&known->extent, stream))
			array = known;
	if (!array) {
		array = APPEND(diagnosis->arena, fusion->arrays, fusion->array_count);
		array->extent = *stream;
	}
	if (array->last != loop) {
		array->loops++;
		array->passes++;
		array->last_writes = false;
	}
	if (stream->writes && !array->last_writes)
		array->passes += COST_OF_WRITE_BACK;
	array->last_writes |= stream->writes;
	array->is_written |= stream->writes;
	array->has_pure_writer |= stream->writes && !stream->reads;
	array->last = loop;
}

/* Fused, the loops pass over each array once. One that a loop only fills for the others can go. */
static double part_that_fusion_saves(const struct fusion *fusion)
{
	double now = 0, fused = 0;

	FOR_EACH(array, fusion->arrays, fusion->array_count) {
		now += array->passes * array->extent.bytes;
		if (array->loops == 1 || !array->has_pure_writer)
			fused += (1 + COST_OF_WRITE_BACK * array->is_written) * array->extent.bytes;
	}
	return now > 0 ? 1 - fmax(fused, now / fusion->loops) / now : 0;
}

/* A stencil or an indirect access needs other elements than its own, and is not simply fused. */
static bool is_elementwise(const struct loop_facts *facts)
{
	FOR_EACH(stream, facts->streams, facts->stream_count) {
		if (stream->pattern > PATTERN_CONTIGUOUS)
			return false;
		FOR_EACH(earlier, facts->streams, (size_t)(stream - facts->streams))
			if (streams_overlap(earlier, stream))
				return false;
	}
	return true;
}

/*
 * Where a loop could be fused with others: in its routine or, if it is alone there, in the caller.
 * A sum may be needed by the routines that are called after it, and then stays apart from them.
 */
static const struct place *home_of(const struct diagnosis *diagnosis, const struct model_loop *loop)
{
	if (!loop->caller || !is_elementwise(&loop->facts))
		return &loop->place;
	FOR_EACH(item, diagnosis->profile->loops, diagnosis->profile->loop_count) {
		const struct model_loop *other = *item;

		if (other == loop || !is_streaming(diagnosis, other))
			continue;
		if (text_equal(other->place.function, loop->place.function) ||
		    (loop->facts.dependence != DEPENDENCE_NONE && other->caller &&
		     text_equal(other->caller->place.function, loop->caller->place.function) &&
		     other->caller->place.line >= loop->caller->place.line))
			return &loop->place;
	}
	return &loop->caller->place;
}

/* "homes" has one for each of the profile's loops that streams, and NULL for the others. */
static struct fusion gather(struct diagnosis *diagnosis, const struct place *const *homes,
			    const struct place *home)
{
	struct fusion fusion = { .home = home, .names = "" };

	for (size_t i = 0; i < diagnosis->profile->loop_count; i++) {
		const struct model_loop *loop = diagnosis->profile->loops[i];
		bool is_at_home = homes[i] == &loop->place;

		if (!homes[i] || !text_equal(homes[i]->function, home->function))
			continue;
		fusion.share += loop_share(diagnosis, loop);
		fusion.costliest = fusion.costliest ?: loop;
		if (fusion.loops++ < NAMES_MAX)
			fusion.names =
				SAY(diagnosis, "%s%s%s", fusion.names, *fusion.names ? ", " : "",
				    is_at_home && loop->place.line
					    ? SAY(diagnosis, "line %u", loop->place.line)
					    : loop->place.function);
		FOR_EACH(stream, loop->facts.streams, loop->facts.stream_count)
			if (is_large_and_contiguous(stream, roof_of(diagnosis, loop)))
				add_stream(diagnosis, &fusion, loop, stream);
	}
	return fusion;
}

static void judge_streaming(struct diagnosis *diagnosis, const struct fusion *fusion)
{
	const struct model_loop *loop = fusion->costliest;
	struct nearest_roof roof = roof_of(diagnosis, loop);
	double of_roof = roof.share, saved = part_that_fusion_saves(fusion), bytes = 0;
	bool is_fusable = fusion->loops > 1 && saved > 0.01;
	const char *evidence, *advice;

	FOR_EACH(array, fusion->arrays, fusion->array_count)
		bytes += array->extent.bytes;
	evidence = SAY(
		diagnosis, "%s through %s of about %s in all, %s.",
		fusion->loops > 1
			? SAY(diagnosis, "%u loops (%s) stream", fusion->loops, fusion->names)
			: SAY(diagnosis, "The %s streams", loop_name(diagnosis, loop)),
		quantity_of((double)fusion->array_count, "array").text,
		bytes_text(diagnosis, bytes),
		isnan(of_roof) ? "with little arithmetic"
			       : SAY(diagnosis, "at %s, %s of the %s roof",
				     quantity(roof.bytes_per_second, UNIT_BYTES_PER_SECOND).text,
				     percent_text(diagnosis, of_roof),
				     roof.level == MEMORY_DRAM ? "memory"
							       : memory_levels[roof.level].name));
	advice =
		is_fusable
			? SAY(diagnosis,
			      "Fuse these loops, and keep what they hand on in a scalar: that would save %s of their traffic.",
			      percent_text(diagnosis, saved))
			: "There is nothing to fuse here. Only smaller types, or several steps for each pass over the data, would move fewer bytes.";
	if (isnan(of_roof))
		advice = SAY(diagnosis, "%s Whether memory is the limit is not certain: %s", advice,
			     what_would_settle(diagnosis, loop));
	finding_add(diagnosis, fusion->loops > 1 ? *fusion->home : loop->place, fusion->share,
		    !is_fusable	     ? 0
		    : isnan(of_roof) ? saved / 2
				     : saved,
		    evidence, advice);
}

void find_memory_bound(struct diagnosis *diagnosis)
{
	struct model_loop *const *loops = diagnosis->profile->loops;
	size_t count = diagnosis->profile->loop_count;
	const struct place **homes = NEW(diagnosis->arena, const struct place *, count);

	for (size_t i = 0; i < count; i++)
		homes[i] = is_streaming(diagnosis, loops[i]) ? home_of(diagnosis, loops[i]) : NULL;
	for (size_t i = 0; i < count; i++) {
		struct fusion fusion =
			homes[i] ? gather(diagnosis, homes, homes[i]) : (struct fusion){};

		if (fusion.costliest == loops[i])
			judge_streaming(diagnosis, &fusion);
	}
}

/* The largest of its streams with this pattern or a later one, up to the last; or NULL. */
static const struct access_stream *
largest_stream(const struct model_loop *loop, enum access_pattern first, enum access_pattern last)
{
	const struct access_stream *largest = NULL;

	FOR_EACH(stream, loop->facts.streams, loop->facts.stream_count)
		if (stream->pattern >= first && stream->pattern <= last &&
		    !stream->is_falsely_shared && (!largest || stream->bytes > largest->bytes))
			largest = stream;
	return largest;
}

static const char *advice_on_stride(const struct model_loop *loop,
				    const struct access_stream *stream)
{
	if (llabs(stream->stride) <= 512)
		return "It uses a small part of each record: keep each field in an array of its own, or make the inner loop run over the fields.";
	return is_fortran(&loop->place)
		       ? "Swap the loops, so that the inner one runs over the first index; or else work in tiles."
		       : "Swap the loops, so that the inner one runs over the last index; or else work in tiles.";
}

void find_strided_access(struct diagnosis *diagnosis)
{
	FOR_EACH(item, diagnosis->profile->loops, diagnosis->profile->loop_count) {
		const struct model_loop *loop = *item;
		const struct access_stream *stream =
			largest_stream(loop, PATTERN_STRIDED, PATTERN_STRIDED);

		if (!loop_is_plain(loop) || !stream || stream->bytes < LARGE_DATA_BYTES / 4)
			continue;
		finding_add(
			diagnosis, loop->place, loop_share(diagnosis, loop),
			loop->facts.stalls[STALL_STRIDED] * (1 - stream->line_use),
			SAY(diagnosis,
			    "The %s steps by %s through about %s, and so uses %s of each cache line.",
			    loop_name(diagnosis, loop),
			    bytes_text(diagnosis, fabs((double)stream->stride)),
			    bytes_text(diagnosis, stream->bytes),
			    percent_text(diagnosis, stream->line_use)),
			advice_on_stride(loop, stream));
	}
}

/* Loads that are scattered but independent overlap, so putting them in order gains less. */
static bool is_traffic_vague(const struct diagnosis *diagnosis, const struct model_loop *loop)
{
	const struct model_function *function = loop_function(diagnosis, loop);

	return function && figure_is_vague(&function->metrics.of[METRIC_DRAM_BYTES]);
}

void find_latency_bound(struct diagnosis *diagnosis)
{
	FOR_EACH(item, diagnosis->profile->loops, diagnosis->profile->loop_count) {
		const struct model_loop *loop = *item;
		const struct access_stream *stream =
			largest_stream(loop, PATTERN_INDIRECT, PATTERN_CHASED);
		double of_roof = loop_share_of_roof(diagnosis, loop), saved;
		const char *advice;
		bool is_chased;

		if (!loop_is_plain(loop) || !stream || stream->bytes < LARGE_DATA_BYTES)
			continue;
		is_chased = stream->pattern == PATTERN_CHASED;
		/* A chain that is in order is prefetched, and streams like an array. */
		if (is_chased && of_roof >= NEAR_ROOF && !is_traffic_vague(diagnosis, loop))
			continue;
		saved = is_chased ? 0.9 : 0.75;
		advice =
			is_chased
				? "Lay the elements out in the order in which they are visited, best as an array; or follow several chains at once."
				: "Sort the indices, or renumber the data, so that successive accesses are neighbours; or prefetch some iterations ahead.";
		if (!is_chased && (isnan(of_roof) || stream->bytes < HUGE_DATA_BYTES)) {
			saved /= 2;
			advice = SAY(diagnosis, "%s They may be in order already%s%s", advice,
				     isnan(of_roof) ? ": " : ".",
				     isnan(of_roof) ? what_would_settle(diagnosis, loop) : "");
		}
		finding_add(
			diagnosis, loop->place, loop_share(diagnosis, loop),
			saved * loop->facts.stalls[STALL_INDIRECT],
			SAY(diagnosis,
			    "The %s spends %s of its time on loads from about %s, whose addresses come from %s.",
			    loop_name(diagnosis, loop),
			    percent_text(diagnosis, loop->facts.stalls[STALL_INDIRECT]),
			    bytes_text(diagnosis, stream->bytes),
			    is_chased ? "the load before" : "an index or a hash"),
			advice);
	}
}

void find_false_sharing(struct diagnosis *diagnosis)
{
	FOR_EACH(item, diagnosis->profile->loops, diagnosis->profile->loop_count) {
		const struct model_loop *loop = *item;

		if (loop->facts.stalls[STALL_SHARED_LINE] > 0)
			finding_add(
				diagnosis, loop->place, loop_share(diagnosis, loop),
				0.8 * loop->facts.stalls[STALL_SHARED_LINE],
				SAY(diagnosis,
				    "In the %s, threads write to different parts of the same cache lines, and spend %s of its time there.",
				    loop_name(diagnosis, loop),
				    percent_text(diagnosis, loop->facts.stalls[STALL_SHARED_LINE])),
				"Let each thread work on a private variable, or use a reduction clause. Otherwise keep the threads' data 128 bytes apart, as with larger chunks.");
	}
}
