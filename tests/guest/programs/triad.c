/* SPDX-License-Identifier: BSD-3-Clause */
/* Two million FLOPs, whatever the number of threads. */

#include <unistd.h>

#define LENGTH 1000000

double a[LENGTH], b[LENGTH], c[LENGTH];

int main(void)
{
#pragma omp parallel for
	for (int i = 0; i < LENGTH; i++)
		a[i] = b[i] + 3.0 * c[i];
	/* Long enough for the kernel's own work to stay under a twentieth of a CPU. */
	return (int)sleep(2);
}
