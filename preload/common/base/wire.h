/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "preload/common/base/arena.h"

/*
 * The encoding of plans and dumps, described in docs/reference/dump-format.md. One table of fields
 * serves both the writer and the reader of a struct.
 *
 * Fields are known by their position, so a table only ever grows at its end. A reader skips the
 * fields that it does not know, and leaves those that the writer did not know at zero.
 */

enum wire_type {
	WIRE_UNSIGNED,
	WIRE_SIGNED,
	WIRE_BOOL,
	WIRE_REAL,
	WIRE_TEXT,
	WIRE_RECORD,
	WIRE_NUMBERS,
	WIRE_LIST,
};

struct wire_field {
	enum wire_type type;
	uint16_t offset;
	uint16_t size;
	uint16_t count_offset;
	uint32_t limit;
	const struct wire_layout *layout;
};

struct wire_layout {
	size_t size;
	const struct wire_field *fields;
	size_t field_count;
};

#define WIRE_TEXT_MAX 65535

/* clang-format off */
#define WIRE_MEMBER(s, member) (((s *)0)->member)
#define WIRE_TYPE(value) _Generic((value), \
	uint32_t: WIRE_UNSIGNED, uint64_t: WIRE_UNSIGNED, \
	int32_t: WIRE_SIGNED, int64_t: WIRE_SIGNED, \
	bool: WIRE_BOOL, double: WIRE_REAL, const char *: WIRE_TEXT)

/* A number or a text. A text is read back printable and never NULL; a real, finite. */
#define WIRE_VALUE(s, member) \
	{ WIRE_TYPE(WIRE_MEMBER(s, member)), offsetof(s, member), sizeof(WIRE_MEMBER(s, member)) }
/* An enum. A value that only a later release knows is read as 0. */
#define WIRE_ENUM(s, member, count) \
	{ WIRE_UNSIGNED, offsetof(s, member), sizeof(WIRE_MEMBER(s, member)), .limit = (count) }
#define WIRE_STRUCT(s, member, inner) { WIRE_RECORD, offsetof(s, member), .layout = &(inner) }
/* A pointer to uint64_t, or to structs, with a size_t that counts them. */
#define WIRE_NUMBERS(s, member, count, most) \
	{ WIRE_NUMBERS, offsetof(s, member), 0, offsetof(s, count), most }
#define WIRE_STRUCTS(s, member, count, inner, most) \
	{ WIRE_LIST, offsetof(s, member), 0, offsetof(s, count), most, &(inner) }

#define WIRE_LAYOUT(s, ...) { \
	sizeof(s), (const struct wire_field[]){ __VA_ARGS__ }, \
	sizeof((const struct wire_field[]){ __VA_ARGS__ }) / sizeof(struct wire_field) }
/* clang-format on */

/* Like snprintf, returns the size needed; the buffer holds the record if that is within it. */
size_t wire_encode(const struct wire_layout *layout, const void *record, void *buffer, size_t size);

/*
 * Fills the record, with its texts and lists in the arena. Bytes after the record are ignored.
 * 0; -EBADMSG; -E2BIG if a list or the whole is beyond its limit; -ENOMEM.
 */
int wire_decode(const struct wire_layout *layout, void *record, const void *data, size_t size,
		struct arena *arena);

/* The same, but only for the first field_count fields: enough to see whose record this is. */
int wire_peek(const struct wire_layout *layout, size_t field_count, void *record, const void *data,
	      size_t size, struct arena *arena);
