/* SPDX-License-Identifier: BSD-3-Clause */
/* Feeds known amounts just before, inside and just after marked regions that do nothing else. */
#include "preload/lib/regions/dramtally.h"
#include "tests/guest/programs/standin.h"

#define ROUNDS 20

static void feed_outside(int fd)
{
	feed_to(fd, "scalar_double 999999");
	feed_to(fd, "read 888888");
	feed_to(fd, "write 777777");
	feed_to(fd, "branches 666666");
}

int main(void)
{
	int fd = open(FEED_PATH, O_WRONLY);
	double shortest = 1e9;

	for (int round = 0; round < ROUNDS; round++) {
		double began, seconds;

		feed_outside(fd);
		dramtally_begin("outer");
		feed_to(fd, "scalar_single 5");
		dramtally_begin("kernel");
		began = seconds_of(CLOCK_MONOTONIC);
		feed_to(fd, "256_double 31251");
		feed_to(fd, "read 1013");
		feed_to(fd, "write 509");
		feed_to(fd, "branches 41");
		seconds = seconds_of(CLOCK_MONOTONIC) - began;
		dramtally_end("kernel");
		dramtally_end("outer");
		feed_outside(fd);
		shortest = seconds < shortest ? seconds : shortest;
	}
	printf("%.0f\n", shortest * 1e6);
	return 0;
}
