/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A library's constructor runs before a preloaded library's, and its destructor after. This one
 * has a thread that it stops and restarts around fork(), and ends MPI when it is unloaded.
 * With -DPROGRAM it is the program that uses it.
 */

#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/habit.h"

void library_start(void);
void library_stop(void);

#ifdef PROGRAM

int main(int argc, char **argv)
{
	int status = -1;

	library_start();
	if (fork() == 0) {
		start_team();
		library_stop();
		work_for(0.1);
		_exit(4);
	}
	wait(&status);
	printf("%d\n", WEXITSTATUS(status));
	return 0;
}

#else

static pthread_t helper;
static sem_t started, stop;
static int is_in_use;

static void *help(void *unused)
{
	sem_post(&started);
	sem_wait(&stop);
	return NULL;
}

static void start_helper(void)
{
	if (is_in_use && pthread_create(&helper, NULL, help, NULL) == 0)
		sem_wait(&started);
}

void library_stop(void)
{
	if (is_in_use && sem_post(&stop) == 0)
		pthread_join(helper, NULL);
}

void library_start(void)
{
	MPI_Init(NULL, NULL);
	is_in_use = 1;
	start_helper();
}

__attribute__((constructor)) static void loaded(void)
{
	sem_init(&started, 0, 0);
	sem_init(&stop, 0, 0);
	pthread_atfork(library_stop, start_helper, start_helper);
}

__attribute__((destructor)) static void unloaded(void)
{
	MPI_Finalize();
}

#endif
