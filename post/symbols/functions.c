/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/symbols/functions.h"

#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

static const char *const kind_names[PROFILE_ENTRY_KIND_COUNT] = {
	[PROFILE_ENTRY_MPI] = "[waiting in MPI]",
	[PROFILE_ENTRY_OPENMP] = "[waiting in OpenMP]",
	[PROFILE_ENTRY_KERNEL] = "[in the kernel]",
};

static int32_t own_index(struct profile_sums *sums, const struct dump_object *object)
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

static void add_profile(struct profile_sums *sums, const struct dump_profile_entry *entries,
			size_t entry_count, const struct dump_object *objects, size_t object_count)
{
	int32_t last_theirs = -1, last_ours = -1;

	FOR_EACH(entry, entries, entry_count) {
		int32_t theirs = entry->code.object;
		struct dump_profile_entry copy = *entry;

		if (entry->kind != PROFILE_ENTRY_CODE || theirs < 0 ||
		    (size_t)theirs >= object_count) {
			copy.code = (struct dump_code_address){ -1, 0 };
		} else {
			if (theirs != last_theirs)
				last_ours = own_index(sums, &objects[theirs]);
			last_theirs = theirs;
			copy.code.object = last_ours;
		}
		must_have(profile_table_add(&sums->table, &copy));
	}
}

/* The caller frees them. */
static int32_t *own_indices(struct profile_sums *sums, const struct dump_object *objects,
			    size_t count)
{
	int32_t *indices = must_have(calloc(count + 1, sizeof(*indices)));

	for (size_t i = 0; i < count; i++)
		indices[i] = own_index(sums, &objects[i]);
	return indices;
}

static void add_call_site(struct profile_sums *sums, const struct dump_call_site *site,
			  const int32_t *objects, size_t object_count)
{
	struct dump_code_address code = { -1, 0 };
	struct dump_call_site *sum;

	if ((size_t)site->code.object < object_count)
		code = (struct dump_code_address){ objects[site->code.object], site->code.address };
	sum = MAP_GET(&sums->call_sites,
		      hash_text(code.address ^ (uint64_t)code.object << 48, site->call.name),
		      struct dump_call_site, &sums->arena);
	if (!sum->call.name)
		*sum = (struct dump_call_site){ code,
						{ FORMAT(&sums->arena, "%s", site->call.name) } };
	sum->call.count += site->call.count;
	sum->call.time_ns += site->call.time_ns;
	sum->call.bytes += site->call.bytes;
}

void profile_sums_add(struct profile_sums *sums, const struct dump_process *process)
{
	add_profile(sums, process->entries, process->entry_count, process->objects,
		    process->object_count);
	if (process->stack_node_count || process->call_site_count) {
		AUTO_FREE int32_t *objects =
			own_indices(sums, process->objects, process->object_count);

		if (process->stack_node_count)
			stack_sums_add(&sums->stacks, process, objects);
		FOR_EACH(site, process->call_sites, process->call_site_count)
			add_call_site(sums, site, objects, process->object_count);
	}
}

void profile_sums_join(struct profile_sums *sums, const struct profile_sums *other)
{
	AUTO_FREE int32_t *objects = own_indices(sums, other->objects, other->object_count);

	stack_sums_join(&sums->stacks, &other->stacks, objects, other->object_count);
	MAP_FOR_EACH(const struct dump_call_site, site, &other->call_sites)
		add_call_site(sums, site, objects, other->object_count);
	add_profile(sums, other->table.entries, other->table.count, other->objects,
		    other->object_count);
}

void profile_sums_free(struct profile_sums *sums)
{
	profile_table_free(&sums->table);
	stack_sums_free(&sums->stacks);
	arena_free(&sums->arena);
	*sums = (struct profile_sums){};
}

static struct function_row make_row(const struct profile_sums *sums,
				    const struct dump_profile_entry *entry, struct symbols *symbols)
{
	struct code_name name = { kind_names[entry->kind], "" };
	int32_t object = entry->code.object;

	if (entry->kind == PROFILE_ENTRY_CODE)
		name = symbols_function(symbols, object < 0 ? NULL : &sums->objects[object],
					entry->code.address);
	return (struct function_row){ name.function, name.object, entry->cpu_ns + entry->off_cpu_ns,
				      *entry };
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
	uint64_t a_bytes = a->sum.read_bytes + a->sum.write_bytes,
		 b_bytes = b->sum.read_bytes + b->sum.write_bytes;

	if (a->time_ns != b->time_ns)
		return a->time_ns > b->time_ns ? -1 : 1;
	if (a_bytes != b_bytes)
		return a_bytes > b_bytes ? -1 : 1;
	if (a->sum.flops != b->sum.flops)
		return a->sum.flops > b->sum.flops ? -1 : 1;
	return compare_names(a, b);
}

static void add_row(struct function_row *sum, const struct function_row *part)
{
	sum->time_ns += part->time_ns;
	dump_profile_entry_add(&sum->sum, &part->sum);
}

size_t profile_sums_to_functions(const struct profile_sums *sums, struct symbols *symbols,
				 struct arena *arena, struct function_row **rows)
{
	struct function_row *all = NEW(arena, struct function_row, sums->table.count + 1);
	size_t count = 0;

	for (size_t i = 0; i < sums->table.count; i++)
		all[i] = make_row(sums, &sums->table.entries[i], symbols);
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
