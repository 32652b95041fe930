/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Marked regions for dramtally, in C and C++:
 *
 *	dramtally_begin("solve");
 *	...
 *	dramtally_end("solve");
 *
 * "dramtally report --by region" then shows the time, FLOPs and bytes in between. There is nothing
 * to link, and the calls do nothing unless libdramtally.so is preloaded. Regions nest, and any
 * thread may mark them; each ends in the thread that began it. The name is copied.
 */
#ifndef DRAMTALLY_H
#define DRAMTALLY_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

static __inline__ void dramtally_begin(const char *name);
static __inline__ void dramtally_end(const char *name);

/*
 * The rest is private. The library has an ELF note that leads to its entry point. We declare what
 * we need of <link.h> here, since that header wants _GNU_SOURCE and defines thousands of macros.
 */

#ifdef __cplusplus
#define DRAMTALLY_CAST_(type, value) reinterpret_cast<type>(value)
#else
#define DRAMTALLY_CAST_(type, value) ((type)(value))
#endif

typedef void (*dramtally_entry_)(int edge, const char *name, size_t length);

struct dramtally_segment_ {
	uint32_t type, flags;
	uint64_t offset, address, physical_address, file_size, size, alignment;
};

struct dramtally_object_ {
	uintptr_t base;
	const char *name;
	const struct dramtally_segment_ *segments;
	uint16_t segment_count;
};

extern int dramtally_each_object_(int (*visit)(struct dramtally_object_ *, size_t, uintptr_t *),
				  uintptr_t *entry) __asm__("dl_iterate_phdr")
	__attribute__((visibility("default")));

static __inline__ int dramtally_search_(struct dramtally_object_ *object, size_t size,
					uintptr_t *entry)
{
	static const struct {
		uint32_t owner_size, data_size, type;
		char owner[12];
	} header = { 10, 4, 1, "dramtally" };
	const uint32_t note_segment = 4;
	uint16_t i;

	(void)size;
	for (i = 0; i < object->segment_count; i++) {
		const struct dramtally_segment_ *segment = &object->segments[i];
		uintptr_t at = object->base + segment->address, end = at + segment->size;

		for (; segment->type == note_segment && at + sizeof(header) < end; at += 4) {
			if (memcmp(DRAMTALLY_CAST_(const void *, at), &header, sizeof(header)) != 0)
				continue;
			at += sizeof(header);
			*entry = DRAMTALLY_CAST_(uintptr_t,
						 DRAMTALLY_CAST_(const char *, at) +
							 *DRAMTALLY_CAST_(const int32_t *, at));
			return 1;
		}
	}
	return 0;
}

static __inline__ void dramtally_mark_(int edge, const char *name)
{
	enum {
		unknown,
		absent
	};
	static uintptr_t known;
	uintptr_t entry = __atomic_load_n(&known, __ATOMIC_RELAXED);

	if (__builtin_expect(entry == unknown, 0)) {
		uintptr_t found = absent;

		if (sizeof(uintptr_t) == 8)
			dramtally_each_object_(dramtally_search_, &found);
		__atomic_store_n(&known, entry = found, __ATOMIC_RELAXED);
	}
	if (entry != absent)
		DRAMTALLY_CAST_(dramtally_entry_, entry)(edge, name, ~0UL);
}

static __inline__ void dramtally_begin(const char *name)
{
	dramtally_mark_(0, name);
}

static __inline__ void dramtally_end(const char *name)
{
	dramtally_mark_(1, name);
}

#undef DRAMTALLY_CAST_

#ifdef __cplusplus
}
#endif

#endif
