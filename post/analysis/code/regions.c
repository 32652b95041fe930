/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/code/regions.h"

#include "post/model/reasons.h"
#include "post/symbols/binary.h"
#include "preload/common/base/text.h"

/* A region's identity, and its sums that need no event map. */
struct region_facts {
	uint64_t key;
	enum region_kind kind;
	const char *name;
	struct dump_object object; /* its path is NULL if the region is in none */
	uint64_t address;
	uint64_t starter_address;

	uint64_t calls;
	uint32_t ranks;
	uint32_t team_size;
	double rank_seconds;
	double mean_work_seconds;
	double longest_work_seconds;
	double socket_calls;
	double readers_calls; /* all those of the processes that had any socket_calls */
	double socket_read_bytes;
	double socket_write_bytes;
	double socket_unsplit_bytes;
};

/* A region's sums in one node step, under one plan. */
struct region_tallies {
	struct region_facts facts;
	const struct event_map *event_map;
	double counted_seconds;
	struct tally tallies[];
};

/* A region's sums over the whole job. */
struct region_total {
	struct region_facts facts;
	double seconds; /* the mean of the ranks, summed over steps */
	struct amounts amounts;
	struct map events;
	struct figure socket_origin;

	/* Of the step that is being added: */
	const struct step *step;
	double step_rank_seconds;
	double step_ranks;
};

/* A key that is the same in every process and every run of one build, wherever the file is. */
static uint64_t object_key(const struct dump_object *object)
{
	return hash_text(HASH_START, *object->build_id ? object->build_id : object->path);
}

static void set_identity(struct region_facts *facts, const struct dump_region *region,
			 const struct dump_object *object, struct arena *arena)
{
	facts->kind = region->kind;
	facts->name = FORMAT(arena, "%s", region->name);
	facts->address = region->code.address;
	facts->starter_address = region->starter_address;
	if (object)
		facts->object = (struct dump_object){ FORMAT(arena, "%s", object->path),
						      FORMAT(arena, "%s", object->build_id) };
}

static void add_facts(struct region_facts *sum, const struct region_facts *part)
{
	sum->calls += part->calls;
	sum->ranks += part->ranks;
	sum->team_size = MAX(sum->team_size, part->team_size);
	sum->rank_seconds += part->rank_seconds;
	sum->mean_work_seconds += part->mean_work_seconds;
	sum->longest_work_seconds += part->longest_work_seconds;
	sum->socket_calls += part->socket_calls;
	sum->readers_calls += part->readers_calls;
	sum->socket_read_bytes += part->socket_read_bytes;
	sum->socket_write_bytes += part->socket_write_bytes;
	sum->socket_unsplit_bytes += part->socket_unsplit_bytes;
}

static void add_region(struct region_tallies *sum, const struct dump_region *region)
{
	add_facts(&sum->facts,
		  &(struct region_facts){
			  .calls = region->calls,
			  .ranks = 1,
			  .team_size = region->team_size,
			  .rank_seconds = (double)region->time_ns / 1e9,
			  .mean_work_seconds = (double)region->mean_work_ns / 1e9,
			  .longest_work_seconds = (double)region->longest_work_ns / 1e9,
			  .socket_calls = (double)region->socket_calls,
			  .readers_calls = region->socket_calls ? (double)region->calls : 0,
			  .socket_read_bytes = (double)region->socket_read_bytes,
			  .socket_write_bytes = (double)region->socket_write_bytes,
			  .socket_unsplit_bytes = (double)region->socket_unsplit_bytes,
		  });
	sum->counted_seconds += (double)MIN(region->counted_time_ns, region->time_ns) / 1e9;
	event_map_tally(sum->event_map, &region->counts, sum->tallies);
}

void regions_add(struct host_work *work, struct node_step *node_step, const struct record *record)
{
	const struct dump_process *process = &record->process;
	const struct event_map *event_map = event_map_of(record, &work->event_maps, work->arena);
	size_t size =
		sizeof(struct region_tallies) + event_map->derived_count * sizeof(struct tally);
	uint64_t *object_keys = NEW(work->scratch, uint64_t, process->object_count);

	for (size_t i = 0; i < process->object_count && process->region_count; i++)
		object_keys[i] = object_key(&process->objects[i]);
	FOR_EACH(region, process->regions, process->region_count) {
		size_t object = (size_t)region->code.object;
		bool placed = region->kind == REGION_OPENMP && object < process->object_count;
		uint64_t key = region->kind == REGION_USER
				       ? hash_text(HASH_START, region->name)
				       : (placed ? object_keys[object] : 0) + region->code.address;
		struct region_tallies *sum =
			map_get(&node_step->regions, key ^ process->plan_id, size, work->arena);

		if (!sum->event_map) {
			sum->event_map = event_map;
			sum->facts.key = key;
			set_identity(&sum->facts, region, placed ? &process->objects[object] : NULL,
				     work->arena);
		}
		add_region(sum, region);
	}
}

