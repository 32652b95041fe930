/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/translator/code/code_cache.h"

#include <errno.h>
#include <sys/mman.h>

#include "preload/common/base/macro.h"
#include "preload/lib/libc/kernel.h"

#define SECTION_BYTES ((size_t)64 << 20)
#define MARKS_MAX (1U << 22)
#define ENTRIES_MAX (1U << 22)
#define BUCKETS (1U << 20)
#define LANDING_SLOTS 65536
#define LANDINGS_MAX (LANDING_SLOTS / 4 * 3)

/* The most that one instruction can need in both modes. A gather of 16 lanes comes nearest. */
#define BYTES_PER_INSTRUCTION 2048
#define MARKS_PER_INSTRUCTION 64
#define ENTRIES_PER_INSTRUCTION 6

struct entry {
	uint32_t mark : 29;
	uint32_t mode : 1;
	uint32_t kind : 2;
	uint32_t next;
};

struct landing {
	_Atomic uint64_t negated_pc;
	const void *_Atomic code;
};

struct tables {
	struct mark marks[2][MARKS_MAX];
	struct counter counters[COUNTERS_MAX];
	struct entry entries[ENTRIES_MAX];
	uint32_t buckets[BUCKETS];
	_Alignas(4096) struct landing landings[2][LANDING_SLOTS];
};

struct code_cache code_cache;
static struct tables *tables;
static uint32_t entry_count, landing_count[2];

/* Not by way of mmap(), which MPI libraries patch, and which would set errno. */
static void *map(size_t size, int protection)
{
	long start = KERNEL_CALL(SYS_mmap, NULL, size, protection,
				 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (start < 0)
		return NULL;
	KERNEL_CALL(SYS_madvise, start, size, MADV_NOHUGEPAGE);
	return (void *)start;
}

void *reserve_memory(size_t size)
{
	return map(size, PROT_READ | PROT_WRITE);
}

/* For what fills from its start. Page faults would otherwise take as long as translating does. */
static void prefer_huge_pages(void *start, size_t size)
{
	KERNEL_CALL(SYS_madvise, start, size, MADV_HUGEPAGE);
}

int code_cache_init(void)
{
	uint8_t *code = code_cache.hot.code;

	if (code) {
		KERNEL_CALL(SYS_madvise, tables, sizeof(*tables), MADV_DONTNEED);
	} else {
		code = map(2 * SECTION_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC);
		tables = code ? reserve_memory(sizeof(*tables)) : NULL;
	}
	if (!tables) {
		if (code)
			KERNEL_CALL(SYS_munmap, code, 2 * SECTION_BYTES);
		return -ENOMEM;
	}
	prefer_huge_pages(code, 2 * SECTION_BYTES);
	prefer_huge_pages(tables->marks, sizeof(tables->marks));
	code_cache = (struct code_cache){
		.hot = { .code = code, .marks = tables->marks[0] },
		.cold = { .code = code + SECTION_BYTES, .marks = tables->marks[1] },
		.counters = tables->counters,
		.counter_count = 1,
		.region_count = 1,
	};
	entry_count = 1;
	landing_count[MODE_COUNT] = landing_count[MODE_TRACE] = 0;
	return 0;
}

static bool section_has_room(const struct section *section, size_t instructions)
{
	return section->used + instructions * BYTES_PER_INSTRUCTION <= SECTION_BYTES &&
	       section->mark_count + instructions * MARKS_PER_INSTRUCTION <= MARKS_MAX;
}

bool code_cache_has_room(size_t instructions)
{
	code_cache.is_full |= !section_has_room(&code_cache.hot, instructions) ||
			      !section_has_room(&code_cache.cold, instructions) ||
			      entry_count + instructions * ENTRIES_PER_INSTRUCTION > ENTRIES_MAX ||
			      code_cache.counter_count + 2 * instructions > COUNTERS_MAX ||
			      code_cache.region_count + instructions >= REGIONS_MAX;
	return !code_cache.is_full;
}

const struct mark *code_cache_mark_at(uintptr_t address)
{
	const struct section *section =
		address < (uintptr_t)code_cache.cold.code ? &code_cache.hot : &code_cache.cold;
	uintptr_t offset = address - (uintptr_t)section->code;
	uint32_t low = 0, high = section->mark_count;

	if (offset >= SECTION_BYTES || high == 0)
		return NULL;
	while (high - low > 1) {
		uint32_t middle = (low + high) / 2;

		if (section->marks[middle].offset <= offset)
			low = middle;
		else
			high = middle;
	}
	return &section->marks[low];
}

/* Neighbouring code has neighbouring buckets, so a small program touches few pages. */
static uint32_t *bucket_of(uint64_t pc)
{
	return &tables->buckets[((pc >> 3) + (pc >> 23) * 0x9e3779b1) % BUCKETS];
}

void code_cache_add_entry(enum mode mode, enum entry_kind kind)
{
	uint32_t mark = code_cache.hot.mark_count - 1;
	uint32_t *bucket = bucket_of(code_cache.hot.marks[mark].pc);

	tables->entries[entry_count] = (struct entry){ mark, mode, kind, *bucket };
	*bucket = entry_count++;
}

const struct mark *code_cache_find(uint64_t pc, enum mode mode, enum entry_kind kind)
{
	for (uint32_t i = *bucket_of(pc); i; i = tables->entries[i].next) {
		const struct entry *entry = &tables->entries[i];

		if (entry->mode == mode && entry->kind == kind &&
		    code_cache.hot.marks[entry->mark].pc == pc)
			return &code_cache.hot.marks[entry->mark];
	}
	return NULL;
}

const void *code_cache_landings(enum mode mode)
{
	return tables->landings[mode];
}

__attribute__((target("sse4.2"))) void code_cache_publish_landing(const struct mark *landing,
								  enum mode mode)
{
	uint64_t pc = landing->pc;
	struct landing *slots = tables->landings[mode];
	uint16_t slot = (uint16_t)__builtin_ia32_crc32di(0, pc);

	if (landing_count[mode] == LANDINGS_MAX)
		code_cache_withdraw_landings();
	while (slots[slot].negated_pc && slots[slot].negated_pc != -pc)
		slot++;
	landing_count[mode] += !slots[slot].negated_pc;
	slots[slot].code = code_of(landing);
	slots[slot].negated_pc = -pc;
}

/*
 * A thread that is in the middle of a look-up may take a landing that has since replaced the one it
 * matched. That is harmless, since each landing checks the address again.
 */
void code_cache_withdraw_landings(void)
{
	if (landing_count[MODE_COUNT] + landing_count[MODE_TRACE] > 0)
		KERNEL_CALL(SYS_madvise, tables->landings, sizeof(tables->landings), MADV_DONTNEED);
	landing_count[MODE_COUNT] = landing_count[MODE_TRACE] = 0;
}

static void forget_in_bucket(uint32_t *link, uint64_t start, uint64_t end)
{
	while (*link) {
		struct entry *entry = &tables->entries[*link];
		uint64_t pc = code_cache.hot.marks[entry->mark].pc;

		if (pc >= start && pc < end)
			*link = entry->next;
		else
			link = &entry->next;
	}
}

void code_cache_forget(uint64_t start, uint64_t end)
{
	for (uint64_t pc = start & ~UINT64_C(7); pc < end; pc += 8)
		forget_in_bucket(bucket_of(pc), start, end);
	code_cache_withdraw_landings();
}
