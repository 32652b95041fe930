/* SPDX-License-Identifier: BSD-3-Clause */
/* Small MPI programs, one for each first argument. */
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>

#include "tests/programs/scene.h"
#include "tests/programs/timers.h"

static int rank;
static char *program;

/* The ranks work for 400 and 1,200 ms. */
static void imbalance(void)
{
	work_ms(NO_TEAM, rank == 0 ? 400 : 1200);
	MPI_Barrier(MPI_COMM_WORLD);
}

/* They work for 600 ms each, but one after the other. */
static void one_by_one(void)
{
	for (int turn = 0; turn < 2; turn++) {
		if (turn == rank)
			work_ms(NO_TEAM, 600);
		MPI_Barrier(MPI_COMM_WORLD);
	}
}

static void *send_to_self(void *tag)
{
	int out[3] = { 0 }, in[3];

	for (int i = 0; i < 5000; i++)
		MPI_Sendrecv(out, 3, MPI_INT, 0, *(int *)tag, in, 3, MPI_INT, 0, *(int *)tag,
			     MPI_COMM_SELF, MPI_STATUS_IGNORE);
	return NULL;
}

/* Two rounds of four threads, so that the second can take over the records of the first. */
static void threads(void)
{
	int tags[] = { 0, 1, 2, 3 };
	pthread_t ids[4];

	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < 4; i++)
			pthread_create(&ids[i], NULL, send_to_self, &tags[i]);
		for (int i = 0; i < 4; i++)
			pthread_join(ids[i], NULL);
	}
}

static void spawn(void)
{
	char *arguments[] = { (char[]){ "spawn" }, NULL };
	MPI_Comm other;
	int number = 7;

	MPI_Comm_get_parent(&other);
	if (other == MPI_COMM_NULL) {
		MPI_Comm_spawn(program, arguments, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
			       MPI_ERRCODES_IGNORE);
		MPI_Send(&number, 1, MPI_INT, 0, 0, other);
	} else {
		MPI_Recv(&number, 1, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
	}
	MPI_Comm_disconnect(&other);
}

static jmp_buf recovery;

static void recover(MPI_Comm *comm, int *error, ...)
{
	longjmp(recovery, 1);
}

static void jump(void)
{
	MPI_Errhandler handler;

	MPI_Comm_create_errhandler(recover, &handler);
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
	if (setjmp(recovery) == 0)
		MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
	MPI_Barrier(MPI_COMM_WORLD);
	work_ms(NO_TEAM, 1000);
	MPI_Barrier(MPI_COMM_WORLD);
}

static MPI_Datatype strided;

/* The send has begun once its message can be probed, and cannot end before it is received. */
static void *free_type_then_receive(void *unused)
{
	MPI_Datatype others[8];
	int in[8];

	MPI_Probe(0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
	MPI_Type_free(&strided);
	for (int i = 0; i < 8; i++) {
		MPI_Type_contiguous(1000, MPI_DOUBLE, &others[i]);
		MPI_Type_commit(&others[i]);
	}
	MPI_Recv(in, 8, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
	return NULL;
}

static void freed_type(void)
{
	int out[24] = { 0 };
	pthread_t other;

	MPI_Type_vector(8, 1, 3, MPI_INT, &strided);
	MPI_Type_commit(&strided);
	pthread_create(&other, NULL, free_type_then_receive, NULL);
	MPI_Ssend(out, 1, strided, 0, 0, MPI_COMM_SELF);
	pthread_join(other, NULL);
}

/* No partition is ever ready, so the buffer is not touched, and MPI cannot be ended. */
static void huge_partitions(void)
{
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
	MPI_Request request;

	MPI_Psend_init(&rank, 2, 5000000000, MPI_BYTE, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL,
		       &request);
	MPI_Start(&request);
	exit(0);
#endif
}

static void hang(void)
{
	MPI_Recv(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void barrier(void)
{
	MPI_Barrier(MPI_COMM_WORLD);
}

#ifdef SESSIONS
/* Two sessions, and no MPI_Init. */
static int sessions(void)
{
	MPI_Session open[2];

	for (int i = 0; i < 2; i++) {
		double value = 1;
		MPI_Group group;
		MPI_Comm comm;

		MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &open[i]);
		MPI_Group_from_session_pset(open[i], "mpi://WORLD", &group);
		MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL,
					   &comm);
		MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, comm);
		MPI_Comm_free(&comm);
		MPI_Group_free(&group);
	}
	return MPI_Session_finalize(&open[0]) || MPI_Session_finalize(&open[1]);
}
#endif

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{ "imbalance", imbalance },
		{ "one-by-one", one_by_one },
		{ "threads", threads },
		{ "spawn", spawn },
		{ "jump", jump },
		{ "hang", hang },
		{ "barrier", barrier },
		{ "freed-type", freed_type },
		{ "huge-partitions", huge_partitions },
	};
	int level, status;

#ifdef SESSIONS
	return sessions();
#endif
	program = argv[0];
	MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	work_ms(NO_TEAM, 0);
	play_scene(scenes, sizeof(scenes) / sizeof(*scenes), argv[1]);
	work_ms(NO_TEAM, 0);
	status = MPI_Finalize();
	print_spans();
	return status;
}
