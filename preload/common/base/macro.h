/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <dirent.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
/* NOLINTBEGIN(bugprone-macro-parentheses): "item" is declared here */
#define FOR_EACH(item, array, count)                                                          \
	for (__typeof__((array)[0]) *item = (array); (count) > 0 && item < (array) + (count); \
	     item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* glibc's own evaluate an argument twice, and a clock or a shared variable may change between. */
#undef MIN
#undef MAX
#define MIN(a, b) CHOOSE(a, <, b, __COUNTER__)
#define MAX(a, b) CHOOSE(a, >, b, __COUNTER__)
/* The number keeps the variables of nested uses apart, and takes a second step to be expanded. */
#define CHOOSE(a, beats, b, number) CHOOSE_AS(a, beats, b, number)
/* NOLINTBEGIN(bugprone-macro-parentheses): "beats" is an operator */
#define CHOOSE_AS(a, beats, b, number)                                        \
	({                                                                    \
		__typeof__(1 ? (a) : (b)) a_##number = (a), b_##number = (b); \
		a_##number beats b_##number ? a_##number : b_##number;        \
	})
/* NOLINTEND(bugprone-macro-parentheses) */

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Whatever a preloaded library exports can replace a function of the application's. */
#define EXPORT __attribute__((visibility("default")))
/* The default model calls into the loader, which may allocate, on every access. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
/* For what every process touches: here it shares a page that the loader has written to anyway. */
#define USED_AT_STARTUP __attribute__((section(".data.startup")))

/* In x86-64 assembly, the start of what is called through a pointer. */
#ifdef __CET__
#define LANDING_PAD "endbr64\n"
#else
#define LANDING_PAD ""
#endif

/* The linker marks the ends of a section that is named like a variable. Ours hold pointers. */
/* NOLINTBEGIN(bugprone-macro-parentheses): "type" is one */
#define DECLARE_SECTION(type, name)                                                \
	extern type *const __start_##name[] __attribute__((visibility("hidden"))); \
	extern type *const __stop_##name[] __attribute__((visibility("hidden")))
/* NOLINTEND(bugprone-macro-parentheses) */
#define SECTION_ITEMS(name) __start_##name
#define SECTION_COUNT(name) \
	(((uintptr_t)__stop_##name - (uintptr_t)__start_##name) / sizeof(void *))

static inline void cleanup_free(void *pointer)
{
	free(*(void **)pointer);
}

static inline void cleanup_close(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

static inline void cleanup_fclose(FILE **file)
{
	if (*file)
		fclose(*file);
}

static inline void cleanup_closedir(DIR **dir)
{
	if (*dir)
		closedir(*dir);
}

#define AUTO_FREE __attribute__((cleanup(cleanup_free)))
#define AUTO_CLOSE __attribute__((cleanup(cleanup_close)))
#define AUTO_FCLOSE __attribute__((cleanup(cleanup_fclose)))
#define AUTO_CLOSEDIR __attribute__((cleanup(cleanup_closedir)))
