/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Two functions take turns, and feed known amounts to the stand-in PMUs as they go. In all, heavy()
 * has 4000 x 10000 scalar FLOPs, 4000 x 30 fills and 4000 x 500 cycles; light() has 4000 x 1000,
 * 4000 x 200 and 4000 x 700.
 */
#include <sys/syscall.h>

#include "tests/guest/programs/standin.h"

#define PHASES 2
#define ROUNDS 2000

static int fd;

/* Without libc's write(), all the time in user mode is the caller's. */
static inline __attribute__((always_inline)) void work_and_feed(const char *line)
{
	long result = SYS_write;

	for (int i = 0; i < 50000; i++)
		__asm__ volatile("nop");
	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"((long)fd), "S"(line), "d"(__builtin_strlen(line))
			 : "rcx", "r11", "memory");
	require(result > 0, line);
}

__attribute__((noinline)) static void heavy(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		work_and_feed("scalar_double 10000");
		work_and_feed("fill 30");
		work_and_feed("cycles 500");
	}
}

__attribute__((noinline)) static void light(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		work_and_feed("scalar_double 1000");
		work_and_feed("fill 200");
		work_and_feed("cycles 700");
	}
}

int main(void)
{
	fd = open(FEED_PATH, O_WRONLY);
	for (int phase = 0; phase < PHASES; phase++) {
		heavy();
		light();
	}
	return 0;
}
