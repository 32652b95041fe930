/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * With -DBUSY=NAME, a library whose function NAME does as many additions as it is asked.
 * Without, "host ADDITIONS LIBRARY...", which loads, runs and unloads each in turn, and prints
 * the seconds that each ran.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "tests/programs/timers.h"

#ifdef BUSY

static __attribute__((noinline)) void BUSY(long additions)
{
	volatile double sum = 0;

	while (additions--)
		sum += 1;
}

void (*const entry)(long additions) = BUSY;

#else

int main(int argc, char **argv)
{
	for (int i = 2; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		void (**entry)(long) = library ? dlsym(library, "entry") : NULL;
		double began = now_seconds();

		if (!entry)
			return 1;
		(*entry)(atol(argv[1]));
		printf("%f\n", now_seconds() - began);
		dlclose(library);
	}
	return 0;
}

#endif
