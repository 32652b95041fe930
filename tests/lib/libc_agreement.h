/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/*
 * Holds the library's own C library against glibc. The includer is linked with the first, whose
 * symbols are hidden, and finds the second by dlsym(). Each check returns whether the two agree.
 */

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GLIBC(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
/* Through a pointer, or the compiler would work the answer out itself. */
#define OURS(name) (*(__typeof__(name) *volatile *)&(__typeof__(name) *){ name })
#define SAME(name, ...) (OURS(name)(__VA_ARGS__) == GLIBC(name)(__VA_ARGS__))

static inline int sign(int value)
{
	return (value > 0) - (value < 0);
}

static inline bool searches_agree(const char *a, const char *b)
{
	size_t length = strlen(a), shorter = strnlen(b, length);

	return SAME(strlen, a) && SAME(strnlen, a, shorter) && SAME(strchr, a, *b) &&
	       SAME(strrchr, a, *b) && SAME(strchrnul, a, *b) && SAME(strspn, a, b) &&
	       SAME(strcspn, a, b) && SAME(strstr, a, b) && SAME(memchr, a, *b, length) &&
	       SAME(memrchr, a, *b, length) &&
	       sign(OURS(strcmp)(a, b)) == sign(GLIBC(strcmp)(a, b)) &&
	       sign(OURS(strncmp)(a, b, shorter)) == sign(GLIBC(strncmp)(a, b, shorter)) &&
	       sign(OURS(memcmp)(a, b, shorter)) == sign(GLIBC(memcmp)(a, b, shorter));
}

static inline bool numbers_agree(const char *text, int base)
{
	char *our_end, *its_end;
	unsigned long long ours, its;
	int our_errno;

	errno = 0;
	ours = OURS(strtoull)(text, &our_end, base);
	our_errno = errno;
	errno = 0;
	its = GLIBC(strtoull)(text, &its_end, base);
	return ours == its && our_end == its_end && our_errno == errno &&
	       SAME(strtoll, text, NULL, base);
}

static inline bool prints_alike(size_t size, const char *format, ...)
{
	char ours[512] = "", its[512] = "";
	int our_length, its_length;
	va_list arguments;

	va_start(arguments, format);
	our_length = OURS(vsnprintf)(ours, size, format, arguments);
	va_end(arguments);
	va_start(arguments, format);
	its_length = GLIBC(vsnprintf)(its, size, format, arguments);
	va_end(arguments);
	return our_length == its_length && GLIBC(memcmp)(ours, its, sizeof(ours)) == 0;
}

static inline bool formats_agree(const char *text, uint64_t number)
{
	size_t size = number % 512;

	return prints_alike(size, "%s=%.3s%%%.*s|%8s%c", text, text, (int)(number % 9), text, text,
			    'x') &&
	       prints_alike(size, "%d %5d %05d %u %02u %04x", (int)number, (int)number % 999,
			    (int)number % 999, (unsigned int)number, (unsigned int)number % 99,
			    (uint16_t)number) &&
	       prints_alike(size, "%" PRIu64 " %016" PRIx64 " %lld %zu", number, number,
			    (long long)number, (size_t)number);
}

static inline bool libc_agrees(const char *a, const char *b, uint64_t number)
{
	return searches_agree(a, b) && numbers_agree(a, 10) && numbers_agree(a, 16) &&
	       formats_agree(a, number);
}
