/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Zydis is opened by hand. Were it linked, a node or a container that lacks it could not start the
 * program at all, and its names would stand in for those of a program that has its own.
 */
#include <dlfcn.h>

#include "preload/decode/parts.h"

struct zydis_library libzydis;

bool decoder_load(void)
{
	void *library = dlopen(ZYDIS_SONAME, RTLD_NOW | RTLD_LOCAL);
	bool is_whole = library != NULL;

#define FIND(name) is_whole = is_whole && (libzydis.name = dlsym(library, "Zydis" #name));
	ZYDIS_FUNCTIONS(FIND)
	/* The program must not find our error there. */
	dlerror();
	return is_whole && libzydis.GetVersion() >> 32 == ZYDIS_VERSION >> 32;
}
