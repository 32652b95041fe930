/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A plugin for loader_habits.c. It sums with OpenMP if it is built for that, and otherwise sends
 * with MPICH's handles. With WHILE_LOADING its constructor's team calls another such plugin.
 */
#include <stdio.h>

#ifdef _OPENMP
#ifndef SUMMER
#define SUMMER sum_here
#endif

/* If the team and its threads' numbers come from different runtimes, each thread adds all. */
static __attribute__((noinline)) long SUMMER(int threads)
{
	long total = 0;

#pragma omp parallel for reduction(+ : total) num_threads(threads)
	for (int i = 1; i <= 1000; i++)
		total += i;
	return total;
}
#endif

#ifdef WHILE_LOADING
long sum_alone(void);

__attribute__((constructor)) static void sum_in_a_team(void)
{
	long total = SUMMER(2);

#pragma omp parallel reduction(+ : total) num_threads(3)
	total += sum_alone();
	printf("%ld\n", total);
}
#elif defined(_OPENMP)
long sum(void)
{
	return SUMMER(2);
}

long sum_alone(void)
{
	return SUMMER(1);
}
#else
#define COMM_WORLD 0x44000000
#define DOUBLE 0x4c00080b
#define PROC_NULL (-1)

int MPI_Init(int *argc, char ***argv);
int MPI_Finalize(void);
int MPI_Send(const void *buffer, int count, int type, int to, int tag, int comm);

void *address_of_send = MPI_Send;

long start(void)
{
	return MPI_Init(NULL, NULL);
}

/* Returns how many it has sent since it was loaded. */
long send_three(void)
{
	static long sent;

	for (int i = 0; i < 3; i++)
		sent += MPI_Send(&sent, 1, DOUBLE, PROC_NULL, 0, COMM_WORLD) == 0;
	return sent;
}

long finish(void)
{
	return MPI_Finalize();
}
#endif
