/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Heat spreading over a plate, by Jacobi sweeps: an ordinary MPI and OpenMP program, which knows
 * nothing of the profiler. Each rank has a strip of the plate and trades edges with its neighbours.
 *
 * It has a common fault: after each sweep it copies the new plate over the old one. With -DSWAP the
 * two change places instead. A point then takes 5 FLOPs and 24 bytes in each sweep: its old value
 * is read, and the line of its new value is read and then written back. That is 0.21 FLOP/byte.
 *
 *	mpicc -O3 -g -fopenmp heat.c -o heat
 *	mpirun -n 2 ./heat MEBIBYTES_FOR_EACH_RANK SWEEPS
 */

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WIDTH 4096

typedef double row[WIDTH];

static void trade_edges(row *plate, long rows, int above, int below)
{
	MPI_Sendrecv(plate[1], WIDTH, MPI_DOUBLE, above, 0, plate[rows - 1], WIDTH, MPI_DOUBLE,
		     below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Sendrecv(plate[rows - 2], WIDTH, MPI_DOUBLE, below, 1, plate[0], WIDTH, MPI_DOUBLE,
		     above, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void sweep(row *restrict next, row *restrict plate, long rows)
{
#pragma omp parallel for
	for (long y = 1; y < rows - 1; y++)
		for (int x = 1; x < WIDTH - 1; x++)
			next[y][x] = 0.2 * (plate[y][x] + plate[y][x - 1] + plate[y][x + 1] +
					    plate[y - 1][x] + plate[y + 1][x]);
}

#ifdef SWAP
static void advance(row **plate, row **next, long rows)
{
	row *old = *plate;

	*plate = *next;
	*next = old;
}
#else
static void advance(row **plate, row **next, long rows)
{
#pragma omp parallel for
	for (long y = 1; y < rows - 1; y++)
		memcpy((*plate)[y], (*next)[y], sizeof(row));
}
#endif

/* The left edge is hot. Each thread is the first to touch the rows that it will sweep. */
static row *new_plate(long rows)
{
	row *plate = malloc((size_t)rows * sizeof(row));

	if (!plate) {
		perror("heat");
		exit(1);
	}
#pragma omp parallel for
	for (long y = 0; y < rows; y++)
		for (int x = 0; x < WIDTH; x++)
			plate[y][x] = x == 0 ? 100 : 20;
	return plate;
}

int main(int argc, char **argv)
{
	long mebibytes = argc > 1 ? strtol(argv[1], NULL, 10) : 256;
	long sweeps = argc > 2 ? strtol(argv[2], NULL, 10) : 20;
	long rows = 3 + (mebibytes << 20) / (long)(2 * sizeof(row));
	row *plate = new_plate(rows), *next = new_plate(rows);
	int provided, rank, size;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	for (long i = 0; i < sweeps; i++) {
		trade_edges(plate, rows, rank > 0 ? rank - 1 : MPI_PROC_NULL,
			    rank < size - 1 ? rank + 1 : MPI_PROC_NULL);
		sweep(next, plate, rows);
		advance(&plate, &next, rows);
	}
	if (rank == 0)
		printf("After %ld sweeps it is %.1f degrees beside the hot edge.\n", sweeps,
		       plate[rows / 2][1]);
	MPI_Finalize();
	free(plate);
	free(next);
	return 0;
}
