/* SPDX-License-Identifier: BSD-3-Clause */
/* crowd THREADS: while that many threads are alive at once, prints how many files it can open. */
#include <errno.h>
#include <pthread.h>

#include "tests/guest/programs/standin.h"

#define THREADS_MAX 1024

static pthread_barrier_t barrier;

static void *take_part(void *unused)
{
	spin(0.002);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	return NULL;
}

static int count_free_descriptors(void)
{
	int first = open("/dev/null", O_RDONLY), count = first >= 0;

	while (dup(first) >= 0)
		count++;
	require(errno == EMFILE, "dup");
	closefrom(first);
	return count;
}

int main(int argc, char **argv)
{
	static pthread_t threads[THREADS_MAX];
	long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;

	require(count > 0 && count <= THREADS_MAX, "crowd");
	pthread_barrier_init(&barrier, NULL, count + 1);
	for (long i = 0; i < count; i++)
		require(pthread_create(&threads[i], NULL, take_part, NULL) == 0, "pthread_create");
	pthread_barrier_wait(&barrier);
	printf("%d descriptors\n", count_free_descriptors());
	pthread_barrier_wait(&barrier);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
