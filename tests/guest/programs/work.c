/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An OpenMP program, or with -DWITH_MPI a hybrid one, whose threads all take the steps on its
 * command line. It prints the CPU time that they used, which the stand-in PMUs turn into known
 * counts.
 */
#include <fcntl.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "tests/guest/programs/standin.h"

static int rank;
static double main_thread_began;

/* The calling thread's CPU time within the window. The workers are born in it. */
static double worked_seconds(void)
{
	return thread_seconds() - (omp_get_thread_num() == 0 ? main_thread_began : 0);
}

static void meet(void)
{
#pragma omp barrier
#ifdef WITH_MPI
#pragma omp master
	MPI_Barrier(MPI_COMM_WORLD);
#pragma omp barrier
#endif
}

static void spin_for(const char *seconds)
{
	spin(strtod(seconds, NULL));
}

static void sleep_for(const char *seconds)
{
	usleep((useconds_t)(strtod(seconds, NULL) * 1e6));
}

static void print_lap(const char *name)
{
	dprintf(STDOUT_FILENO, "%s %f\n", name, worked_seconds());
}

/* A list such as 0,2: the threads take its CPUs in turn. */
static void move_to(const char *cpus)
{
	size_t count = (strlen(cpus) + 1) / 2;
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpus[2 * (omp_get_thread_num() % count)] - '0', &set);
	require(sched_setaffinity(0, sizeof(set), &set) == 0, "sched_setaffinity");
}

/* Reads 6000 cache lines in each millisecond of CPU time: Skylake's core and channels both see
 * them. */
static void stream(const char *milliseconds)
{
	for (long left = strtol(milliseconds, NULL, 10); left > 0; left -= 50) {
		spin(0.05);
		feed("data_fill 300000");
		feed("read 50000");
	}
}

static void feed_once(const char *line)
{
	meet();
	if (rank == 0 && omp_get_thread_num() == 0)
		feed(line);
	meet();
}

/* Makes a file once every thread has come this far, and leaves our process id in it. */
static void announce(const char *path)
{
	meet();
	if (rank == 0 && omp_get_thread_num() == 0) {
		FILE *file = fopen(path, "w");

		require(file && fprintf(file, "%d\n", getpid()) > 0 && fclose(file) == 0, path);
	}
}

static void await(const char *path)
{
	while (access(path, F_OK) < 0)
		usleep(50000);
}

/* Closes every descriptor but the standard ones, and opens this file on the first 200 numbers. */
static void reuse_descriptors(const char *path)
{
#pragma omp single
	{
		closefrom(STDERR_FILENO + 1);
		for (int fd = STDERR_FILENO + 1; fd < 200; fd++)
			require(open(path, O_RDWR | O_CREAT, 0644) == fd, "the lowest descriptor");
	}
}

static const struct step {
	const char *name;
	void (*take)(const char *argument);
} steps[] = {
	{ "spin", spin_for },	    { "sleep", sleep_for },
	{ "move", move_to },	    { "feed", feed },
	{ "lap", print_lap },	    { "stream", stream },
	{ "feed-once", feed_once }, { "announce", announce },
	{ "await", await },	    { "reuse-descriptors", reuse_descriptors },
};

static void take_step(const char *name, const char *argument)
{
	for (size_t i = 0; i < sizeof(steps) / sizeof(steps[0]); i++) {
		if (strcmp(steps[i].name, name) == 0) {
			steps[i].take(argument);
			return;
		}
	}
	require(false, name);
}

/* Measuring starts with MPI_Init, or else with the first team. */
static void open_window(int *argc, char ***argv)
{
#ifdef WITH_MPI
	int provided;

	MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#else
#pragma omp parallel num_threads(1)
	sched_yield();
#endif
}

int main(int argc, char **argv)
{
	double workers = 0, seconds;
	char line[64];

	/* The emulator is slow the first time that it runs any code, which the last line must not
	 * be. */
	snprintf(line, sizeof(line), "%f", thread_seconds());
	open_window(&argc, &argv);
	main_thread_began = thread_seconds();
#pragma omp parallel reduction(+ : workers)
	{
#pragma omp barrier
		for (int i = 1; i + 1 < argc; i += 2)
			take_step(argv[i], argv[i + 1]);
#pragma omp barrier
		workers = omp_get_thread_num() == 0 ? 0 : worked_seconds();
	}
	seconds = workers + worked_seconds();
#ifdef WITH_MPI
	MPI_Finalize();
#endif
	snprintf(line, sizeof(line), "cpu_seconds %f\n", seconds);
	return write(STDOUT_FILENO, line, strlen(line)) < 0;
}
