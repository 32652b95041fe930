/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <time.h>

/* Stands for work whose length does not depend on how busy the machine is. */
static inline void pause_ms(long ms)
{
	struct timespec left = { ms / 1000, ms % 1000 * 1000000 };

	while (nanosleep(&left, &left) != 0)
		;
}
