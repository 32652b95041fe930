/* SPDX-License-Identifier: BSD-3-Clause */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <threads.h>
#include <unistd.h>

#include "tests/programs/habit.h"

#ifndef THREAD_LOCAL_BYTES
#define THREAD_LOCAL_BYTES 8
#endif

static __thread volatile char thread_local_data[THREAD_LOCAL_BYTES];
static pthread_barrier_t gate;

static pthread_t start(void *(*routine)(void *), size_t stack_bytes)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	if (stack_bytes)
		pthread_attr_setstacksize(&attributes, stack_bytes);
	if (pthread_create(&thread, &attributes, routine, &gate) != 0) {
		puts("no thread");
		exit(1);
	}
	pthread_attr_destroy(&attributes);
	return thread;
}

static void *nothing(void *argument)
{
	return argument;
}

static void *works(void *argument)
{
	thread_local_data[THREAD_LOCAL_BYTES - 1] = 1;
	work_for(0.1);
	return argument;
}

static int joins(char **argv)
{
	void *result;

	pthread_join(start(works, 0), &result);
	printf("%d\n", result == &gate);
	return 0;
}

/* Its thread works for a number of steps, as another tool may count or fake the clock's reads. */
static void *counts(void *argument)
{
	for (volatile long step = 0; step < 200000000; step++)
		continue;
	return argument;
}

static int tells_the_year(char **argv)
{
	time_t now = time(NULL);

	pthread_join(start(counts, 0), NULL);
	printf("year %d\n", 1900 + gmtime(&now)->tm_year);
	return 0;
}

static void *tells_its_place(void *argument)
{
	cpu_set_t cpus;

	sched_getaffinity(0, sizeof(cpus), &cpus);
	printf("CPUs: %d, with %d\n", CPU_COUNT(&cpus), sched_getcpu());
	return argument;
}

/* A pinning tool may move the thread only after it has started. */
static void *tells_its_place_later(void *argument)
{
	pthread_barrier_wait(argument);
	return works(tells_its_place(argument));
}

static int tells_its_places(char **argv)
{
	pthread_t thread;

	pthread_barrier_init(&gate, NULL, 2);
	thread = start(tells_its_place_later, 0);
	tells_its_place(NULL);
	pthread_barrier_wait(&gate);
	return pthread_join(thread, NULL);
}

static int works_in_c11(void *argument)
{
	works(argument);
	return -7;
}

static int joins_in_c11(char **argv)
{
	thrd_t thread;
	int result = 0;

	if (thrd_create(&thread, works_in_c11, NULL) == thrd_success)
		thrd_join(thread, &result);
	printf("%d\n", result);
	return 0;
}

static void *exits(void *argument)
{
	works(argument);
	printf("buffered");
	exit(9);
}

static int exits_from_a_thread(char **argv)
{
	return pthread_join(start(exits, 0), NULL);
}

static void *outlives_main(void *argument)
{
	works(argument);
	printf("buffered");
	return NULL;
}

static int ends_main_early(char **argv)
{
	start(outlives_main, 0);
	pthread_exit(NULL);
}

static void *sleeps(void *argument)
{
	for (;;)
		pause();
	return argument;
}

static int cancels(char **argv)
{
	int cancelled = 0;

	for (int i = 0; i < 200; i++) {
		pthread_t thread = start(sleeps, 0);
		void *result;

		pthread_cancel(thread);
		pthread_join(thread, &result);
		cancelled += result == PTHREAD_CANCELED;
	}
	printf("%d\n", cancelled);
	return 0;
}

static void *fills_its_stack(void *argument)
{
	volatile char buffer[8192];

	for (size_t i = 0; i < sizeof(buffer); i++)
		buffer[i] = 1;
	return argument;
}

static int has_tiny_stacks(char **argv)
{
	for (int i = 0; i < 10; i++)
		printf("%d\n", pthread_join(start(fills_its_stack, PTHREAD_STACK_MIN), NULL));
	return 0;
}

static void *starts_a_team(void *argument)
{
	start_team();
	return argument;
}

static long resident_kib(void)
{
	FILE *file = fopen("/proc/self/statm", "r");
	long size = 0, resident = 0;

	if (!file || fscanf(file, "%ld %ld", &size, &resident) != 2)
		exit(1);
	fclose(file);
	return resident * (sysconf(_SC_PAGESIZE) / 1024);
}

static void *waits_at_gate(void *argument)
{
	pthread_barrier_wait(argument);
	pthread_barrier_wait(argument);
	return NULL;
}

/* Ended threads may queue up for the sampler. After more than that at once, their room is made. */
static int make_a_crowd(void)
{
	pthread_t crowd[400];
	const int count = sizeof(crowd) / sizeof(crowd[0]);
	pthread_barrier_t gate;

	pthread_barrier_init(&gate, NULL, count);
	for (int i = 0; i < count; i++)
		if (pthread_create(&crowd[i], NULL, waits_at_gate, &gate))
			exit(1);
	for (int i = 0; i < count; i++)
		pthread_join(crowd[i], NULL);
	return count;
}

static int makes_many(char **argv)
{
	long early = 0;

	for (int i = make_a_crowd(); i < 100000; i++) {
		if (i == 2000)
			early = resident_kib();
		pthread_join(start(nothing, 65536), NULL);
	}
	/* Twelve bytes for each thread would show. */
	puts(resident_kib() - early < 1024 ? "flat" : "growing");
	return 0;
}

static int runs_512(char **argv)
{
	pthread_t threads[512];
	int opened = 0;

	pthread_barrier_init(&gate, NULL, 513);
	for (int i = 0; i < 512; i++)
		threads[i] = start(waits_at_gate, 65536);
	pthread_barrier_wait(&gate);
	while (open("/dev/null", O_RDONLY) >= 0)
		opened++;
	pthread_barrier_wait(&gate);
	for (int i = 0; i < 512; i++)
		pthread_join(threads[i], NULL);
	printf("%d\n", opened);
	return 0;
}

static void *works_after_gate(void *argument)
{
	pthread_barrier_wait(argument);
	works(argument);
	pthread_barrier_wait(argument);
	return sleeps(argument);
}

static int had_a_thread_before(char **argv)
{
	pthread_barrier_wait(&gate);
	pthread_barrier_wait(&gate);
	return 0;
}

int main(int argc, char **argv)
{
	static const struct habit habits[] = {
		{ "joins", joins },
		{ "tells-the-year", tells_the_year },
		{ "tells-its-places", tells_its_places },
		{ "joins-in-c11", joins_in_c11 },
		{ "exits-from-a-thread", exits_from_a_thread },
		{ "ends-main-early", ends_main_early },
		{ "cancels", cancels },
		{ "has-tiny-stacks", has_tiny_stacks },
		{ "makes-many", makes_many },
		{ "runs-512", runs_512 },
		{ "had-a-thread-before", had_a_thread_before },
	};

	if (argc > 1 && strcmp(argv[1], "had-a-thread-before") == 0) {
		pthread_barrier_init(&gate, NULL, 2);
		start(works_after_gate, 0);
	}
	if (argc > 1 && strcmp(argv[1], "begins-on-a-tiny-stack") == 0)
		return pthread_join(start(starts_a_team, PTHREAD_STACK_MIN), NULL);
	return run_habit(habits, sizeof(habits) / sizeof(*habits), argv);
}
