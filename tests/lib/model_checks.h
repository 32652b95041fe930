/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <math.h>
#include <string.h>

#include "post/analysis/load/load.h"
#include "tests/lib/dump_builder.h"
#include "tests/lib/unit.h"

/*
 * What the tests of the merge share. Each gets a stage as its state, with a directory of its own.
 */

struct stage {
	struct scene scene; /* first, so that the state is the scene too */
	struct model *model;
	struct failure failure;
};

int stage_open(void **state);
int stage_close(void **state);

#define STAGED(test) cmocka_unit_test_setup_teardown(test, stage_open, stage_close)

/* Writes the scene and loads from its directory. The model lasts until the next call. */
int stage_try(struct scene *scene, struct load_request request);
const struct model *stage_load(struct scene *scene, struct load_request request);
#define TRY(scene, ...) stage_try(scene, (struct load_request){ __VA_ARGS__ })
#define LOAD(scene, ...) stage_load(scene, (struct load_request){ __VA_ARGS__ })
#define PATHS(...)                                \
	.paths = (const char *[]){ __VA_ARGS__ }, \
	.path_count = sizeof((const char *[]){ __VA_ARGS__ }) / sizeof(const char *)

const char *stage_failure(const struct scene *scene);
/* A file in the scene's directory. Returns its path. */
const char *stage_put(struct scene *scene, const char *name, const void *data, size_t size);
uint8_t *stage_get(struct scene *scene, const char *path, size_t *size);

/* NULL if there is none. */
const char *warning_of(const struct model *model, const char *code);

/* Of anything that has metrics. */
#define FIGURE(owner, name) (&(owner)->metrics.of[METRIC_##name])

#define assert_within(value, expected, tolerance)                                       \
	do {                                                                            \
		double got = (value), due = (expected);                                 \
		if (!(fabs(got - due) <= fabs(due) * (tolerance) + 1e-12))              \
			fail_msg("%s is %.12g, not %.12g", #value, got, (double)(due)); \
	} while (0)
#define assert_near(value, expected) assert_within(value, expected, 1e-6)

#define assert_figure(figure, expected, grade)                               \
	do {                                                                 \
		assert_string_equal(quality_name((figure)->quality), grade); \
		assert_near((figure)->value, expected);                      \
	} while (0)

#define assert_reason(figure, code)                                    \
	do {                                                           \
		assert_string_equal((figure)->reason ?: "none", code); \
		assert_non_null((figure)->fix);                        \
	} while (0)

#define assert_missing(figure, code)                \
	do {                                        \
		assert_false(figure_known(figure)); \
		assert_reason(figure, code);        \
	} while (0)

/* The text may be NULL, which reads as "nothing". */
void assert_contains(const char *text, const char *part);
