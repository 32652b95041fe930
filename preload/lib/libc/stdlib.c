/* SPDX-License-Identifier: BSD-3-Clause */
/* <stdlib.h>, as far as we use it: numbers in base 10 or 16, and sorting. */

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static int digit_value(char letter)
{
	if (letter >= '0' && letter <= '9')
		return letter - '0';
	letter |= 0x20;
	return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : INT_MAX;
}

struct number {
	unsigned long long magnitude;
	bool is_negative;
	bool overflows;
};

static struct number parse(const char *text, char **end, int base)
{
	const char *at = text + strspn(text, " \t\n\v\f\r"), *first;
	struct number number = { .is_negative = *at == '-' };

	at += *at == '-' || *at == '+';
	if (base == 16 && at[0] == '0' && (at[1] | 0x20) == 'x' && digit_value(at[2]) < base)
		at += 2;
	for (first = at; digit_value(*at) < base; at++)
		number.overflows |=
			__builtin_mul_overflow(number.magnitude, base, &number.magnitude) ||
			__builtin_add_overflow(number.magnitude, digit_value(*at),
					       &number.magnitude);
	if (end)
		*end = (char *)(at == first ? text : at);
	return number;
}

unsigned long long strtoull(const char *text, char **end, int base)
{
	struct number number = parse(text, end, base);

	if (!number.overflows)
		return number.is_negative ? -number.magnitude : number.magnitude;
	errno = ERANGE;
	return ULLONG_MAX;
}

long long strtoll(const char *text, char **end, int base)
{
	struct number number = parse(text, end, base);

	if (!number.overflows &&
	    number.magnitude <= (unsigned long long)LLONG_MAX + number.is_negative)
		return (long long)(number.is_negative ? -number.magnitude : number.magnitude);
	errno = ERANGE;
	return number.is_negative ? LLONG_MIN : LLONG_MAX;
}

unsigned long strtoul(const char *text, char **end, int base)
{
	return strtoull(text, end, base);
}

long strtol(const char *text, char **end, int base)
{
	return strtoll(text, end, base);
}

static void swap(char *a, char *b, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		char held = a[i];

		a[i] = b[i];
		b[i] = held;
	}
}

/* Shell's sort, which needs no memory. */
void qsort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	for (size_t gap = count; gap > 1;) {
		gap = gap < 5 ? 1 : (5 * gap - 1) / 11;
		for (size_t next = gap; next < count; next++) {
			for (size_t at = next; at >= gap; at -= gap) {
				char *item = (char *)items + at * size, *before = item - gap * size;

				if (compare(before, item) <= 0)
					break;
				swap(before, item, size);
			}
		}
	}
}
