/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/symbols/functions.h"

#include "preload/common/base/text.h"
#include "preload/common/support/memory.h"

static const char *const kind_names[SPOT_KIND_COUNT] = {
	[SPOT_MPI] = "[waiting in MPI]",
	[SPOT_OPENMP] = "[waiting in OpenMP]",
	[SPOT_KERNEL] = "[in the kernel]",
};

static int32_t own_index(struct spot_sums *sums, const struct dump_object *object)
{
	struct dump_object *added;

	FOR_EACH(known, sums->objects, sums->object_count)
		if (dump_object_equal(known, object))
			return known - sums->objects;
	added = APPEND(&sums->arena, sums->objects, sums->object_count);
	added->path = FORMAT(&sums->arena, "%s", object->path);
	added->build_id = FORMAT(&sums->arena, "%s", object->build_id);
	return added - sums->objects;
}

static void add_spots(struct spot_sums *sums, const struct dump_spot *spots, size_t spot_count,
		      const struct dump_object *objects, size_t object_count)
{
	int32_t last_theirs = -1, last_ours = -1;

	FOR_EACH(spot, spots, spot_count) {
		int32_t theirs = spot->place.object;
		struct dump_spot copy = *spot;

		if (spot->kind != SPOT_CODE || theirs < 0 || (size_t)theirs >= object_count) {
			copy.place = (struct dump_place){ -1, 0 };
		} else {
			if (theirs != last_theirs)
				last_ours = own_index(sums, &objects[theirs]);
			last_theirs = theirs;
			copy.place.object = last_ours;
		}
		must_have(spot_table_add(&sums->table, &copy));
	}
}

void spot_sums_add(struct spot_sums *sums, const struct dump_process *process)
{
	add_spots(sums, process->spots, process->spot_count, process->objects,
		  process->object_count);
}

void spot_sums_join(struct spot_sums *sums, const struct spot_sums *other)
{
	add_spots(sums, other->table.spots, other->table.count, other->objects,
		  other->object_count);
}

void spot_sums_free(struct spot_sums *sums)
{
	spot_table_free(&sums->table);
	arena_free(&sums->arena);
	*sums = (struct spot_sums){};
}

static struct function_row make_row(const struct spot_sums *sums, const struct dump_spot *spot,
				    struct symbols *symbols)
{
	struct code_name name = { kind_names[spot->kind], "" };
	int32_t object = spot->place.object;

	if (spot->kind == SPOT_CODE)
		name = symbols_function(symbols, object < 0 ? NULL : &sums->objects[object],
					spot->place.address);
	return (struct function_row){
		.name = name.function,
		.object = name.object,
		.kind = spot->kind,
		.time_ns = spot->cpu_ns + spot->off_cpu_ns,
		.cpu_ns = spot->cpu_ns,
		.flops = spot->flops,
		.read_bytes = spot->read_bytes,
		.write_bytes = spot->write_bytes,
	};
}

static int compare_names(const void *left, const void *right)
{
	const struct function_row *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	return order ? order : strcmp(a->object, b->object);
}

static int compare_costs(const void *left, const void *right)
{
	const struct function_row *a = left, *b = right;
	uint64_t a_bytes = a->read_bytes + a->write_bytes, b_bytes = b->read_bytes + b->write_bytes;

	if (a->time_ns != b->time_ns)
		return a->time_ns > b->time_ns ? -1 : 1;
	if (a_bytes != b_bytes)
		return a_bytes > b_bytes ? -1 : 1;
	if (a->flops != b->flops)
		return a->flops > b->flops ? -1 : 1;
	return compare_names(a, b);
}

static void add_row(struct function_row *sum, const struct function_row *part)
{
	sum->time_ns += part->time_ns;
	sum->cpu_ns += part->cpu_ns;
	sum->flops += part->flops;
	sum->read_bytes += part->read_bytes;
	sum->write_bytes += part->write_bytes;
}

size_t spot_sums_to_functions(const struct spot_sums *sums, struct symbols *symbols,
			      struct arena *arena, struct function_row **rows)
{
	struct function_row *all = NEW(arena, struct function_row, sums->table.count + 1);
	size_t count = 0;

	for (size_t i = 0; i < sums->table.count; i++)
		all[i] = make_row(sums, &sums->table.spots[i], symbols);
	qsort(all, sums->table.count, sizeof(*all), compare_names);
	FOR_EACH(row, all, sums->table.count) {
		if (count > 0 && compare_names(row, &all[count - 1]) == 0)
			add_row(&all[count - 1], row);
		else
			all[count++] = *row;
	}
	qsort(all, count, sizeof(*all), compare_costs);
	*rows = all;
	return count;
}
