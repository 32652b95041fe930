/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Every way in which a call's bytes are worked out, on three ranks. Each step prints the calls and
 * bytes that the job's report should have, as worked out on paper. Arguments that MPI ignores are
 * null, so that using one is fatal.
 */
#include <mpi.h>
#include <stdio.h>

#define WORLD MPI_COMM_WORLD
#define NO_TYPE MPI_DATATYPE_NULL

static int rank, next, previous;
static double out[256], in[256];
static const int counts[] = { 1, 2, 3 }, places[] = { 0, 8, 16 };

static void expect(const char *name, int calls, int bytes)
{
	if (rank == 0)
		printf("MPI_%s %d %d\n", name, calls, bytes);
}

static void pass_on(int count, MPI_Datatype type)
{
	MPI_Sendrecv(out, count, type, next, 0, in, count, type, previous, 0, WORLD,
		     MPI_STATUS_IGNORE);
}

static void messages(void)
{
	MPI_Datatype type;

	/* The second type is likely to get the handle of the first. */
	MPI_Type_vector(3, 2, 5, MPI_DOUBLE, &type);
	MPI_Type_commit(&type);
	pass_on(2, type);
	MPI_Type_free(&type);
	MPI_Type_contiguous(5, MPI_INT, &type);
	MPI_Type_commit(&type);
	pass_on(1, type);
	MPI_Type_free(&type);
	expect("Sendrecv", 6, 3 * (2 * 48 + 20));

	MPI_Ssend(out, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD);
	MPI_Ssend(out, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD);
	expect("Ssend", 6, 0);

	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	if (MPI_Rsend(out, 9, NO_TYPE, next, 0, WORLD) != MPI_SUCCESS)
		expect("Rsend", 3, 0);
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows no persistent requests */
static void persistent_requests(void)
{
	MPI_Request requests[2];
	MPI_Status statuses[2];

	MPI_Recv_init(in, 6, MPI_INT, previous, 0, WORLD, &requests[0]);
	MPI_Send_init(out, 6, MPI_INT, next, 0, WORLD, &requests[1]);
	for (int i = 0; i < 4; i++) {
		MPI_Startall(2, requests);
		MPI_Waitall(2, requests, statuses);
	}
	MPI_Request_free(&requests[0]);
	MPI_Request_free(&requests[1]);
	expect("Send_init", 3, 0);
	expect("Startall", 12, 12 * 24);
#if MPI_VERSION >= 4
	MPI_Allreduce_init(out, in, 5, MPI_DOUBLE, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[0]);
	MPI_Start(&requests[0]);
	MPI_Wait(&requests[0], statuses);
	MPI_Request_free(&requests[0]);
	MPI_Precv_init(in, 2, 3, MPI_INT, previous, 0, WORLD, MPI_INFO_NULL, &requests[0]);
	MPI_Psend_init(out, 2, 3, MPI_INT, next, 0, WORLD, MPI_INFO_NULL, &requests[1]);
	MPI_Start(&requests[0]);
	MPI_Start(&requests[1]);
	MPI_Pready_range(0, 1, requests[1]);
	MPI_Waitall(2, requests, statuses);
	MPI_Request_free(&requests[0]);
	MPI_Request_free(&requests[1]);
	expect("Start", 9, 3 * (40 + 2 * 12));
#endif
}

static void rooted_collectives(void)
{
	MPI_Request request;

	MPI_Ibcast(out, 11, MPI_INT, 1, WORLD, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	expect("Ibcast", 3, 44);

	if (rank == 2) {
		MPI_Gather(MPI_IN_PLACE, 0, NO_TYPE, in, 3, MPI_INT, 2, WORLD);
		MPI_Gatherv(MPI_IN_PLACE, 0, NO_TYPE, in, counts, places, MPI_INT, 2, WORLD);
		MPI_Scatter(out, 2, MPI_INT, in, 2, MPI_INT, 2, WORLD);
		MPI_Scatterv(out, counts, places, MPI_DOUBLE, in, 3, MPI_DOUBLE, 2, WORLD);
	} else {
		MPI_Gather(out, 3, MPI_INT, NULL, 99, NO_TYPE, 2, WORLD);
		MPI_Gatherv(out, counts[rank], MPI_INT, NULL, NULL, NULL, NO_TYPE, 2, WORLD);
		MPI_Scatter(NULL, 99, NO_TYPE, in, 2, MPI_INT, 2, WORLD);
		MPI_Scatterv(NULL, NULL, NULL, NO_TYPE, in, counts[rank], MPI_DOUBLE, 2, WORLD);
	}
	expect("Gather", 3, 3 * 12);
	expect("Gatherv", 3, 6 * 4);
	expect("Scatter", 3, 3 * 8);
	expect("Scatterv", 3, 6 * 8);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static void unrooted_collectives(void)
{
	const MPI_Datatype types[] = { MPI_CHAR, MPI_INT, MPI_DOUBLE };
	const MPI_Datatype my_types[] = { types[rank], types[rank], types[rank] };
	const int mine[] = { counts[rank], counts[rank], counts[rank] }, offsets[] = { 0, 64, 128 };

	MPI_Allgather(MPI_IN_PLACE, 0, NO_TYPE, in, 5, MPI_INT, WORLD);
	expect("Allgather", 3, 3 * 20);
	MPI_Allgatherv(MPI_IN_PLACE, 0, NO_TYPE, in, counts, places, MPI_DOUBLE, WORLD);
	expect("Allgatherv", 3, 6 * 8);
	MPI_Alltoall(out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
	MPI_Alltoall(MPI_IN_PLACE, 0, NO_TYPE, in, 1, MPI_INT, WORLD);
	expect("Alltoall", 6, 9 * 8 + 9 * 4);
	MPI_Alltoallv(out, counts, places, MPI_INT, in, mine, places, MPI_INT, WORLD);
	MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, NO_TYPE, in, (int[]){ 2, 2, 2 }, places, MPI_INT,
		      WORLD);
	expect("Alltoallv", 6, 3 * 6 * 4 + 9 * 8);
	MPI_Alltoallw(out, counts, offsets, types, in, mine, offsets, my_types, WORLD);
	expect("Alltoallw", 3, 3 * (1 + 2 * 4 + 3 * 8));
	MPI_Reduce_scatter(out, in, counts, MPI_DOUBLE, MPI_SUM, WORLD);
	expect("Reduce_scatter", 3, 3 * 6 * 8);
	MPI_Reduce_scatter_block(out, in, 4, MPI_INT, MPI_SUM, WORLD);
	expect("Reduce_scatter_block", 3, 9 * 16);
	MPI_Exscan(out, in, 3, MPI_DOUBLE, MPI_SUM, WORLD);
	expect("Exscan", 3, 3 * 24);
#if MPI_VERSION >= 4
	MPI_Allreduce_c(out, in, 9, MPI_INT, MPI_SUM, WORLD);
	expect("Allreduce_c", 3, 3 * 36);
	MPI_Reduce_scatter_c(out, in, (MPI_Count[]){ 1, 2, 4 }, MPI_INT, MPI_SUM, WORLD);
	expect("Reduce_scatter_c", 3, 3 * 7 * 4);
#endif
}

/* Between the groups {0, 1} and {2}, with rank 0 as the root. */
static void intercommunicator(void)
{
	const int root = rank == 0 ? MPI_ROOT : rank == 1 ? MPI_PROC_NULL : 0;
	MPI_Comm side, bridge;

	MPI_Comm_split(WORLD, rank / 2, 0, &side);
	MPI_Intercomm_create(side, 0, WORLD, rank == 2 ? 0 : 2, 0, &bridge);
	MPI_Bcast(out, 13, MPI_INT, root, bridge);
	expect("Bcast", 3, 52);
	MPI_Reduce(out, in, 7, MPI_INT, MPI_SUM, root, bridge);
	expect("Reduce", 3, 28);
	expect("Intercomm_create", 3, 0);
}

static void neighbourhoods(void)
{
	MPI_Comm line, graph, ring;

	/* A line of three has four pairs of a rank and a neighbour. */
	MPI_Cart_create(WORLD, 1, (int[]){ 3 }, (int[]){ 0 }, 0, &line);
	MPI_Neighbor_alltoall(out, 5, MPI_INT, in, 5, MPI_INT, line);
	MPI_Neighbor_allgather(out, 3, MPI_INT, in, 3, MPI_INT, line);
	MPI_Graph_create(WORLD, 3, (int[]){ 2, 4, 6 }, (int[]){ 1, 2, 0, 2, 0, 1 }, 0, &graph);
	MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, graph);
	expect("Neighbor_alltoall", 6, 4 * 20 + 6 * 4);
	expect("Neighbor_allgather", 3, 3 * 12);
	MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, counts, 1, &next, counts, MPI_INFO_NULL,
				       0, &ring);
	MPI_Neighbor_alltoallv(out, &counts[rank], places, MPI_INT, in, &counts[previous], places,
			       MPI_INT, ring);
	expect("Neighbor_alltoallv", 3, 6 * 4);
}

static void one_sided(void)
{
	MPI_Win window;
	int *memory;

	MPI_Win_allocate(256, 4, MPI_INFO_NULL, WORLD, &memory, &window);
	MPI_Win_fence(0, window);
	MPI_Put(out, 3, MPI_INT, next, 0, 3, MPI_INT, window);
	MPI_Get(in, 3, MPI_INT, next, 4, 3, MPI_INT, window);
	MPI_Get_accumulate(out, 2, MPI_INT, in + 8, 2, MPI_INT, next, 8, 2, MPI_INT, MPI_SUM,
			   window);
	MPI_Get_accumulate(out, 2, MPI_INT, in + 16, 2, MPI_INT, next, 12, 2, MPI_INT, MPI_NO_OP,
			   window);
	MPI_Fetch_and_op(out, in + 24, MPI_INT, next, 16, MPI_SUM, window);
	MPI_Win_fence(0, window);
	MPI_Win_free(&window);
	expect("Put", 3, 3 * 12);
	expect("Get", 3, 0);
	expect("Get_accumulate", 6, 3 * 8);
	expect("Fetch_and_op", 3, 3 * 4);
	expect("Win_fence", 6, 0);
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(WORLD, &rank);
	next = (rank + 1) % 3;
	previous = (rank + 2) % 3;
	messages();
	persistent_requests();
	rooted_collectives();
	unrooted_collectives();
	intercommunicator();
	neighbourhoods();
	one_sided();
	return MPI_Finalize();
}
