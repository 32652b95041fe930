/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <link.h>
#include <stdbool.h>

/* About an object as dl_iterate_phdr() describes it. */

#define BUILD_ID_TEXT_BYTES 129

/* In hexadecimal; empty if it has none. */
void build_id_of_object(const struct dl_phdr_info *object, char text[BUILD_ID_TEXT_BYTES]);

/* The same from a PT_NOTE segment's bytes. The text is left alone if they hold none. */
void build_id_of_notes(const ElfW(Phdr) * segment, const void *notes, size_t size,
		       char text[BUILD_ID_TEXT_BYTES]);

bool object_holds(const struct dl_phdr_info *object, uintptr_t address);
