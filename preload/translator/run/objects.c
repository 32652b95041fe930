/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/translator/run/objects.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "preload/common/base/text.h"
#include "preload/translator/code/routines.h"
#include "preload/translator/run/syscalls.h"
#include "preload/translator/run/translator.h"

#define SEGMENTS_MAX 4096
#define BARRED_MAX 256
#define RESCAN_NS (100 * NS_PER_MS)
/* The start of a file has its program headers, and usually its build id. */
#define HEAD_BYTES 1024

struct segment {
	struct code_range range;
	uint64_t identity;
	uint64_t seen_in_scan;
	bool has_translations;
};

static struct {
	struct segment segments[SEGMENTS_MAX];
	size_t count;
	uint64_t scan;
	uint64_t scanned_ns;
	unsigned int unloading;
} objects;

/* Pages of those segments that the program has given another protection. */
static struct {
	struct code_range ranges[BARRED_MAX];
	size_t count;
	bool has_overflowed;
} barred;

static bool overlap(struct code_range a, struct code_range b)
{
	return a.start < b.end && b.start < a.end;
}

static void forget_predictions(void)
{
	HOLD(counts_lock);

	FOR_EACH_THREAD(thread) {
		KERNEL_CALL(SYS_madvise, thread->context.predicted,
			    sizeof(thread->context.predicted), MADV_DONTNEED);
	}
}

/* Branches within a segment are linked to each other, so it is forgotten as a whole. */
static void forget_translations(struct segment *segment)
{
	if (!segment->has_translations)
		return;
	code_cache_forget(segment->range.start, segment->range.end);
	region_reset();
	forget_predictions();
	segment->has_translations = false;
}

static void bar(struct code_range pages)
{
	if (barred.count == BARRED_MAX)
		barred.has_overflowed = true;
	else
		barred.ranges[barred.count++] = pages;
}

static void unbar(struct code_range pages)
{
	for (size_t i = barred.count; i-- > 0;) {
		struct code_range old = barred.ranges[i];

		if (!overlap(old, pages))
			continue;
		barred.ranges[i] = barred.ranges[--barred.count];
		if (old.start < pages.start)
			bar((struct code_range){ old.start, pages.start });
		if (old.end > pages.end)
			bar((struct code_range){ pages.end, old.end });
	}
}

static void remove_segment(struct segment *segment)
{
	forget_translations(segment);
	*segment = objects.segments[--objects.count];
}

static void note_segment(struct code_range range, uint64_t identity)
{
	for (size_t i = objects.count; i-- > 0;) {
		struct segment *known = &objects.segments[i];

		if (known->identity == identity && known->range.start == range.start) {
			known->seen_in_scan = objects.scan;
			return;
		}
		if (overlap(known->range, range))
			remove_segment(known);
	}
	if (objects.count < SEGMENTS_MAX)
		objects.segments[objects.count++] =
			(struct segment){ range, identity, objects.scan };
}

/*
 * In native code, glibc unloads its converters of character sets by itself. No call that we could
 * wrap says when.
 */
static bool may_go_unseen(const struct link_map *map)
{
	char name[256] = "";

	read_memory(name, (uintptr_t)map->l_name, sizeof(name) - 1);
	return process.policy->is_estimate && strstr(name, "/gconv/");
}

