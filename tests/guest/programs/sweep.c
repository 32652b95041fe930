/* SPDX-License-Identifier: BSD-3-Clause */
/* For a second and a half, a loop streams through three arrays of 16 MiB, and writes to one. */
#include "tests/guest/programs/standin.h"

#define LENGTH (2 << 20)

double a[LENGTH], b[LENGTH], c[LENGTH];

__attribute__((noinline)) static void sweep(void)
{
	for (int i = 0; i < LENGTH; i++)
		a[i] += b[i] * c[i];
}

int main(void)
{
	memset(a, 1, sizeof(a));
	memset(b, 0, sizeof(b));
	memset(c, 0, sizeof(c));
	for (double end = thread_seconds() + 1.5; thread_seconds() < end;)
		sweep();
	return 0;
}
