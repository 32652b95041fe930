/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/libexec/probe/trial.h"

#include <stdalign.h>

#include "preload/libexec/probe/common/kernel.h"
#include "preload/libexec/table/processor_table.h"

static void do_arithmetic(void)
{
	volatile double sum = 1;

	while (sum < 1000)
		sum += 1;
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

bool trial_finds_dead(const struct plan_event *event)
{
	int fd = kernel_open_thread_event(event, -1);
	struct event_reading reading = { 0 };

	if (fd < 0)
		return false;
	kernel_enable(fd, true);
	if (event->role == ROLE_FLOPS)
		do_arithmetic();
	else
		read_from_memory();
	kernel_read(fd, true, &reading);
	kernel_close(fd);
	return reading.running_ns > 0 && reading.value == 0;
}
