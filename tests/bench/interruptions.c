/* SPDX-License-Identifier: BSD-3-Clause */
/* Spins on the clock for a second, and prints the percentage that short interruptions took. */
#include <stdio.h>

#include "preload/common/base/clock.h"

/* Longer than a reading of the clock, and shorter than another program's turn on the CPU. */
#define SHORTEST_NS 500
#define LONGEST_NS 500000

int main(void)
{
	uint64_t last = clock_now(), spun = 0, lost = 0;

	while (spun < NS_PER_SECOND) {
		uint64_t gap = clock_now() - last;

		last += gap;
		if (gap < SHORTEST_NS)
			spun += gap;
		else if (gap < LONGEST_NS)
			lost += gap;
	}
	printf("%f\n", 100.0 * lost / spun);
	return 0;
}
