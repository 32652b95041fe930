/* SPDX-License-Identifier: BSD-3-Clause */
/* Programs that leave a library little room: they go past libc, or look closely at their state. */
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/habit.h"

#ifndef THREAD_LOCAL_BYTES
#define THREAD_LOCAL_BYTES 8
#endif

static __thread volatile char thread_data[THREAD_LOCAL_BYTES] = { 1 };

static long kibibytes_of(const char *field)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];
	long value = -1;

	while (status && fgets(line, sizeof(line), status))
		if (strncmp(line, field, strlen(field)) == 0)
			value = strtol(line + strlen(field), NULL, 10);
	if (status)
		fclose(status);
	return value;
}

static int tells_its_size(char **argv)
{
	usleep(300000);
	printf("%ld %ld\n", kibibytes_of("VmSize:"), kibibytes_of("VmRSS:"));
	return thread_data[0] - 1;
}

static int exits_by_system_call(char **argv)
{
	work_for(0.1);
	return (int)syscall(SYS_exit, 7);
}

static volatile sig_atomic_t forks_in_handler;

static void fork_and_reap(void)
{
	pid_t child = fork();

	if (child == 0)
		_exit(0);
	waitpid(child, NULL, 0);
}

static void fork_in_handler(int number)
{
	fork_and_reap();
	forks_in_handler++;
}

/* The signal comes after another delay each time, and so at every stage of the other fork. */
static int forks_in_a_handler(char **argv)
{
	signal(SIGALRM, fork_in_handler);
	for (int delay_us = 1; delay_us <= 400; delay_us++) {
		ualarm(delay_us, 0);
		while (forks_in_handler < delay_us)
			fork_and_reap();
	}
	printf("%d\n", forks_in_handler);
	return 0;
}

static int stops(char **argv)
{
	return raise(SIGSTOP);
}

static void *do_nothing(void *unused)
{
	return NULL;
}

/* It computes with integers alone, so any flag or trap is somebody else's. */
static int guards_float_state(int traps)
{
	pthread_t thread;

	fesetround(FE_UPWARD);
	feclearexcept(FE_ALL_EXCEPT);
	feenableexcept(traps);
	for (int i = 0; i < 2000; i++)
		start_team();
	pthread_create(&thread, NULL, do_nothing, NULL);
	pthread_join(thread, NULL);
	fork_and_reap();
	usleep(100000);
	printf("%d %d\n", fetestexcept(FE_ALL_EXCEPT), fegetround() == FE_UPWARD);
	return 0;
}

static int exit_at_once(void *unused)
{
	_exit(9);
}

/* As a browser's sandbox does, it gives the child a thread pointer with nothing around it. */
static int clones_bare(void)
{
	const size_t size = (size_t)1 << 20;
	static char stack[1 << 16] __attribute__((aligned(16)));
	char *void_space = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int flags = CLONE_VM | CLONE_VFORK | CLONE_SETTLS | SIGCHLD, status = -1;

	if (clone(exit_at_once, stack + sizeof(stack), flags, NULL, NULL, void_space + size / 2) >
	    0)
		wait(&status);
	printf("%d\n", WIFEXITED(status) ? WEXITSTATUS(status) : -1);
	return 0;
}

static int clones_bare_when_recorded(char **argv)
{
	return clones_bare();
}

static int works(char **argv)
{
	work_for(0.02);
	return 0;
}

int main(int argc, char **argv)
{
	static const struct habit habits[] = {
		{ "tells-its-size", tells_its_size },
		{ "exits-by-system-call", exits_by_system_call },
		{ "forks-in-a-handler", forks_in_a_handler },
		{ "stops", stops },
		{ "clones-bare-when-recorded", clones_bare_when_recorded },
		{ "clears-its-environment", works },
		{ "works", works },
	};
	const char *name = argc > 1 ? argv[1] : "";

	/* These do something before their first team. */
	if (strcmp(name, "clones-bare") == 0)
		return clones_bare();
	if (strcmp(name, "forks-in-a-handler-unrecorded") == 0)
		return forks_in_a_handler(argv);
	if (strcmp(name, "traps") == 0 || strcmp(name, "watches-flags") == 0)
		return guards_float_state(name[0] == 't' ? FE_ALL_EXCEPT : 0);
	if (strcmp(name, "clears-its-environment") == 0)
		clearenv();
	return run_habit(habits, sizeof(habits) / sizeof(*habits), argv);
}
