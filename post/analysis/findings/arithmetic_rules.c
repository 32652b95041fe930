/* SPDX-License-Identifier: BSD-3-Clause */
/* Code that computes more slowly than the processor could. */
#include <math.h>

#include "post/analysis/findings/rule.h"
#include "preload/common/base/text.h"

/* Every x86-64 server has vectors of this size, and compilers prefer them to wider ones. */
#define VECTOR_BYTES 32
/* Gathers and masks leave about this much of what vectors would gain. */
#define IRREGULAR_PART 0.3
/* A loop that needs microcode for its operands reaches no more of the scalar roof than this. */
#define DENORMAL_SHARE_OF_ROOF 0.02

static bool has_pattern(const struct loop_facts *facts, enum access_pattern pattern)
{
	FOR_EACH(stream, facts->streams, facts->stream_count)
		if (stream->pattern == pattern)
			return true;
	return false;
}

static bool stores_to_one_place(const struct loop_facts *facts)
{
	FOR_EACH(stream, facts->streams, facts->stream_count)
		if (stream->pattern == PATTERN_INVARIANT && stream->writes)
			return true;
	return false;
}

/* Spilled variables and small tables stay in the cache, and so do not count against it. */
static bool has_much_arithmetic(const struct loop_facts *facts)
{
	unsigned int large_streams = 0;

	FOR_EACH(stream, facts->streams, facts->stream_count)
		large_streams += stream->pattern != PATTERN_INVARIANT &&
				 stream->bytes >= LARGE_DATA_BYTES / 4;
	return facts->scalar_operations + facts->vector_operations > 3 * large_streams;
}

/* Fills lack prefetches, and so cannot show this. */
static bool hardly_waits_for_memory(const struct model_loop *loop, double of_roof)
{
	return !loop->bytes_are_fills && of_roof < 0.1 &&
	       loop->facts.stalls[STALL_INDIRECT] + loop->facts.stalls[STALL_STRIDED] < 0.25;
}

/* Vectors do nothing for a loop that waits for memory, or for its own last result. */
static bool vectors_could_help(const struct diagnosis *diagnosis, const struct model_loop *loop)
{
	const struct loop_facts *facts = &loop->facts;
	double of_roof = loop_share_of_roof(diagnosis, loop);

	if (!loop_is_plain(loop) || !facts->number_bytes || facts->calls ||
	    facts->dependence > DEPENDENCE_REDUCTION || facts->stalls[STALL_SHARED_LINE] > 0 ||
	    facts->stalls[STALL_ATOMIC] > 0)
		return false;
	return facts->footprint_bytes < LARGE_DATA_BYTES ||
	       hardly_waits_for_memory(loop, of_roof) ||
	       (has_much_arithmetic(facts) && (isnan(of_roof) || of_roof < 0.25));
}

static bool has_flag(const struct model_loop *loop, const char *flag)
{
	return strstr(loop->build->producer, flag) != NULL;
}

static const char *advice_on_scalar_loop(struct diagnosis *diagnosis, const struct model_loop *loop)
{
	const struct loop_facts *facts = &loop->facts;
	const char *simd = directive(diagnosis, &loop->place, "simd");
	const char *flags = facts->is_legacy_sse ? "-fopenmp-simd -march=native" : "-fopenmp-simd";

	if (facts->dependence == DEPENDENCE_REDUCTION)
		return SAY(
			diagnosis,
			"The compiler may not reorder its sum. Put %s before it, and build with %s.",
			directive(diagnosis, &loop->place, "simd reduction(+:...)"), flags);
	if (has_flag(loop, " -O1") || has_flag(loop, " -Os") ||
	    (has_flag(loop, " -O2") && !has_flag(loop, "-ftree-vectorize")))
		return SAY(
			diagnosis,
			"Build with -O3%s, as GCC vectorises little below that; or put %s before it.",
			facts->is_legacy_sse ? " -march=native" : "", simd);
	if (facts->roots)
		return SAY(diagnosis, "Build with -fno-math-errno %s, and put %s before it.", flags,
			   simd);
	return SAY(diagnosis,
		   "If its iterations are independent, say so with %s%s, and build with %s.%s",
		   simd, is_fortran(&loop->place) ? "" : " or restrict", flags,
		   stores_to_one_place(facts) ? " Keep its running value in a local variable."
					      : "");
}

