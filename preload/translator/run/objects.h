/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/translator/code/region.h"

/*
 * Which code may be translated: that of the loader's objects, while it is not writable. Anything
 * else, such as the output of a just-in-time compiler, could change behind our back, and so runs
 * natively. All of these need code_lock.
 */

/*
 * The translatable stretch around pc; false if there is none. An unknown address makes it look at
 * the loader's list again, but unless it is urgent, only if it has not done so lately.
 */
bool objects_find_code(uint64_t pc, bool is_urgent, struct code_range *range);

/* Looks at the loader's list, and forgets the code of the objects that have gone. */
void objects_scan(void);

/* What mprotect() or munmap() is about to do. */
void objects_protect(struct code_range pages, int protection);
void objects_unmap(struct code_range pages);

/*
 * Native code can unload an object unseen, and another thread may then load a new one in its place.
 * So between these two nothing is found, and no thread gets into another object's translation.
 */
void objects_begin_unloading(void);
void objects_end_unloading(void);

/* In a child whose parent was in the middle of a change. */
void objects_reset(void);
