/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <math.h>
#include <string.h>

#include "post/analysis/load/load.h"
#include "tests/lib/dump_builder.h"
#include "tests/lib/unit.h"

/*
 * What the tests of the analysis share. Each test gets a fixture as its cmocka state, with a
 * directory of its own.
 */

struct fixture {
	struct dump_builder builder; /* first, so that the state can be used as the builder */
	struct model *model;
	struct failure failure;
};

int fixture_open(void **state);
int fixture_close(void **state);

#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, fixture_open, fixture_close)

/* Writes the builder's dumps and loads them. The model lasts until the next call. */
int fixture_try(struct dump_builder *builder, struct load_request request);
const struct model *fixture_load(struct dump_builder *builder, struct load_request request);
#define TRY(builder, ...) fixture_try(builder, (struct load_request){ __VA_ARGS__ })
#define LOAD(builder, ...) fixture_load(builder, (struct load_request){ __VA_ARGS__ })
#define PATHS(...)                                \
	.paths = (const char *[]){ __VA_ARGS__ }, \
	.path_count = sizeof((const char *[]){ __VA_ARGS__ }) / sizeof(const char *)

const char *fixture_failure(const struct dump_builder *builder);
/* Writes a file into the builder's directory, and returns its path. */
const char *fixture_put(struct dump_builder *builder, const char *name, const void *data,
			size_t size);
uint8_t *fixture_get(struct dump_builder *builder, const char *path, size_t *size);

/* The message of the model's warning with this code, or NULL. */
const char *warning_of(const struct model *model, const char *code);

/* A figure of anything that has metrics, such as a model, a step or a node. */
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
