/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * "send": has callgrind count MPI_Send of a double to this rank, whose receives are already posted.
 * "time": prints the nanoseconds of an MPI_Send to MPI_PROC_NULL.
 * "memory": prints rank 0's peak resident KiB, after some calls of each common kind.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <valgrind/callgrind.h>

#define SENDS 1000

static void count_sends(void)
{
	static MPI_Request requests[SENDS];
	static MPI_Status statuses[SENDS];
	static double in[SENDS];
	double out = 1;

	/* The first round warms up. */
	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < SENDS; i++)
			MPI_Irecv(&in[i], 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[i]);
		if (round == 1) {
			CALLGRIND_START_INSTRUMENTATION;
			CALLGRIND_TOGGLE_COLLECT;
		}
		for (int i = 0; i < SENDS; i++)
			MPI_Send(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
		if (round == 1)
			CALLGRIND_TOGGLE_COLLECT;
		MPI_Waitall(SENDS, requests, statuses);
	}
}

static void time_sends(void)
{
	double best = 1, out = 1;

	for (int batch = 0; batch < 20; batch++) {
		double began = MPI_Wtime(), seconds;

		for (int i = 0; i < SENDS; i++)
			MPI_Send(&out, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
		seconds = MPI_Wtime() - began;
		best = seconds < best ? seconds : best;
	}
	printf("%f\n", best / SENDS * 1e9);
}

static void communicate(int rank)
{
	double out = 1, in;

	for (int i = 0; i < SENDS; i++) {
		MPI_Sendrecv(&out, 1, MPI_DOUBLE, rank, 0, &in, 1, MPI_DOUBLE, rank, 0,
			     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		if (i % 100 == 0)
			MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	}
}

static void print_peak_memory(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];

	if (!status)
		return;
	while (fgets(line, sizeof(line), status))
		if (strncmp(line, "VmHWM:", 6) == 0)
			printf("%ld\n", strtol(line + 6, NULL, 10));
	fclose(status);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (strcmp(mode, "send") == 0)
		count_sends();
	if (strcmp(mode, "time") == 0)
		time_sends();
	if (strcmp(mode, "memory") == 0)
		communicate(rank);
	MPI_Finalize();
	if (strcmp(mode, "memory") == 0 && rank == 0)
		print_peak_memory();
	return 0;
}
