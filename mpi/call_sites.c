/* SPDX-License-Identifier: BSD-3-Clause */
#include "mpi/call_sites.h"

/* No key that is looked for has this bit. */
#define RETIRED (UINT64_C(1) << 63)

/* The last byte of the call, which has the call's own line. */
static uintptr_t address_of(const struct call_site *site)
{
	return ((PEEK(site->key) & ~RETIRED) >> CALL_ID_BITS) - 1;
}

struct call_site *call_sites_find(struct call_sites *sites, uintptr_t return_address,
				  enum mpi_call_id id)
{
	uint64_t key = call_site_key(return_address, id);
	size_t slot = call_site_home(sites, return_address) - sites->slots;

	for (; PEEK(sites->slots[slot].key); slot = (slot + 1) % CALL_SITE_SLOTS)
		if (PEEK(sites->slots[slot].key) == key)
			return &sites->slots[slot];
	if (sites->count == CALL_SITES_MAX)
		return NULL;
	POKE(sites->slots[slot].key, key);
	sites->objects[sites->count] = objects_find(return_address);
	sites->met[sites->count] = &sites->slots[slot];
	sites->count++;
	return &sites->slots[slot];
}

void call_sites_retire(struct call_sites *sites, const struct image *image)
{
	for (size_t i = 0; i < sites->count; i++)
		if (image_holds(image, address_of(sites->met[i])))
			sites->met[i]->key |= RETIRED;
}

void call_sites_begin(struct call_sites *sites, uint64_t now)
{
	for (size_t i = 0; i < sites->count; i++) {
		struct call_site *site = sites->met[i];

		site->count_before = PEEK(site->tally.count);
		site->bytes_before = PEEK(site->tally.bytes);
		site->ticks_before = call_tally_ticks(&site->tally, now);
	}
}

static struct dump_code_address locate(uintptr_t address, struct object *object,
				       struct totals *totals)
{
	const struct dump_object *file = object ? object_file(object) : NULL;
	int32_t index = file ? totals->add_object(totals, file->path, file->build_id) : -1;

	return (struct dump_code_address){ index, index < 0 ? 0 : address - object->bias };
}

void call_sites_describe(struct call_sites *sites, size_t count, struct totals *totals)
{
	struct dump_process *process = totals->process;
	struct instant now = ticks_instant();

	for (size_t i = 0; i < count; i++) {
		const struct call_site *site = sites->met[i];
		const struct mpi_call *call = &mpi_calls[call_site_function(site)];
		uint64_t ticks = MAX(call_tally_ticks(&site->tally, now.ticks), site->ticks_before);

		if (PEEK(site->tally.count) == site->count_before)
			continue;
		process->call_sites[process->call_site_count++] = (struct dump_call_site){
			locate(address_of(site), sites->objects[i], totals),
			{ .name = mpi_name(call->profiling_name),
			  .count = PEEK(site->tally.count) - site->count_before,
			  .time_ns = ticks_to_ns(ticks - site->ticks_before, now),
			  .bytes = PEEK(site->tally.bytes) - site->bytes_before,
			  .collective = call->flags & CALL_COLLECTIVE },
		};
	}
}
