/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/bind/dynamic.h"

/* An object as the loader has mapped it. All its pointers die when it is unloaded. */
struct image {
	struct dl_phdr_info info; /* the program's name is empty */
	struct dynamic dynamic;
	uintptr_t start;
	uintptr_t end;

	/* The read-only pages that image_store() has opened. */
	struct {
		uintptr_t start;
		size_t size;
		int protection;
	} opened;
};

void image_read(struct image *image, const struct dl_phdr_info *info);

static inline bool image_holds(const struct image *image, uintptr_t address)
{
	return address >= image->start && address < image->end;
}

static inline bool image_is_program(const struct image *image)
{
	return image->info.dlpi_name[0] == '\0';
}

/* Writes an aligned word, read-only or not. False if the kernel refuses. */
bool image_store(struct image *image, void *word, uintptr_t value);

/* After the last store: makes the pages read-only again. */
void image_protect(struct image *image);