void find_not_vectorised(struct diagnosis *diagnosis)
{
	FOR_EACH(item, diagnosis->profile->loops, diagnosis->profile->loop_count) {
		const struct model_loop *loop = *item;
		const struct loop_facts *facts = &loop->facts;
		bool is_indirect =
			has_pattern(facts, PATTERN_INDIRECT) || has_pattern(facts, PATTERN_STRIDED);
		bool is_irregular = is_indirect || facts->branches > 1;
		double saved;

		if (!vectors_could_help(diagnosis, loop) ||
		    facts->scalar_operations <= facts->vector_operations)
			continue;
		/* It can get no faster than the cache that feeds it. */
		saved = fmin(1 - (double)facts->number_bytes / VECTOR_BYTES,
			     1 - loop_nearest_roof(diagnosis, loop).share);
		finding_add(
			diagnosis, loop->place, loop_share(diagnosis, loop),
			is_irregular ? IRREGULAR_PART * saved : saved,
			SAY(diagnosis,
			    "The %s computes with one number at a time, where a vector holds %u.%s",
			    loop_name(diagnosis, loop), VECTOR_BYTES / facts->number_bytes,
			    !is_irregular ? ""
			    : is_indirect
				    ? " Its data is not contiguous, which limits what vectors gain."
				    : " Its branches limit what vectors gain."),
			advice_on_scalar_loop(diagnosis, loop));
	}
}

static void find_math_calls(struct diagnosis *diagnosis)
{
	struct routines routines = routines_doing(diagnosis, DOING(MATH));

	FOR_EACH(routine, routines.items, routines.count) {
		const char *callee = routine->callee ?: "libm";
		bool is_power = strstr(callee, "pow"), is_complex = text_ends_with(callee, "c3");

		finding_add(
			diagnosis, routine->place, routine->share,
			is_power || is_complex ? 0.95 : 0.75,
			SAY(diagnosis,
			    "Its calls of the math library, above all %s, take %s of the time.",
			    callee, percent_text(diagnosis, routine->share)),
			is_complex
				? "Build with -fcx-limited-range, so that complex arithmetic is done in line."
			: is_power
				? "Write a whole or half power as products and sqrt, and move any that does not change out of the loop."
				: "Move calls whose arguments do not change out of the loop, or keep their results in a table. With -O3 -ffast-math -march=native, the rest can go to the vector math library.");
	}
}

/* Where the divisor changes, only fewer divisions or a lower precision help. */
static void find_divisions(struct diagnosis *diagnosis)
{
	FOR_EACH(item, diagnosis->profile->loops, diagnosis->profile->loop_count) {
		const struct model_loop *loop = *item;
		const struct loop_facts *facts = &loop->facts;
		bool is_avoidable = facts->has_invariant_divisor;

		if (loop->is_in_library || loop->build->is_unoptimised ||
		    facts->stalls[STALL_DIVISION] < 0.25 ||
		    loop_share_of_roof(diagnosis, loop) > 0.5)
			continue;
		finding_add(
			diagnosis, loop->place, loop_share(diagnosis, loop),
			facts->stalls[STALL_DIVISION] * (is_avoidable ? 0.9
							 : facts->divisions + facts->roots > 2
								 ? 0.5
								 : 0.1),
			SAY(diagnosis, "The %s has %s and %s, which take about %s of its time.",
			    loop_name(diagnosis, loop),
			    quantity_of(facts->divisions, "division").text,
			    quantity_of(facts->roots, "square root").text,
			    percent_text(diagnosis, facts->stalls[STALL_DIVISION])),
			is_avoidable
				? "A divisor does not change in it: take its reciprocal before the loop, and multiply; or build with -freciprocal-math."
				: "Divide once and reuse the reciprocal, and compare squares instead of taking roots.");
	}
}

/* The flag says only that there were some. A rate that nothing else explains says where. */
static void find_denormals(struct diagnosis *diagnosis)
{
	double roof = figure_value(&diagnosis->roofs->job.scalar_compute);

	FOR_EACH(item, diagnosis->profile->loops, MIN(diagnosis->profile->loop_count, 3)) {
		const struct model_loop *loop = *item;
		const struct loop_facts *facts = &loop->facts;
		const struct model_function *function = loop_function(diagnosis, loop);
		double of_roof = NAN;

		if (!loop_is_plain(loop) || !facts->number_bytes || facts->calls ||
		    facts->footprint_bytes >= LARGE_DATA_BYTES)
			continue;
		if (function)
			of_roof =
				figure_value(&function->metrics.of[METRIC_FLOPS_PER_SECOND]) / roof;
		if (of_roof > DENORMAL_SHARE_OF_ROOF)
			continue;
		finding_add(
			diagnosis, loop->place, loop_share(diagnosis, loop),
			isnan(of_roof) ? 0 : 0.9,
			SAY(diagnosis,
			    "The program has computed with denormal numbers, and the %s %s.",
			    loop_name(diagnosis, loop),
			    isnan(of_roof)
				    ? "may be slowed by them"
				    : SAY(diagnosis, "reaches only %.1f%% of the scalar roof",
					  100 * of_roof)),
			SAY(diagnosis,
			    "Flush them to zero, as linking with -ffast-math does, or keep small values from decaying.%s",
			    isnan(of_roof)
				    ? " 'dramtally run --estimate' would show whether they matter."
				    : ""));
	}
}

