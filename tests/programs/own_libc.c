/* SPDX-License-Identifier: BSD-3-Clause */
/* A program that replaces parts of the C library, and so sees how a profiler uses them. */

#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/habit.h"

void *__libc_calloc(size_t count, size_t size);
void __libc_free(void *memory);

static pthread_mutex_t heap = PTHREAD_MUTEX_INITIALIZER;
static atomic_int reads_on_other_threads;

static void lock_heap(void)
{
	pthread_mutex_lock(&heap);
}

static void unlock_heap(void)
{
	pthread_mutex_unlock(&heap);
}

/* These two are what pthread_create() uses. */
void *calloc(size_t count, size_t size)
{
	void *memory;

	lock_heap();
	memory = __libc_calloc(count, size);
	unlock_heap();
	return memory;
}

void free(void *memory)
{
	lock_heap();
	__libc_free(memory);
	unlock_heap();
}

char *getenv(const char *name)
{
	size_t length = strlen(name);

	reads_on_other_threads += syscall(SYS_gettid) != getpid();
	for (char **entry = environ; *entry; entry++)
		if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
			return *entry + length + 1;
	return NULL;
}

/* As jemalloc and tcmalloc do, it holds the heap's lock across fork(). */
static int forks(char **argv)
{
	int status = -1;

	pthread_atfork(lock_heap, unlock_heap, unlock_heap);
	if (fork() == 0)
		_exit(4);
	wait(&status);
	printf("%d\n", WEXITSTATUS(status));
	return 0;
}

static int counts_getenv(char **argv)
{
	printf("%d\n", reads_on_other_threads);
	return 0;
}

int main(int argc, char **argv)
{
	static const struct habit habits[] = {
		{ "forks", forks },
		{ "counts-getenv", counts_getenv },
	};

	return run_habit(habits, sizeof(habits) / sizeof(*habits), argv);
}
