/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/bind/image.h"

#include <sys/mman.h>

#include "preload/common/base/macro.h"

void image_read(struct image *image, const struct dl_phdr_info *info)
{
	const ElfW(Dyn) *section = NULL;

	*image = (struct image){
		.info = { info->dlpi_addr, info->dlpi_name, info->dlpi_phdr, info->dlpi_phnum },
		.start = UINTPTR_MAX,
	};
	FOR_EACH(segment, info->dlpi_phdr, info->dlpi_phnum) {
		uintptr_t start = info->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_DYNAMIC)
			section = (const ElfW(Dyn) *)start;
		if (segment->p_type != PT_LOAD)
			continue;
		image->start = MIN(image->start, start);
		image->end = MAX(image->end, start + segment->p_memsz);
	}
	dynamic_read(&image->dynamic, info->dlpi_addr, section);
}

/* The protection that the loader has given the page; -1 if it is none of this object's. */
static int protection_of(const struct image *image, uintptr_t page, size_t page_size)
{
	int protection = -1;

	FOR_EACH(segment, image->info.dlpi_phdr, image->info.dlpi_phnum) {
		uintptr_t start = image->info.dlpi_addr + segment->p_vaddr;
		uintptr_t end = start + segment->p_memsz;

		/* Of RELRO's last page, the loader protects nothing unless it can protect all. */
		if (segment->p_type == PT_GNU_RELRO && page + page_size > start &&
		    page + page_size <= end)
			return PROT_READ;
		if (segment->p_type == PT_LOAD && page + page_size > start && page < end)
			protection = (segment->p_flags & PF_R ? PROT_READ : 0) |
				     (segment->p_flags & PF_W ? PROT_WRITE : 0) |
				     (segment->p_flags & PF_X ? PROT_EXEC : 0);
	}
	return protection;
}

/* Opens the run of pages around this one that have its protection, so that one call serves all. */
static bool open_pages(struct image *image, uintptr_t page, size_t page_size, int protection)
{
	const size_t reach = 64 * page_size;
	uintptr_t start = page, end = page + page_size;

	while (page - start < reach &&
	       protection_of(image, start - page_size, page_size) == protection)
		start -= page_size;
	while (end - page < reach && protection_of(image, end, page_size) == protection)
		end += page_size;
	image_protect(image);
	/* Code stays executable: a thread may be in it, and SELinux might not give that back. */
	if (mprotect((void *)start, end - start, protection | PROT_WRITE) < 0)
		return false;
	image->opened.start = start;
	image->opened.size = end - start;
	image->opened.protection = protection;
	return true;
}

bool image_store(struct image *image, void *word, uintptr_t value)
{
	if ((uintptr_t)word - image->opened.start >= image->opened.size) {
		size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
		uintptr_t page = (uintptr_t)word - (uintptr_t)word % page_size;
		int protection = protection_of(image, page, page_size);

		if (protection < 0 ||
		    (!(protection & PROT_WRITE) && !open_pages(image, page, page_size, protection)))
			return false;
	}
	__atomic_store_n((uintptr_t *)word, value, __ATOMIC_RELEASE);
	return true;
}

void image_protect(struct image *image)
{
	if (image->opened.size)
		mprotect((void *)image->opened.start, image->opened.size, image->opened.protection);
	image->opened.size = 0;
}
