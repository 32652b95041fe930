/* SPDX-License-Identifier: BSD-3-Clause */
/* valgrind_limits WHAT: does something that Valgrind would change or refuse, and prints the result.
 */
#include <fenv.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <xmmintrin.h>

#ifndef STATIC_BYTES
#define STATIC_BYTES 1
#endif

#define PAGE 4096L
#define STACKS 20000

char field[STATIC_BYTES];

static char *reserve(long bytes)
{
	return mmap(NULL, bytes, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

/* As a runtime of user-level threads has them. */
static int guard_stacks(void)
{
	char *stacks = reserve(2 * PAGE * STACKS);
	int guarded = 0;

	while (guarded < STACKS && mprotect(stacks + 2 * PAGE * guarded, PAGE, PROT_NONE) == 0)
		guarded++;
	return guarded;
}

int main(int argc, char **argv)
{
	volatile double one = 1, three = 3, least = 0x1p-1022;
	volatile long double long_one = 1;

	if (strcmp(argv[1], "rounding mode") == 0)
		fesetround(FE_UPWARD);
	if (strcmp(argv[1], "denormals") == 0)
		_MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
	if (strcmp(argv[1], "long double") == 0)
		printf("%La\n", long_one / three);
	if (strcmp(argv[1], "many GiB") == 0)
		puts(reserve(120L << 30) == MAP_FAILED ? "refused" : "reserved");
	if (strcmp(argv[1], "mappings") == 0)
		printf("%d\n", guard_stacks());
	printf("%a %a\n", one / three, least / three);
	return field[STATIC_BYTES - 1];
}
