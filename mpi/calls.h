/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>

#include "preload/lib/bind/arguments.h"

/* The functions of mpi/calls.def, as data. */

enum mpi_call_id {
#define ENTRY(path, name, ...) CALL_##name,
#include "mpi/calls.def"
	CALL_COUNT,
};

enum mpi_call_flag {
	CALL_COLLECTIVE = 1,
	CALL_LARGE = 2,	     /* counts are MPI_Count */
	CALL_PERSISTENT = 4, /* makes a request, its last argument; the bytes are MPI_Start's */
	CALL_STARTS = 8,
	CALL_FREES_REQUEST = 16,
};

/* What a call takes from this rank's send buffer. Unless told, the datatype follows the count. */
enum mpi_payload {
	PAYLOAD_NONE,
	PAYLOAD_BUFFER,	    /* count elements */
	PAYLOAD_MESSAGE,    /* the same, unless the rank is MPI_PROC_NULL or MPI_ROOT */
	PAYLOAD_ELEMENT,    /* a message of one element, whose type precedes the rank */
	PAYLOAD_PARTITIONS, /* as many messages as the argument before the count says */
	PAYLOAD_BROADCAST,  /* count elements at the root */
	PAYLOAD_GATHER,	    /* this rank's block, which may be in place */
	PAYLOAD_GATHERV,
	PAYLOAD_BLOCKS,	  /* a block for each peer; if there is a root, only there */
	PAYLOAD_BLOCKS_V, /* each with its own count */
	PAYLOAD_BLOCKS_W, /* and its own type */
	PAYLOAD_REDUCE_SCATTER,
	PAYLOAD_REDUCE_SCATTER_BLOCK,
};

/* It holds no pointer, so that the loader has nothing to relocate in the processes of a site. */
struct mpi_call {
	char profiling_name[36]; /* "PMPI_Send" */
	uint8_t argument_count;
	uint8_t flags;
	uint8_t payload;
	/* Positions among the arguments; 0 if the call has no such argument. */
	uint8_t count_at;
	uint8_t rank_at; /* destination or root */
	uint8_t comm_at;
	uint8_t op_at; /* of an operation that may be MPI_NO_OP */
	bool to_neighbours;
};

#define MPI_CALL_ROW(name, count, call_flags, ...)                                           \
	{                                                                                    \
		"PMPI_" #name, .argument_count = (count), .flags = (call_flags), __VA_ARGS__ \
	}

extern __attribute__((visibility("hidden"))) const struct mpi_call mpi_calls[CALL_COUNT];

/* "MPI_Send" */
static inline const char *mpi_name(const char *profiling_name)
{
	return profiling_name + 1;
}
