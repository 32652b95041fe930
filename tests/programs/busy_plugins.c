/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * With -DBUSY=NAME, a library whose function NAME does as many additions as it is asked.
 * Without, "host ADDITIONS LIBRARY...", which loads, runs and unloads each in turn.
 */
#include <dlfcn.h>
#include <stdlib.h>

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

		if (!entry)
			return 1;
		(*entry)(atol(argv[1]));
		dlclose(library);
	}
	return 0;
}

#endif
