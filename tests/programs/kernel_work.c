/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs every peak kernel that this processor can, and prints the FLOPs that they claim. */
#include <stdio.h>

#include "post/calibrate/kernels.h"

int main(void)
{
	unsigned long long flops = 0;

	for (const struct kernel_set *const *set = kernel_sets; *set; set++)
		for (int i = 0; i < PEAK_COUNT && (*set)->runs_here(); i++)
			flops += (*set)->peaks[i](20000);
	printf("%llu\n", flops);
	return 0;
}
