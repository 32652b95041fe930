/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One object in the graphs of tests/lib/library_graphs.py, which copies it and fills in the label.
 * A macro says what it defines, and each definition prints who it is. With HOST it is the program.
 * With WEAK it calls through the GOT and through data, and otherwise through the PLT.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COMM_WORLD 0x44000000 /* MPICH's */

typedef void team_body(void *);

int MPI_Init(int *argc, char ***argv);
int MPI_Barrier(int comm);
int PMPI_Barrier(int comm);
int MPI_Finalize(void);
void GOMP_parallel(team_body *body, void *data, unsigned int threads, unsigned int flags);
void GOMP_barrier(void);
void node_calls(const char *call);

#ifdef WEAK
#pragma weak MPI_Init
#pragma weak MPI_Barrier
#pragma weak PMPI_Barrier
#pragma weak MPI_Finalize
#pragma weak GOMP_parallel
#pragma weak GOMP_barrier
#endif

/* The object's name, a NUL, and the call that its constructor makes. */
static volatile char label[32] = "PLACEHOLDER-OF-THE-LABEL";
#define NAME ((const char *)label)

/* Standard error learns of the calls that came through a wrapper. */
static inline void announce(const char *function, const void *caller)
{
	Dl_info info;

	dprintf(STDOUT_FILENO, "  reached %s in %s\n", function, NAME);
	if (dladdr(caller, &info) && strstr(info.dli_fname, "libdramtally"))
		dprintf(STDERR_FILENO, "wrapped %s\n", function);
}
#define ANNOUNCE() announce(__func__, __builtin_return_address(0))

#ifdef RUNTIME
void GOMP_parallel(team_body *body, void *data, unsigned int threads, unsigned int flags)
{
	ANNOUNCE();
	body(data);
}

void GOMP_barrier(void)
{
	ANNOUNCE();
}

int omp_get_thread_num(void)
{
	return 0;
}

int omp_get_num_threads(void)
{
	return 1;
}
#endif

#ifdef VERSIONED
__asm__(".symver old_barrier, GOMP_barrier@OLD");
void old_barrier(void)
{
	ANNOUNCE();
}
#endif

#ifdef WANTS_OLD
__asm__(".symver GOMP_barrier, GOMP_barrier@OLD");
#endif

#if defined(STUB) || defined(MPI)
static int has_started;

int MPI_Init(int *argc, char ***argv)
{
	ANNOUNCE();
	has_started = 1;
	return 0;
}

int MPI_Barrier(int comm)
{
	ANNOUNCE();
	return 0;
}

int MPI_Finalize(void)
{
	ANNOUNCE();
	has_started = 0;
	return 0;
}
#endif

#ifdef MPI
int PMPI_Init(int *argc, char ***argv) __attribute__((alias("MPI_Init")));
int PMPI_Barrier(int comm) __attribute__((alias("MPI_Barrier")));

/* Like a real MPI, it dies of a question before its start. */
#define ANSWERS(name, answer)           \
	int name(int comm, int *result) \
	{                               \
		if (!has_started)       \
			abort();        \
		*result = (answer);     \
		return 0;               \
	}
ANSWERS(PMPI_Comm_rank, 0)
ANSWERS(PMPI_Comm_size, 1)
#endif

#ifdef TOOL
static void *next(const char *name)
{
	void *function = dlsym(RTLD_NEXT, name);

	return function ?: dlsym(RTLD_DEFAULT, "PMPI_Init");
}

int MPI_Init(int *argc, char ***argv)
{
	static int calls; /* two tools may each be the other's next */
	int (*init)(int *, char ***) = next("MPI_Init");

	ANNOUNCE();
	return init && ++calls < 10 ? init(argc, argv) : 0;
}

int MPI_Barrier(int comm)
{
	ANNOUNCE();
	return dlsym(RTLD_DEFAULT, "PMPI_Barrier") ? PMPI_Barrier(comm) : 0;
}
#endif