/* The address of the dynamic section proves that these are the object's headers. */
static void note_object(const struct link_map *map, uintptr_t head_address)
{
	union {
		ElfW(Ehdr) header;
		uint8_t bytes[HEAD_BYTES];
	} head;
	const ElfW(Phdr) *headers = (const void *)(&head.header + 1);
	bool is_proved = false;

	if (!read_memory(&head, head_address, sizeof(head)) ||
	    memcmp(head.header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    head.header.e_phoff != sizeof(head.header) ||
	    head.header.e_phnum > (sizeof(head) - sizeof(head.header)) / sizeof(*headers))
		return;
	FOR_EACH(header, headers, head.header.e_phnum)
		is_proved |= header->p_type == PT_DYNAMIC &&
			     map->l_addr + header->p_vaddr == (uintptr_t)map->l_ld;
	if (!is_proved || may_go_unseen(map))
		return;
	FOR_EACH(header, headers, head.header.e_phnum) {
		uint64_t start = map->l_addr + header->p_vaddr;

		if (header->p_type == PT_LOAD && header->p_flags == (PF_R | PF_X))
			note_segment((struct code_range){ start, start + header->p_memsz },
				     hash_bytes(HASH_START, &head, sizeof(head)));
	}
}

/*
 * We may have interrupted the loader, or another thread may be changing its list. So we take none
 * of its locks, and read by way of the kernel, which turns a stale pointer into an error.
 */
static void scan_namespace(const struct link_map *first, uintptr_t first_head)
{
	struct link_map map = { .l_next = (struct link_map *)first };

	for (int i = 0; i < SEGMENTS_MAX && map.l_next; i++) {
		if (!read_memory(&map, (uintptr_t)map.l_next, sizeof(map)))
			return;
		note_object(&map, i == 0 ? first_head : map.l_addr);
	}
}

void objects_scan(void)
{
	objects.scan++;
	objects.scanned_ns = kernel_clock_ns(CLOCK_MONOTONIC);
	scan_namespace(_r_debug.r_map, getauxval(AT_PHDR) - sizeof(ElfW(Ehdr)));
	for (size_t i = objects.count; i-- > 0;)
		if (objects.segments[i].seen_in_scan != objects.scan)
			remove_segment(&objects.segments[i]);
}

static struct segment *find_segment(uint64_t pc)
{
	FOR_EACH(segment, objects.segments, objects.count)
		if (range_holds(segment->range, pc))
			return segment;
	return NULL;
}

static void cut_out(struct code_range *range, struct code_range hole, uint64_t pc)
{
	if (hole.end <= pc)
		range->start = MAX(range->start, hole.end);
	else
		range->end = MIN(range->end, hole.start);
}

bool objects_find_code(uint64_t pc, bool is_urgent, struct code_range *range)
{
	struct segment *segment = find_segment(pc);

	if (objects.unloading || barred.has_overflowed)
		return false;
	if (!segment &&
	    (is_urgent || kernel_clock_ns(CLOCK_MONOTONIC) - objects.scanned_ns > RESCAN_NS)) {
		objects_scan();
		segment = find_segment(pc);
	}
	if (!segment)
		return false;
	*range = segment->range;
	cut_out(range, (struct code_range){ (uintptr_t)routines_start, (uintptr_t)routines_end },
		pc);
	FOR_EACH(hole, barred.ranges, barred.count)
		cut_out(range, *hole, pc);
	segment->has_translations = true;
	return range_holds(*range, pc);
}

void objects_protect(struct code_range pages, int protection)
{
	if (protection & PROT_EXEC && protection & PROT_WRITE && !find_segment(pages.end - 1))
		objects_scan();
	unbar(pages);
	FOR_EACH(segment, objects.segments, objects.count) {
		if (!overlap(segment->range, pages))
			continue;
		forget_translations(segment);
		if (protection != (PROT_READ | PROT_EXEC))
			bar(pages);
	}
}

void objects_unmap(struct code_range pages)
{
	unbar(pages);
	for (size_t i = objects.count; i-- > 0;)
		if (overlap(objects.segments[i].range, pages))
			remove_segment(&objects.segments[i]);
}

void objects_begin_unloading(void)
{
	objects.unloading++;
	code_cache_withdraw_landings();
	forget_predictions();
}

void objects_end_unloading(void)
{
	objects_scan();
	objects.unloading -= objects.unloading > 0;
}

void objects_reset(void)
{
	objects.count = objects.unloading = 0;
}
