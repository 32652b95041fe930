/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/libexec/probe/trial.h"

#include <stdalign.h>

#include "preload/libexec/probe/common/kernel.h"
#include "preload/libexec/table/processor_table.h"

#define ADDITIONS 1000

/* NOLINTBEGIN(bugprone-macro-parentheses): "attributes" is no expression */
#define DEFINE_ADDITIONS(name, attributes, bytes)                                 \
	attributes static void name(void)                                         \
	{                                                                         \
		volatile __attribute__((vector_size(bytes))) double doubles = {}; \
		volatile __attribute__((vector_size(bytes))) float singles = {};  \
                                                                                  \
		for (int i = 0; i < ADDITIONS; i++) {                             \
			doubles = doubles + 1;                                    \
			singles = singles + 1;                                    \
		}                                                                 \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_ADDITIONS(add_128_bits, , 16)
#ifdef __x86_64__
DEFINE_ADDITIONS(add_256_bits, __attribute__((target("avx"))), 32)
DEFINE_ADDITIONS(add_512_bits, __attribute__((target("avx512f"))), 64)
#endif

static uint32_t widest_additions(void)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx"))
		return __builtin_cpu_supports("avx512f") ? 512 : 256;
#endif
	return 128;
}

/* In single and double precision: scalars, and vectors of this width or else of 128 bits. */
static void do_arithmetic(uint32_t width)
{
	volatile double one_double = 0;
	volatile float one_single = 0;

	for (int i = 0; i < ADDITIONS; i++) {
		one_double = one_double + 1;
		one_single = one_single + 1;
	}
	add_128_bits();
#ifdef __x86_64__
	if (width == 256)
		add_256_bits();
	if (width == 512)
		add_512_bits();
#endif
}

static void evict(const volatile char *line)
{
#ifdef __x86_64__
	__asm__ volatile("clflush (%0); mfence" : : "r"(line) : "memory");
#else
	__asm__ volatile("dc civac, %0; dsb sy" : : "r"(line) : "memory");
#endif
}

static void read_from_memory(void)
{
	static alignas(CACHE_LINE_BYTES) volatile char lines[256][CACHE_LINE_BYTES];

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		lines[i][0] = 1;
		evict(lines[i]);
		lines[i][0] += 1;
	}
}

bool trial_has_work_for(const struct plan_event *event)
{
	return event->precision != PRECISION_HALF && event->width <= widest_additions();
}

bool trial_finds_dead(const struct plan_event *event)
{
	int fd = kernel_open_thread_event(event, -1);
	struct event_reading reading = { 0 };

	if (fd < 0)
		return false;
	kernel_enable(fd, true);
	if (event_counts_bytes(event))
		read_from_memory();
	else
		do_arithmetic(event->width);
	kernel_read(fd, true, &reading);
	kernel_close(fd);
	return reading.running_ns > 0 && reading.value == 0;
}
