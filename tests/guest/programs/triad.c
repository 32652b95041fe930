/* SPDX-License-Identifier: BSD-3-Clause */
/* Two million FLOPs, whatever the number of threads. */

#include <time.h>

#define LENGTH 1000000

double a[LENGTH], b[LENGTH], c[LENGTH];

int main(void)
{
	time_t end = time(NULL) + 3;

#pragma omp parallel for
	for (int i = 0; i < LENGTH; i++)
		a[i] = b[i] + 3.0 * c[i];

		/* An emulated CPU that waits for its turn is busy. Unless we are on it, that looks
		 * like another job. */
#pragma omp parallel
	while (time(NULL) < end)
		__asm__ volatile("pause");
	return 0;
}
