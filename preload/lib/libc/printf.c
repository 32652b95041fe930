/* SPDX-License-Identifier: BSD-3-Clause */
/* vsnprintf(), with %s, %c, %d, %u and %x, the flag 0, a width, a precision for %s, l, ll and z. */

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct output {
	char *buffer;
	size_t size;
	size_t length; /* may pass the size, to tell how much is needed */
};

struct conversion {
	char padding;
	size_t width;
	size_t precision;
	bool is_long;
};

static void put(struct output *out, char letter)
{
	if (out->length + 1 < out->size)
		out->buffer[out->length] = letter;
	out->length++;
}

static void put_field(struct output *out, const struct conversion *how, const char *text,
		      size_t length)
{
	for (size_t filled = length; filled < how->width; filled++)
		put(out, how->padding);
	for (size_t i = 0; i < length; i++)
		put(out, text[i]);
}

static void put_number(struct output *out, struct conversion how, uint64_t magnitude,
		       unsigned int base, bool is_negative)
{
	char digits[24], *end = digits + sizeof(digits), *first = end;

	do
		*--first = "0123456789abcdef"[magnitude % base];
	while ((magnitude /= base) > 0);
	if (is_negative && how.padding == '0') {
		put(out, '-');
		how.width -= how.width > 0;
	} else if (is_negative) {
		*--first = '-';
	}
	put_field(out, &how, first, (size_t)(end - first));
}

static size_t read_count(const char **format, va_list *arguments)
{
	size_t count = 0;

	if (**format == '*') {
		++*format;
		return (size_t)va_arg(*arguments, int);
	}
	for (; **format >= '0' && **format <= '9'; ++*format)
		count = 10 * count + (size_t)(**format - '0');
	return count;
}

/* Leaves the format at the conversion's letter. */
static struct conversion read_conversion(const char **format, va_list *arguments)
{
	struct conversion how = { .padding = **format == '0' ? '0' : ' ', .precision = SIZE_MAX };

	how.width = read_count(format, arguments);
	if (**format == '.') {
		++*format;
		how.precision = read_count(format, arguments);
	}
	for (; **format == 'l' || **format == 'z'; ++*format)
		how.is_long = true;
	return how;
}

/* False for a letter that is not known here. */
static bool convert(struct output *out, char letter, struct conversion how, va_list *arguments)
{
	if (letter == 's') {
		const char *text = va_arg(*arguments, const char *) ?: "(null)";

		put_field(out, &how, text, strnlen(text, how.precision));
	} else if (letter == 'd') {
		int64_t number = how.is_long ? va_arg(*arguments, long) : va_arg(*arguments, int);

		put_number(out, how, number < 0 ? -(uint64_t)number : (uint64_t)number, 10,
			   number < 0);
	} else if (letter == 'u' || letter == 'x') {
		uint64_t number = how.is_long ? va_arg(*arguments, unsigned long)
					      : va_arg(*arguments, unsigned int);

		put_number(out, how, number, letter == 'x' ? 16 : 10, false);
	} else if (letter == 'c' || letter == '%') {
		put(out, letter == 'c' ? (char)va_arg(*arguments, int) : '%');
	} else {
		return false;
	}
	return true;
}

int vsnprintf(char *buffer, size_t size, const char *format, va_list given)
{
	struct output out = { buffer, size };
	bool is_understood = true;
	va_list arguments;

	va_copy(arguments, given);
	while (is_understood && *format) {
		if (*format++ == '%') {
			struct conversion how = read_conversion(&format, &arguments);

			is_understood = convert(&out, *format++, how, &arguments);
		} else {
			put(&out, format[-1]);
		}
	}
	va_end(arguments);
	if (size > 0)
		buffer[out.length < size ? out.length : size - 1] = '\0';
	return is_understood ? (int)out.length : -1;
}
