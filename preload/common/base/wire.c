/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/base/wire.h"

#include <errno.h>
#include <math.h>

#include "preload/common/base/text.h"

#define VARINT_BYTES_MAX 10

/* An empty record is one byte on the wire and a whole struct in memory. */
#define DECODED_BYTES_MAX ((size_t)128 << 20)

struct output {
	uint8_t *data;
	size_t size;
	size_t used; /* may pass size, to tell how much is needed */
};

struct input {
	const uint8_t *next;
	const uint8_t *end;
	struct arena *arena;
	size_t allowance;
	int error;
	/* A number that begins before this ends before it, so its bytes need no check of bounds. */
	const uint8_t *numbers_end;
};

static size_t varint_length(uint64_t value)
{
	return (size_t)(63 - __builtin_clzll(value | 1)) / 7 + 1;
}

static void put_varint(struct output *out, uint64_t value)
{
	do {
		if (out->used < out->size)
			out->data[out->used] = (value & 0x7f) | (value > 0x7f ? 0x80 : 0);
		out->used++;
		value >>= 7;
	} while (value);
}

static void put_text(struct output *out, const char *text)
{
	size_t length = text ? strnlen(text, WIRE_TEXT_MAX) : 0;

	put_varint(out, length);
	if (length && out->used + length <= out->size)
		memcpy(out->data + out->used, text, length);
	out->used += length;
}

/* Round numbers end in zero bits; with the bytes reversed they make short varints. */
static uint64_t real_to_wire(double real)
{
	uint64_t bits;

	memcpy(&bits, &real, sizeof(bits));
	return __builtin_bswap64(bits);
}

static double real_from_wire(uint64_t bits)
{
	double real;

	bits = __builtin_bswap64(bits);
	memcpy(&real, &bits, sizeof(real));
	return isfinite(real) ? real : 0;
}

static void put_record(struct output *out, const struct wire_layout *layout, const char *record);

static void put_list(struct output *out, const struct wire_field *field, const char *record)
{
	const char *items = *(const char *const *)(record + field->offset);
	size_t count = MIN(*(const size_t *)(record + field->count_offset), field->limit);

	put_varint(out, count);
	for (size_t i = 0; i < count; i++) {
		if (field->type == WIRE_NUMBERS)
			put_varint(out, ((const uint64_t *)items)[i]);
		else
			put_record(out, field->layout, items + i * field->layout->size);
	}
}

