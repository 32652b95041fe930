/* SPDX-License-Identifier: BSD-3-Clause */
/* What GCC made of a parallel region before 4.9. Thread 0 works for 600 ms, thread 1 for 200. */
#include <omp.h>

#include "tests/programs/timers.h"

void GOMP_parallel_start(void (*body)(void *), void *data, unsigned int threads);
void GOMP_parallel_end(void);

static void body(void *data)
{
	work_ms(1, ((const int *)data)[omp_get_thread_num()]);
}

int main(void)
{
	int shares[] = { 600, 200 };

	GOMP_parallel_start(body, shares, 2);
	body(shares);
	GOMP_parallel_end();
	print_spans();
	return 0;
}
