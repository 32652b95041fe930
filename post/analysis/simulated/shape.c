/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/simulated/shape.h"

#include "post/loops/loops.h"
#include "post/symbols/binary.h"
#include "preload/common/base/text.h"

/* A shorter time is too few samples. */
#define SECONDS_MIN 0.1
/* A simulated run is slower than the native one, but may have had a faster machine. */
#define SPEEDUP_MAX 4
/* The translator's own limit is 5, and a large program takes some seconds to translate. */
#define SLOWDOWN_MAX 12
#define TRANSLATING_SECONDS_MAX 3
/* Of one core, and well above any. */
#define FLOPS_PER_SECOND_MAX 500e9
#define EVIDENT_SHARE 0.25

struct function_sum {
	const char *name;
	double seconds;		   /* natively */
	double arithmetic_seconds; /* the part of that in floating-point loops, if it has no FLOPs
				    */
	double flops;		   /* under the simulator */
};

static bool has_arithmetic(struct binary *binary, uint64_t address, struct arena *arena)
{
	struct code_bytes code = binary_code(binary, address);
	struct loop_range range;
	struct loop_facts facts;

	if (!loop_find(&code, address, &range))
		return false;
	facts = loop_examine(&code, range, &(struct loop_observations){}, arena);
	return facts.branches == 0 && facts.scalar_operations + facts.vector_operations > 0;
}

struct summing {
	struct map sums;
	struct symbols *symbols;
	struct arena *arena;
};

/* NULL unless it is the program's own: a library may choose other kernels under the simulator. */
static struct function_sum *sum_at(struct summing *summing, const struct model *model,
				   struct dump_code_address code)
{
	const struct dump_object *object =
		code.object < 0 ? NULL : &model->state->entries.objects[code.object];
	struct function_sum *sum;
	struct code_name name;

	if (!object || !text_equal(text_base_name(object->path), model->job.program))
		return NULL;
	name = symbols_function(summing->symbols, object, code.address);
	if (!name.named)
		return NULL;
	sum = MAP_GET(&summing->sums, hash_text(HASH_START, name.function), struct function_sum,
		      summing->arena);
	sum->name = name.function;
	return sum;
}

static void add_functions(struct summing *summing, const struct model *model)
{
	const struct profile_sums *profile = &model->state->entries;

	FOR_EACH(entry, profile->table.entries, profile->table.count) {
		struct function_sum *sum = sum_at(summing, model, entry->code);

		if (sum && model->job.simulated)
			sum->flops += (double)entry->flops;
		else if (sum)
			sum->seconds += (double)entry->cpu_ns / 1e9;
	}
	FOR_EACH(node, profile->stacks.tree.nodes, profile->stacks.tree.count) {
		double seconds = (double)node->user_us / 1e6;
		struct function_sum *sum =
			seconds > SECONDS_MIN / 10 ? sum_at(summing, model, node->code) : NULL;

		if (sum && !sum->flops &&
		    has_arithmetic(
			    symbols_binary(summing->symbols, &profile->objects[node->code.object]),
			    node->code.address, summing->arena))
			sum->arithmetic_seconds += seconds;
	}
}

static const char *function_difference(const struct model *native, const struct model *simulated,
				       double working_seconds, struct arena *arena)
{
	const struct figure *flops = &simulated->metrics.of[METRIC_FLOPS];
	struct summing summing = { {}, symbols_open(native->state->kept_builds, arena), arena };

	add_functions(&summing, simulated);
	add_functions(&summing, native);
	symbols_close(summing.symbols);
	MAP_FOR_EACH(const struct function_sum, sum, &summing.sums) {
		if (flops->coverage > 1 - EVIDENT_SHARE / 10 &&
		    sum->arithmetic_seconds > EVIDENT_SHARE * working_seconds)
			return FORMAT(arena, "profile (%s computed natively, and not simulated)",
				      sum->name);
		if (sum->flops > (sum->seconds + SECONDS_MIN) * FLOPS_PER_SECOND_MAX)
			return FORMAT(arena, "profile (%s did %s simulated, but took %s natively)",
				      sum->name, quantity(sum->flops, UNIT_FLOPS).text,
				      quantity(sum->seconds, UNIT_SECONDS).text);
	}
	return NULL;
}

/* The sampled CPU time outside the MPI and OpenMP libraries, in which there is no spinning. */
static double seconds_of_work(const struct model *native)
{
	const struct profile_table *table = &native->state->entries.table;
	double seconds = 0;

	FOR_EACH(entry, table->entries, table->count)
		if (entry->kind == PROFILE_ENTRY_CODE && entry->code.object >= 0)
			seconds += (double)entry->cpu_ns / 1e9;
	return seconds;
}

static bool was_translated(const struct model *simulated)
{
	const struct profile_table *table = &simulated->state->entries.table;

	FOR_EACH(entry, table->entries, table->count)
		if (entry->cache_bytes[CACHE_L1])
			return true;
	return false;
}

static bool lengths_differ(const struct model *native, const struct model *simulated,
			   double working_seconds)
{
	const struct step *ours = native->state->busiest, *theirs = simulated->state->busiest;

	if (working_seconds > SECONDS_MIN && theirs->cpu_seconds < working_seconds / SPEEDUP_MAX)
		return true;
	return was_translated(simulated) &&
	       MIN(theirs->cpu_seconds, theirs->activity.threads.useful) >
		       SLOWDOWN_MAX * ours->cpu_seconds +
			       TRANSLATING_SECONDS_MAX * simulated->job.ranks;
}

const char *shape_difference(const struct model *native, const struct model *simulated,
			     struct arena *arena)
{
	double working_seconds = seconds_of_work(native);

	/* A profile is the sum over a run's steps. */
	if (native->step_count > 1 || simulated->step_count > 1)
		return NULL;
	if (lengths_differ(native, simulated, working_seconds))
		return FORMAT(arena, "amount of work (%s of CPU time natively, %s simulated)",
			      quantity(native->state->busiest->cpu_seconds, UNIT_SECONDS).text,
			      quantity(simulated->state->busiest->cpu_seconds, UNIT_SECONDS).text);
	if (working_seconds < SECONDS_MIN || !simulated->state->entries.table.count)
		return NULL;
	return function_difference(native, simulated, working_seconds, arena);
}