/* Counters are not read around every call. The time of the other calls lowers the coverage. */
static void add_counts(struct region_total *total, const struct region_tallies *part,
		       struct arena *arena)
{
	const struct event_map *event_map = part->event_map;
	double uncounted = part->facts.rank_seconds - part->counted_seconds;
	struct amounts amounts = { 0 };

	event_map_add_amounts(event_map, part->tallies, part->counted_seconds, &amounts);
	for (int amount = 0; amount < AMOUNT_CPU_SECONDS; amount++) {
		static const enum derived_index derived_of[] = {
			DERIVED_READ_BYTES, DERIVED_READ_BYTES, DERIVED_WRITE_BYTES,
			DERIVED_FLOPS,	    DERIVED_CYCLES,	DERIVED_INSTRUCTIONS,
		};
		const struct figure *origin = &event_map->derived_events[derived_of[amount]].origin;

		if (origin->has_error) {
			total_add(&total->amounts.of[amount], why(WHY_NOT_IN_REGIONS),
				  part->facts.rank_seconds);
			continue;
		}
		if (part->counted_seconds > 0)
			total_merge(&total->amounts.of[amount], &amounts.of[amount]);
		total_add(&total->amounts.of[amount],
			  figure_known(origin) ? why(WHY_SHORT_REGION) : origin, MAX(uncounted, 0));
	}
	event_map_add_events(event_map, part->tallies, part->counted_seconds, &total->events,
			     arena);
	for (size_t derived = DERIVED_FIRST_USER_EVENT; derived < event_map->derived_count;
	     derived++)
		total_add(event_total_in(&total->events, event_map->derived_events[derived].name,
					 false, arena),
			  why(WHY_SHORT_REGION), MAX(uncounted, 0));
}

static void close_step(struct region_total *total)
{
	if (total->step_ranks > 0)
		total->seconds += total->step_rank_seconds / total->step_ranks;
	total->step_rank_seconds = total->step_ranks = 0;
}

static void add_node_step(struct model *model, const struct node_step *node_step)
{
	const struct figure *socket_origin =
		&node_step->host->model.metrics.of[METRIC_SOCKET_DRAM_BYTES];

	MAP_FOR_EACH(const struct region_tallies, tallies, &node_step->regions) {
		const struct region_facts *facts = &tallies->facts;
		struct region_total *total = MAP_GET(&model->state->regions, facts->key,
						     struct region_total, &model->arena);

		if (total->step)
			add_facts(&total->facts, facts);
		else
			total->facts = *facts;
		if (!figure_known(&total->socket_origin))
			total->socket_origin = *socket_origin;
		if (total->step != node_step->step)
			close_step(total);
		total->step = node_step->step;
		total->step_rank_seconds += facts->rank_seconds;
		total->step_ranks += facts->ranks;
		add_counts(total, tallies, &model->arena);
	}
}

void regions_sum(struct model *model)
{
	FOR_EACH(step, model->state->steps, model->state->step_count)
		FOR_EACH(node_step, (*step)->node_steps, (*step)->node_step_count)
			add_node_step(model, *node_step);
	MAP_FOR_EACH(struct region_total, total, &model->state->regions)
		close_step(total);
}

static void set_socket_bytes(struct figure *of, const struct region_total *total)
{
	const struct region_facts *facts = &total->facts;
	struct figure origin = total->socket_origin;
	const struct figure *split = facts->socket_unsplit_bytes > 0 ? why(WHY_UNSPLIT) : &origin;

	if (figure_known(&origin) && facts->socket_calls > 0) {
		origin.source = "memory controllers, the whole socket's";
		origin.coverage = 1;
		figure_cover(&origin, facts->socket_calls / MAX(facts->readers_calls, 1),
			     why(WHY_NOT_AT_EDGES));
	} else if (figure_known(&origin)) {
		origin = *why(WHY_NOT_AT_EDGES);
	}
	of[METRIC_SOCKET_DRAM_READ_BYTES] = figure_with_value(split, facts->socket_read_bytes);
	of[METRIC_SOCKET_DRAM_WRITE_BYTES] = figure_with_value(split, facts->socket_write_bytes);
	of[METRIC_SOCKET_DRAM_BYTES] =
		figure_with_value(&origin, facts->socket_read_bytes + facts->socket_write_bytes +
						   facts->socket_unsplit_bytes);
}

