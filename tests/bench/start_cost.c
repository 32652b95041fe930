/* SPDX-License-Identifier: BSD-3-Clause */
/* start_cost LIBRARY PROGRAM: prints the median milliseconds that preloading adds to a run. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "preload/common/base/clock.h"

#define PAIRS 1001

static double run_ms(char *program, char *variable)
{
	char *arguments[] = { program, NULL }, *environment[] = { variable, NULL };
	uint64_t began = clock_now();
	int status = 1;
	pid_t child;

	if (posix_spawn(&child, program, NULL, NULL, arguments, environment) != 0 ||
	    waitpid(child, &status, 0) < 0 || status != 0)
		exit(EXIT_FAILURE);
	return (double)(clock_now() - began) / NS_PER_MS;
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
	static double added[PAIRS];
	char preload[4096];

	snprintf(preload, sizeof(preload), "LD_PRELOAD=%s", argv[1]);
	for (int i = 0; i < PAIRS; i++) {
		added[i] = run_ms(argv[2], preload);
		added[i] -= run_ms(argv[2], NULL);
	}
	qsort(added, PAIRS, sizeof(added[0]), compare);
	printf("%f\n", added[PAIRS / 2]);
	return 0;
}
