/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What programs do with the dynamic loader. It is linked to no MPI and no OpenMP runtime. The
 * plugins are builds of plugin.c, and their paths are its further arguments.
 */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/scene.h"

#define COMM_WORLD 0x44000000 /* MPICH's */

void GOMP_parallel(void (*body)(void *), void *data, unsigned int threads, unsigned int flags);
int MPI_Init(int *argc, char ***argv);
#pragma weak GOMP_parallel
#pragma weak MPI_Init

static char **paths;

static void *must_open(const char *path, int mode)
{
	void *handle = dlopen(path, mode);

	if (!handle)
		exit(printf("%s\n", dlerror()));
	return handle;
}

static void call(void *plugin, const char *function)
{
	printf("%s: %ld\n", function, ((long (*)(void))dlsym(plugin, function))());
}

static void asks_for_runtimes(void)
{
	printf("%d %d %d %d %d\n", !!GOMP_parallel, !!MPI_Init, !!dlsym(RTLD_DEFAULT, "PMPI_Send"),
	       !!dlsym(RTLD_DEFAULT, "GOMP_barrier"), !!dlsym(RTLD_DEFAULT, "ompt_start_tool"));
}

/* The first is opened before the second is bound, and made global in between. */
static void sums_in_two_runtimes(void)
{
	void *first = must_open(paths[0], RTLD_LAZY), *second = must_open(paths[1], RTLD_NOW);

	call(first, "sum");
	must_open(paths[0], RTLD_LAZY | RTLD_GLOBAL);
	call(second, "sum");
	call(first, "sum");
}

/* Each is likely to land where the last has been. Their runtimes stay, as their threads do. */
static void sums_in_turn(void)
{
	must_open("libgomp.so.1", RTLD_LAZY);
	must_open("libgom2.so.1", RTLD_LAZY);
	for (char **path = paths; *path; path++) {
		void *plugin = must_open(*path, RTLD_LAZY);

		call(plugin, "sum");
		dlclose(plugin);
	}
}

static void uses_stub_and_real_mpi(void)
{
	void *serial = must_open(paths[0], RTLD_LAZY), *parallel = must_open(paths[1], RTLD_LAZY);

	call(serial, "start");
	call(parallel, "start");
	call(serial, "send_three");
	call(parallel, "send_three");
	call(serial, "finish");
	call(parallel, "finish");
}

static void use_mpi_in(void *plugin)
{
	call(plugin, "start");
	call(plugin, "send_three");
	call(plugin, "finish");
}

static void binds_deeply(void)
{
	use_mpi_in(must_open(paths[0], RTLD_LAZY | RTLD_DEEPBIND));
}

static void opens_a_namespace(void)
{
	call(must_open(paths[0], RTLD_LAZY), "sum");
	use_mpi_in(dlmopen(LM_ID_NEWLM, paths[1], RTLD_NOW));
}

static void calls_mpi_by_handle(void)
{
	void *mpi = must_open("libmpich.so.12", RTLD_LAZY);
	int (*barrier)(int) = dlsym(mpi, "MPI_Barrier");

	((int (*)(int *, char ***))dlsym(mpi, "MPI_Init"))(NULL, NULL);
	for (int i = 0; i < 5; i++)
		barrier(COMM_WORLD);
	((int (*)(void))dlsym(mpi, "MPI_Finalize"))();
}

static void reloads_a_plugin(void)
{
	for (int round = 0; round < 3; round++) {
		void *plugin = must_open(paths[0], RTLD_NOW);

		must_open("libmpich.so.12", RTLD_LAZY);
		if (round == 0)
			call(plugin, "start");
		call(plugin, "send_three");
		if (round == 2)
			call(plugin, "finish");
		dlclose(plugin);
		printf("loaded: %d\n", !!dlopen(paths[0], RTLD_LAZY | RTLD_NOLOAD));
	}
}

/* As a library does that wants to know where its MPI is installed. */
static void asks_where_mpi_is(void)
{
	void *plugin = must_open(paths[0], RTLD_NOW), *send = dlsym(plugin, "MPI_Send");
	Dl_info info;

	call(plugin, "start");
	if (dladdr(send, &info))
		printf("%s %s\n", info.dli_fname, info.dli_sname);
	printf("%d %d\n", send == dlsym(plugin, "PMPI_Send"),
	       send == *(void **)dlsym(plugin, "address_of_send"));
	call(plugin, "finish");
}

static void opens_plugins(void)
{
	for (char **path = paths; *path; path++)
		must_open(*path, RTLD_LAZY);
}

static atomic_int stage;

static int hold_lock(struct dl_phdr_info *info, size_t size, void *unused)
{
	stage = 1;
	while (stage != 2)
		usleep(1000);
	return 1;
}

static void *walk_objects(void *unused)
{
	dl_iterate_phdr(hold_lock, NULL);
	return NULL;
}

/* The child has the lock, but not the thread that would give it back. */
static void forks_under_the_lock(void)
{
	void *plugin = must_open(paths[0], RTLD_NOW);
	long (*sum_alone)(void) = dlsym(plugin, "sum_alone");
	pthread_t walker;
	int status = -1;

	sum_alone();
	pthread_create(&walker, NULL, walk_objects, NULL);
	while (stage != 1)
		usleep(1000);
	if (fork() == 0)
		_exit(sum_alone() == 500500 ? 5 : 6);
	wait(&status);
	stage = 2;
	pthread_join(walker, NULL);
	printf("%d\n", WEXITSTATUS(status));
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{ "asks-for-runtimes", asks_for_runtimes },
		{ "sums-in-two-runtimes", sums_in_two_runtimes },
		{ "sums-in-turn", sums_in_turn },
		{ "uses-stub-and-real-mpi", uses_stub_and_real_mpi },
		{ "binds-deeply", binds_deeply },
		{ "opens-a-namespace", opens_a_namespace },
		{ "calls-mpi-by-handle", calls_mpi_by_handle },
		{ "reloads-a-plugin", reloads_a_plugin },
		{ "asks-where-mpi-is", asks_where_mpi_is },
		{ "opens-plugins", opens_plugins },
		{ "forks-under-the-lock", forks_under_the_lock },
	};

	paths = argv + 2;
	play_scene(scenes, sizeof(scenes) / sizeof(*scenes), argv[1]);
	return 0;
}
