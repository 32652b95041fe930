/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/base/build_id.h"

#include <string.h>

#include "preload/common/base/macro.h"

void build_id_of_notes(const ElfW(Phdr) * segment, const void *notes, size_t size,
		       char text[BUILD_ID_TEXT_BYTES])
{
	static const char digits[] = "0123456789abcdef";
	const unsigned char *at = notes, *end = at + size;
	size_t alignment = segment->p_align == 8 ? 8 : 4;

	while (at + sizeof(ElfW(Nhdr)) <= end) {
		const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
		const unsigned char *id = at + roundup(sizeof(*note) + note->n_namesz, alignment);

		at = id + roundup(note->n_descsz, alignment);
		if (at > end || note->n_type != NT_GNU_BUILD_ID ||
		    note->n_namesz != sizeof("GNU") || memcmp(note + 1, "GNU", sizeof("GNU")) != 0)
			continue;
		for (size_t i = 0; i < MIN(note->n_descsz, BUILD_ID_TEXT_BYTES / 2); i++) {
			*text++ = digits[id[i] >> 4];
			*text++ = digits[id[i] & 0xf];
		}
		*text = '\0';
		return;
	}
}

void build_id_of_object(const struct dl_phdr_info *object, char text[BUILD_ID_TEXT_BYTES])
{
	text[0] = '\0';
	FOR_EACH(segment, object->dlpi_phdr, object->dlpi_phnum) {
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_NOTE && object_holds(object, start))
			build_id_of_notes(segment, (const void *)start, segment->p_memsz, text);
	}
}

bool object_holds(const struct dl_phdr_info *object, uintptr_t address)
{
	FOR_EACH(segment, object->dlpi_phdr, object->dlpi_phnum)
		if (segment->p_type == PT_LOAD &&
		    address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
			return true;
	return false;
}
