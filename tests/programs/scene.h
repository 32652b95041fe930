/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/* One program holds several small ones, and its first argument says which is played. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct scene {
	const char *name;
	void (*play)(void);
};

/* An unknown name is an error, or a test that mistyped it would watch nothing happen. */
static inline void play_scene(const struct scene *scenes, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++) {
		if (strcmp(name, scenes[i].name) == 0) {
			scenes[i].play();
			return;
		}
	}
	fprintf(stderr, "there is no scene '%s'\n", name);
	exit(99);
}