/* A rate is that of the calls that were counted, over the time that those took. */
static struct figure rate_of(const struct figure *amount, const struct figure *seconds)
{
	struct figure counted = figure_with_value(seconds, seconds->value * amount->coverage);

	return figure_ratio(amount, &counted);
}

static struct figure intensity_of_counted(const struct figure *flops, const struct figure *bytes)
{
	struct figure matching =
		figure_with_value(bytes, bytes->value * flops->coverage / bytes->coverage);

	return figure_ratio(flops, &matching);
}

static void set_metrics(struct metrics *metrics, const struct model *model,
			const struct region_total *total)
{
	const struct region_facts *facts = &total->facts;
	const struct model *simulated_run = model->state->simulated_code;
	const struct region_total *simulated =
		simulated_run ? map_find(&simulated_run->state->regions, facts->key) : NULL;
	struct figure seconds = time_figure(total->seconds, model->job.simulated);
	struct figure elapsed = figure_with_value(&seconds, model->job.elapsed_seconds);
	struct figure longest = figure_with_value(&seconds, facts->longest_work_seconds);
	struct figure lost = figure_with_value(&seconds, longest.value - facts->mean_work_seconds);
	struct figure *of = metrics->of;

	metrics_from_amounts(metrics, &total->amounts, &seconds, 1);
	if (simulated) {
		struct metrics counts = { 0 };

		metrics_from_amounts(&counts, &simulated->amounts, &seconds, 1);
		metrics_fill_in(metrics, &counts, total->seconds);
	}
	of[METRIC_DRAM_BYTES_PER_SECOND] = rate_of(&of[METRIC_DRAM_BYTES], &seconds);
	of[METRIC_FLOPS_PER_SECOND] = rate_of(&of[METRIC_FLOPS], &seconds);
	of[METRIC_ARITHMETIC_INTENSITY] =
		intensity_of_counted(&of[METRIC_FLOPS], &of[METRIC_DRAM_BYTES]);
	of[METRIC_TIME_SHARE] = figure_share(&seconds, &elapsed);
	of[METRIC_OPENMP_IMBALANCE] =
		facts->kind == REGION_OPENMP ? figure_share(&lost, &longest) : *why(WHY_NO_OPENMP);
	set_socket_bytes(of, total);
}

static void set_name(struct model_region *region, const struct region_facts *facts,
		     struct symbols *symbols, struct arena *arena)
{
	const struct dump_object *object = facts->object.path ? &facts->object : NULL;
	struct binary *binary = object ? symbols_binary(symbols, object) : NULL;
	struct code_name name;

	region->name = facts->name;
	region->file = "";
	if (facts->kind != REGION_OPENMP)
		return;
	name = symbols_region(symbols, object, facts->address);
	region->name = symbols_region_label(symbols, object, facts->address);
	region->function = name.function;
	region->file = name.file;
	region->line = name.line;
	region->address = facts->address;
	region->code_bytes = binary ? binary_code(binary, facts->address).size : 0;
	if (name.named || !facts->starter_address)
		return;
	name = symbols_function(symbols, object, facts->starter_address);
	if (!name.named)
		return;
	region->function = name.function;
	region->name = FORMAT(arena, "%s (%s)", name.function, region->name);
}

static int compare_regions(const void *left, const void *right)
{
	const struct model_region *a = left, *b = right;

	return ORDER(b->seconds, a->seconds) ?: strcmp(a->name, b->name);
}

void regions_finish(struct model *model, struct symbols *symbols)
{
	model->regions = NEW(&model->arena, struct model_region, model->state->regions.count);
	MAP_FOR_EACH(const struct region_total, total, &model->state->regions) {
		struct model_region *region = &model->regions[model->region_count++];

		region->kind = total->facts.kind;
		region->count = total->facts.calls;
		region->seconds = total->seconds;
		region->ranks = total->facts.ranks;
		region->team_size = total->facts.team_size;
		region->mean_work_seconds = total->facts.mean_work_seconds / MAX(region->ranks, 1);
		region->longest_work_seconds =
			total->facts.longest_work_seconds / MAX(region->ranks, 1);
		region->events = events_figures(model, &total->events, false);
		set_name(region, &total->facts, symbols, &model->arena);
		set_metrics(&region->metrics, model, total);
	}
	SORT(model->regions, model->region_count, compare_regions);
}