static void put_field(struct output *out, const struct wire_field *field, const char *record)
{
	const void *member = record + field->offset;
	bool wide = field->size == sizeof(uint64_t);
	int64_t number;

	switch (field->type) {
	case WIRE_UNSIGNED:
		put_varint(out, wide ? *(const uint64_t *)member : *(const uint32_t *)member);
		break;
	case WIRE_SIGNED:
		number = wide ? *(const int64_t *)member : *(const int32_t *)member;
		put_varint(out, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
		break;
	case WIRE_BOOL:
		put_varint(out, *(const bool *)member);
		break;
	case WIRE_REAL:
		put_varint(out, real_to_wire(*(const double *)member));
		break;
	case WIRE_TEXT:
		put_text(out, *(const char *const *)member);
		break;
	case WIRE_RECORD:
		put_record(out, field->layout, member);
		break;
	case WIRE_NUMBERS:
	case WIRE_LIST:
		put_list(out, field, record);
		break;
	}
}

static void put_record(struct output *out, const struct wire_layout *layout, const char *record)
{
	size_t start = out->used, length, prefix;

	out->used++;
	FOR_EACH(field, layout->fields, layout->field_count)
		put_field(out, field, record);

	/* One byte was left for the length; the fields move up if it takes more. */
	length = out->used - start - 1;
	prefix = varint_length(length);
	if (prefix > 1 && start + prefix + length <= out->size)
		memmove(out->data + start + prefix, out->data + start + 1, length);
	out->used = start;
	put_varint(out, length);
	out->used += length;
}

size_t wire_encode(const struct wire_layout *layout, const void *record, void *buffer, size_t size)
{
	struct output out = { .data = buffer, .size = size };

	put_record(&out, layout, record);
	return out.used;
}

static uint64_t refuse(struct input *in, int error)
{
	in->error = in->error ? in->error : error;
	in->next = in->end;
	return 0;
}

/*
 * Most of a merge's work. The cursor is apart from the input, so that a caller can keep it in a
 * register. At the end of a record this gives 0, which is what a field that the writer lacked reads
 * as.
 */
static inline __attribute__((always_inline)) uint64_t get_varint_at(struct input *in,
								    const uint8_t **next)
{
	const uint8_t *bytes = *next, *end = in->end;
	uint64_t value = 1;

	if (UNLIKELY(bytes == end))
		return 0;
	if (LIKELY(bytes < in->numbers_end)) {
#pragma GCC unroll 10
		for (int i = 0; i < VARINT_BYTES_MAX; i++) {
			/* The 1 cancels the flag of the byte before. */
			value += ((uint64_t)bytes[i] - 1) << 7 * i;
			if (bytes[i] < 0x80) {
				*next = bytes + i + 1;
				break;
			}
		}
		if (LIKELY(*next > bytes && *next <= end))
			return value;
	}
	*next = end;
	return refuse(in, -EBADMSG);
}

static uint64_t get_varint(struct input *in)
{
	return get_varint_at(in, &in->next);
}

/* The number of bytes or items that follow, each of which takes a byte at least. */
static inline size_t get_length(struct input *in, uint64_t limit)
{
	uint64_t length = in->next < in->end && *in->next < 0x80 ? *in->next++ : get_varint(in);

	if (length > (uint64_t)(in->end - in->next))
		return refuse(in, -EBADMSG);
	return length > limit ? refuse(in, -E2BIG) : length;
}

static void *allocate(struct input *in, size_t count, size_t size)
{
	void *memory = count * size > in->allowance ? NULL : arena_alloc(in->arena, count, size);

	if (memory)
		in->allowance -= count * size;
	else
		refuse(in, count * size > in->allowance ? -E2BIG : -ENOMEM);
	return memory;
}

static const char *get_text(struct input *in)
{
	size_t length = get_length(in, WIRE_TEXT_MAX);
	char *text = length ? allocate(in, length + 1, 1) : NULL;

	if (!text)
		return "";
	memcpy(text, in->next, length);
	in->next += length;
	text_make_printable(text);
	return text;
}

static void get_record(struct input *in, const struct wire_layout *layout, size_t field_count,
		       char *record);

static void get_list(struct input *in, const struct wire_field *field, char *record)
{
	size_t size = field->type == WIRE_NUMBERS ? sizeof(uint64_t) : field->layout->size;
	size_t count = get_length(in, field->limit), got = 0;
	char *items = count ? allocate(in, count, size) : NULL;

	*(char **)(record + field->offset) = items;
	*(size_t *)(record + field->count_offset) = items ? count : 0;
	if (!items)
		return;
	if (field->type == WIRE_NUMBERS) {
		const uint8_t *next = in->next;

		while (got < count && next < in->end)
			((uint64_t *)items)[got++] = get_varint_at(in, &next);
		in->next = next;
	} else {
		while (got < count && in->next < in->end)
			get_record(in, field->layout, SIZE_MAX, items + got++ * size);
	}
	if (got < count)
		refuse(in, -EBADMSG);
}

static inline void store_integer(const struct wire_field *field, void *member, uint64_t value)
{
	if (field->size == sizeof(uint64_t))
		*(uint64_t *)member = value;
	else
		*(uint32_t *)member = field->limit && value >= field->limit ? 0 : (uint32_t)value;
}

/* Not inlined, or get_record() would have no registers left for the commonest kind. */
static __attribute__((noinline)) void get_field(struct input *in, const struct wire_field *field,
						char *record)
{
	void *member = record + field->offset;
	uint64_t number;

	switch (field->type) {
	case WIRE_UNSIGNED: /* get_record() reads these */
		break;
	case WIRE_SIGNED:
		number = get_varint(in);
		store_integer(field, member, number >> 1 ^ (number & 1 ? UINT64_MAX : 0));
		break;
	case WIRE_BOOL:
		*(bool *)member = get_varint(in) != 0;
		break;
	case WIRE_REAL:
		*(double *)member = real_from_wire(get_varint(in));
		break;
	case WIRE_TEXT:
		*(const char **)member = get_text(in);
		break;
	case WIRE_RECORD:
		get_record(in, field->layout, SIZE_MAX, member);
		break;
	case WIRE_NUMBERS:
	case WIRE_LIST:
		get_list(in, field, record);
		break;
	}
}

static void get_record(struct input *in, const struct wire_layout *layout, size_t field_count,
		       char *record)
{
	size_t length = get_length(in, UINT64_MAX);
	const uint8_t *next = in->next, *outer_end = in->end;
	const struct wire_field *last = layout->fields + MIN(field_count, layout->field_count);

	in->end = next + length;
	for (const struct wire_field *field = layout->fields; field < last; field++) {
		if (LIKELY(field->type == WIRE_UNSIGNED)) {
			store_integer(field, record + field->offset, get_varint_at(in, &next));
		} else {
			in->next = next;
			get_field(in, field, record);
			next = in->next;
		}
	}
	in->next = in->error ? outer_end : in->end;
	in->end = outer_end;
}

int wire_peek(const struct wire_layout *layout, size_t field_count, void *record, const void *data,
	      size_t size, struct arena *arena)
{
	const uint8_t *end = (const uint8_t *)data + size;
	struct input in = { data, end, arena, DECODED_BYTES_MAX, .numbers_end = end };

	if (size == 0)
		return -EBADMSG;
	while (in.numbers_end > in.next && in.numbers_end[-1] >= 0x80)
		in.numbers_end--;
	get_record(&in, layout, field_count, record);
	return in.error;
}

int wire_decode(const struct wire_layout *layout, void *record, const void *data, size_t size,
		struct arena *arena)
{
	return wire_peek(layout, SIZE_MAX, record, data, size, arena);
}
