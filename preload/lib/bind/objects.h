/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdatomic.h>

#include "preload/common/dump/profile.h"
#include "preload/lib/bind/image.h"

/*
 * The program, and every library that has been in the process. The list only grows and holds no
 * pointer into a library, so any thread may read it without the loader's lock.
 */
struct object {
	struct object *next;
	uintptr_t bias;
	uintptr_t start;
	uintptr_t end;
	bool came_with_program;	     /* and so is never unloaded */
	atomic_bool holds_its_place; /* until another is loaded there */
	const char *name;	     /* without its directory */
	struct dump_object file;     /* see object_file() */
};

/* For when the loader's lock is held, or the process is starting. */
void objects_add(const struct image *image, bool came_with_program);

/* The last object to be loaded at this address, or NULL. */
struct object *objects_find(uintptr_t address);
struct object *objects_program(void);

/* Its absolute path, and its build id or stamp. For the sampler alone. */
const struct dump_object *object_file(struct object *object);