void find_slow_arithmetic(struct diagnosis *diagnosis)
{
	find_math_calls(diagnosis);
	find_divisions(diagnosis);
	if (diagnosis->profile->usage.met_denormals)
		find_denormals(diagnosis);
}

static bool is_unoptimised(const struct model_stack *stack, const void *unused)
{
	return stack->activity == ACTIVITY_OWN_CODE && stack->build && stack->build->is_unoptimised;
}

static bool has_checks(const struct model_stack *stack, const void *unused)
{
	return stack->activity == ACTIVITY_OWN_CODE && stack->build &&
	       !stack->build->is_unoptimised &&
	       (strstr(stack->build->producer, " -fcheck=") ||
		strstr(stack->build->producer, " -fbounds-check") ||
		strstr(stack->build->producer, " -fsanitize="));
}

static bool has_narrow_vectors(const struct model_stack *stack, const void *diagnosis)
{
	const struct model_loop *loop = stack->loop;

	return loop && loop->facts.is_legacy_sse &&
	       loop->facts.vector_operations >= loop->facts.scalar_operations &&
	       vectors_could_help(diagnosis, loop);
}

/* One change of flags or of library mends many routines. They are one finding, at the costliest. */
static double share_of_all(const struct diagnosis *diagnosis, struct routines routines)
{
	struct spent all = {};

	FOR_EACH(routine, routines.items, routines.count)
		spent_add(&all, &routine->spent);
	return profile_elapsed_share(diagnosis->profile, &all);
}

static void add_build(struct diagnosis *diagnosis, stack_filter *filter, double saved,
		      const char *how, const char *advice)
{
	struct routines routines = routines_where(diagnosis, filter, diagnosis);
	double share = share_of_all(diagnosis, routines);

	if (routines.count == 0)
		return;
	finding_add(diagnosis, routines.items->place, share, saved,
		    SAY(diagnosis, "Code in %s that was built %s takes %s of the time.",
			routines.items->example->build->object, how,
			percent_text(diagnosis, share)),
		    advice);
}

void find_unoptimised_build(struct diagnosis *diagnosis)
{
	add_build(diagnosis, is_unoptimised, 0.88, "without optimisation",
		  "Build it with -O3 -march=native.");
	add_build(diagnosis, has_checks, 0.5, "with run-time checks",
		  "Leave out -fcheck and -fsanitize once the code is known to be right.");
	add_build(diagnosis, has_narrow_vectors, 0.45, "for 128-bit vectors",
		  "Build it with -march=native on a compute node, or with -march=x86-64-v3.");
}

/* LAPACK's own loops are much the same in every library. */
static bool is_in_slow_kernel(const struct model_stack *stack, const void *unused)
{
	const struct loop_facts *facts = stack->loop ? &stack->loop->facts : NULL;

	return stack->activity == ACTIVITY_LINEAR_ALGEBRA && facts && facts->number_bytes &&
	       facts->is_legacy_sse && !strstr(stack->loop->build->object, "lapack");
}

static bool has_wide_kernels(const struct diagnosis *diagnosis, const char *path)
{
	FOR_EACH(loop, diagnosis->profile->loops, diagnosis->profile->loop_count)
		if ((*loop)->facts.vector_bits > 128 && text_equal((*loop)->build->path, path))
			return true;
	return false;
}

/* A library that runs instructions from before AVX has no kernels for this processor. */
void find_slow_library(struct diagnosis *diagnosis)
{
	struct routines routines = routines_where(diagnosis, is_in_slow_kernel, NULL);
	const struct routine *first = routines.items;
	double share = share_of_all(diagnosis, routines);
	const char *path;
	bool is_tuned;

	if (routines.count == 0 || has_wide_kernels(diagnosis, first->example->build->path))
		return;
	path = first->example->build->path;
	is_tuned = strstr(path, "openblas") || strstr(path, "blis");
	finding_add(
		diagnosis, first->place, share, is_tuned ? 0.7 : 0.9,
		SAY(diagnosis,
		    "Calls of %s and its like take %s of the time, in code of %s that uses no wide vectors.",
		    first->callee, percent_text(diagnosis, share), path),
		is_tuned
			? "The library does not know this processor. Use a newer release, or choose its kernels, as with OPENBLAS_CORETYPE=Haswell or SkylakeX."
			: "Use a tuned BLAS and LAPACK, such as OpenBLAS, BLIS or MKL, in place of this one.");
}
