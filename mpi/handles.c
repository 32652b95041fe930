/* SPDX-License-Identifier: BSD-3-Clause */
#include "mpi/handles.h"

#include "preload/common/base/macro.h"
#include "preload/lib/os/alloc.h"
#include "preload/lib/os/futex.h"

#define BUCKET_BITS 10
#define FREED_TYPES_KEPT 1024

struct entry {
	struct entry *next;
	word handle;
	uint64_t bytes;
	/* Of a datatype; 0 for what we have not seen happen. */
	uint64_t committed;
	uint64_t freed;
};

typedef struct entry *table[1 << BUCKET_BITS];

static struct lock lock;
static table requests, datatypes;
static struct entry *spare;

static _Atomic uint64_t datatype_events;
static uint64_t forgotten_up_to; /* the latest free whose entry has been dropped */
/* A ring of copies, since MPI may give a handle to a new type while a call still uses the old. */
static struct entry freed_types[FREED_TYPES_KEPT];
static size_t free_count;

/* The link that points to the entry, or the NULL at the end of its bucket. */
static struct entry **find(table entries, word handle)
{
	struct entry **link = &entries[(uint32_t)handle * 0x9e3779b1U >> (32 - BUCKET_BITS)];

	while (*link && (*link)->handle != handle)
		link = &(*link)->next;
	return link;
}

/* NULL for want of memory. */
static struct entry *find_or_add(table entries, word handle)
{
	struct entry **link = find(entries, handle), *entry = spare;

	if (*link)
		return *link;
	if (entry)
		spare = entry->next;
	else if (!(entry = alloc_forever(sizeof(*entry))))
		return NULL;
	*entry = (struct entry){ .handle = handle };
	return *link = entry;
}

static void drop(struct entry **link)
{
	struct entry *entry = *link;

	if (!entry)
		return;
	*link = entry->next;
	entry->next = spare;
	spare = entry;
}

void persistent_remember(word request, uint64_t bytes)
{
	struct entry *entry;

	lock_take(&lock);
	entry = bytes > 0 ? find_or_add(requests, request) : *find(requests, request);
	if (entry)
		entry->bytes = bytes;
	lock_release(&lock);
}

void persistent_forget(word request)
{
	lock_take(&lock);
	drop(find(requests, request));
	lock_release(&lock);
}

uint64_t persistent_bytes(word request)
{
	const struct entry *entry;
	uint64_t bytes;

	lock_take(&lock);
	entry = *find(requests, request);
	bytes = entry ? entry->bytes : 0;
	lock_release(&lock);
	return bytes;
}

uint64_t datatypes_now(void)
{
	return datatype_events;
}

/* A type may be committed more than once. */
void datatype_committed(word type, uint64_t size)
{
	struct entry *entry;

	lock_take(&lock);
	entry = find_or_add(datatypes, type);
	if (entry && (entry->freed || !entry->committed))
		*entry = (struct entry){ entry->next, type, size, ++datatype_events };
	lock_release(&lock);
}

static void drop_oldest_freed(const struct entry *oldest)
{
	struct entry **link = find(datatypes, oldest->handle);

	if (!oldest->freed || !*link || (*link)->freed != oldest->freed)
		return;
	forgotten_up_to = oldest->freed;
	drop(link);
}

void datatype_freed(word type)
{
	struct entry *kept, *entry;

	lock_take(&lock);
	kept = &freed_types[free_count++ % FREED_TYPES_KEPT];
	drop_oldest_freed(kept);
	*kept = (struct entry){ .handle = type, .freed = ++datatype_events };
	entry = find_or_add(datatypes, type);
	if (!entry) {
		forgotten_up_to = kept->freed;
	} else {
		/* If it is freed again without a commit, it stood for a type that we never saw. */
		entry->committed = entry->freed ? 0 : entry->committed;
		entry->freed = kept->freed;
		*kept = *entry;
	}
	lock_release(&lock);
}

static enum datatype_answer answer_from(const struct entry *entry, uint64_t call_began)
{
	if (!entry)
		return forgotten_up_to > call_began ? DATATYPE_LOST : DATATYPE_ASK_MPI;
	if (entry->freed && entry->freed <= call_began)
		return DATATYPE_ASK_MPI;
	return entry->committed && entry->committed <= call_began ? DATATYPE_KNOWN : DATATYPE_LOST;
}

static const struct entry *find_freed_since(word type, uint64_t call_began)
{
	FOR_EACH(kept, freed_types, FREED_TYPES_KEPT)
		if (kept->handle == type && answer_from(kept, call_began) == DATATYPE_KNOWN)
			return kept;
	return NULL;
}

enum datatype_answer datatype_size(word type, uint64_t call_began, uint64_t *size)
{
	const struct entry *entry;
	enum datatype_answer answer;

	lock_take(&lock);
	entry = *find(datatypes, type);
	answer = answer_from(entry, call_began);
	if (answer == DATATYPE_LOST && (entry = find_freed_since(type, call_began)))
		answer = DATATYPE_KNOWN;
	*size = entry && answer == DATATYPE_KNOWN ? entry->bytes : 0;
	lock_release(&lock);
	return answer;
}

void handles_forked(void)
{
	lock = (struct lock){ 0 };
}