/* A real runtime does not print, but it is the only one that is within a region. */
static void run_body(void *data)
{
	static const char *const runtimes[] = { "libgomp.so.1", "libgom2.so.1", "libomp.so.5" };

	dprintf(STDOUT_FILENO, "  the body runs with %s\n", (const char *)data);
	for (size_t i = 0; i < sizeof(runtimes) / sizeof(*runtimes); i++) {
		void *runtime = dlopen(runtimes[i], RTLD_LAZY | RTLD_NOLOAD);

		if (runtime && ((int (*)(void))dlsym(runtime, "omp_get_level"))() > 0)
			dprintf(STDOUT_FILENO, "  reached GOMP_parallel in %s\n", runtimes[i]);
		if (runtime)
			dlclose(runtime);
	}
}

/* X(letter, function, arguments) */
#define CALLS(X)                                              \
	X('i', MPI_Init, (NULL, NULL))                        \
	X('b', MPI_Barrier, (COMM_WORLD))                     \
	X('p', PMPI_Barrier, (COMM_WORLD))                    \
	X('f', MPI_Finalize, ())                              \
	X('t', GOMP_parallel, (run_body, (void *)NAME, 1, 0)) \
	X('w', GOMP_barrier, ())

#ifdef WEAK
#define CALL_BY_NAME(function, arguments)                                                     \
	static __typeof__(function) *volatile in_data = function;                             \
	__typeof__(function) *volatile in_got = function;                                     \
	dprintf(STDOUT_FILENO, "  %d %d %d\n", !!in_got, in_got == in_data, in_got == found); \
	if (in_got)                                                                           \
		function arguments;                                                           \
	if (in_data && call[0] != 'i' && call[0] != 'f')                                      \
	in_data arguments
#else
#define CALL_BY_NAME(function, arguments) \
	if (found)                        \
	function arguments
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): "arguments" brings its own */
#define CALL_IF_MEANT(letter, function, arguments)                        \
	if (call[0] == (letter)) {                                        \
		__typeof__(function) *found = dlsym(scope, #function);    \
                                                                          \
		dprintf(STDOUT_FILENO, "%s calls %s\n", NAME, #function); \
		if (call[1] == 'n') {                                     \
			CALL_BY_NAME(function, arguments);                \
		} else if (found) {                                       \
			found arguments;                                  \
		}                                                         \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

/* A function's letter, and the way: by its name, or by dlsym() as the next or through a handle. */
static void make_call(const char *call)
{
	void *handle = call[1] == 'h' ? dlopen(NAME, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	void *scope = call[1] == 'x' ? RTLD_NEXT : handle ?: RTLD_DEFAULT;

	CALLS(CALL_IF_MEANT)
	if (handle)
		dlclose(handle);
}

void node_calls(const char *call)
{
	make_call(call);
}

__attribute__((constructor)) static void loaded(void)
{
	dprintf(STDOUT_FILENO, "%s is loaded\n", NAME);
	make_call(NAME + strlen(NAME) + 1);
}

__attribute__((destructor)) static void unloaded(void)
{
	dprintf(STDOUT_FILENO, "%s is unloaded\n", NAME);
}

#ifdef HOST
/* Each step is "open LIBRARY MODE", "close LIBRARY -" or "call LIBRARY CALL". */
static void take_step(char **step)
{
	int opens = strcmp(step[0], "open") == 0;
	void *handle =
		dlopen(step[1], opens ? (int)strtol(step[2], NULL, 10) : RTLD_LAZY | RTLD_NOLOAD);

	dprintf(STDOUT_FILENO, "%s %s %s: %d\n", step[0], step[1], step[2], !!handle);
	if (strcmp(step[0], "call") == 0)
		(handle ? (void (*)(const char *))dlsym(handle, "node_calls") : make_call)(step[2]);
	if (handle && !opens)
		dlclose(handle);
	if (handle && strcmp(step[0], "close") == 0)
		dlclose(handle);
}

int main(int argc, char **argv)
{
	for (int i = 1; i + 2 < argc; i += 3)
		take_step(argv + i);
	return 0;
}
#endif
